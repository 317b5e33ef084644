"""Every release's stored workspace must still open. See tests/support/stored_workspace.py."""

import json
import zipfile
from pathlib import Path

import pytest

from governance.project.operating import backups
from governance.runtime.errors import HandrailError
from tests.support.installation import Installation, refusal, success
from tests.support.ledgers import verify

STORED = Path(__file__).parent / "stored"
FIRST = STORED / "1.0.0.zip"
PAGES = (
    "inbox",
    "runs",
    "ladder",
    "register",
    "agents",
    "automation",
    "audit",
    "settings",
    "settings/status",
)


@pytest.mark.parametrize("file", sorted(STORED.glob("*.zip")), ids=lambda file: file.stem)
def test_it_restores_migrates_opens_and_verifies(file):
    with Installation() as handrail:
        handrail.start()  # Restoring under a running `up` is the harder case.
        success(handrail.run("restore", file))
        owner, actions = (
            handrail.person("owner@acme.example"),
            handrail.agent().get("/actions").json()["items"],
        )
        assert len(actions) == 6
        stories = [f"/w/acme/audit/actions/{action['id']}/" for action in actions]
        for url in (
            *(f"/w/acme/{page}/" for page in PAGES),
            *(action["url"] for action in actions),
            *stories,
        ):
            assert owner.get(url).status_code == 200, url

        success(handrail.run("ledger", "export", "bundle", "--workspace", "acme"))
        key, receipt = (handrail.home / "bundle/key").read_text().strip(), handrail.home / "receipt.json"
        assert verify(handrail.home / "bundle", key).startswith("Verified")
        for story in stories:
            receipt.write_bytes(owner.get(f"{story}receipt/").content)
            assert "The content matches" in verify(receipt, key)


def middle_of_the_ledger():
    with zipfile.ZipFile(FIRST) as archive:
        member = archive.getinfo("tables/ledger_entry.tsv")
    return member.header_offset + member.compress_size // 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: b"SELECT 1;",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[: middle_of_the_ledger()] + b"rust" + whole[middle_of_the_ledger() + 4 :],
    ],
    ids=["empty", "another file", "cut short", "rotten"],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    (tmp_path / "backup").write_bytes(damage(FIRST.read_bytes()))
    with pytest.raises(HandrailError, match="is damaged"), backups.opened(tmp_path / "backup"):
        pass


def test_a_restore_that_fails_leaves_the_keys_as_they_were():
    with Installation() as handrail:
        assert "nothing to back up" in refusal(handrail.run("backup", "empty.zip"))
        before = (handrail.home / "keys.json").read_text()
        with zipfile.ZipFile(FIRST) as source, zipfile.ZipFile(handrail.home / "later.zip", "w") as later:
            manifest = json.loads(source.read(backups.MANIFEST))
            manifest["migrations"].append(["ledger", "9999_future"])
            for name in source.namelist():
                later.writestr(name, json.dumps(manifest) if name == backups.MANIFEST else source.read(name))
        assert "from a later release" in refusal(handrail.run("restore", "later.zip"))
        assert (handrail.home / "keys.json").read_text() == before and not (
            handrail.home / "empty.zip"
        ).exists()
