"""The client's wheel, in an environment that holds nothing but what it requires."""

import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

CLIENT = Path(__file__).parents[2] / "client"
PROGRAM = """
import importlib.util
import handrail, handrail.testing

assert not any(map(importlib.util.find_spec, ["django", "pydantic", "governance"]))
print(handrail.Gate().guard("t.low")(lambda n: n + 1)(41))
"""


def required(distribution):
    for requirement in map(Requirement, distribution.requires or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name


def link_requirements(distribution, site):
    """Borrow them from this environment, so that the test needs no network."""
    for needed in map(metadata.distribution, required(distribution)):
        for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(needed.locate_file(name))
        link_requirements(needed, site)


def test_it_builds_installs_and_guards_a_call_without_django(desk, tmp_path):
    python = tmp_path / "env" / "bin" / "python"
    venv.create(tmp_path / "env", symlinks=True)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=CLIENT, check=True
    )
    (wheel,) = tmp_path.glob("handrail_client-*.whl")
    install = ["--python", python, "--isolated", "install", "--no-index", "--no-deps", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (installed,) = metadata.distributions(name="handrail-client", path=[str(site)])
    assert list(required(installed)) == ["httpx"]
    assert (site / "handrail" / "py.typed").exists()

    link_requirements(installed, site)
    assert subprocess.check_output([python, "-I", "-c", PROGRAM], cwd=tmp_path, text=True) == "42\n"
    assert desk.statuses() == ["succeeded"]
