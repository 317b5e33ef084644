import subprocess

from governance.project.stack import own_command


def test_a_short_soak_breaks_no_promise():
    soak = subprocess.run(
        own_command("bench", "soak", "--actions", "250", "--calm", "1"), capture_output=True, text=True
    )
    assert soak.returncode == 0, soak.stdout + soak.stderr
    assert "250 actions" in soak.stdout
    assert "Effects made twice: 0" in soak.stdout
