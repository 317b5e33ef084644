import json
import struct

import pytest

from governance.ledger import canonical
from governance.ledger.proofs import notes, tree
from governance.ledger.proofs.notes import Checkpoint, Unproven, VerifierKey
from tests.support.ledgers import grow
from tests.support.shared import shared


def vectors(name):
    return json.loads(shared(f"vectors/{name}").read_text())


@pytest.fixture
def rfc():
    found = vectors("rfc6962.json")
    leaves = [bytes.fromhex(leaf) for leaf in found["leaves"]]
    return found | {"leaves": leaves, "read": grow(leaves)}


def test_canonical_json():
    inputs = sorted(shared("vectors/jcs/input").iterdir())
    assert inputs
    for file in inputs:
        expected = shared(f"vectors/jcs/output/{file.name}").read_bytes()
        assert canonical.text(json.loads(file.read_bytes())).encode() == expected
    for case in vectors("jcs/numbers.json"):
        (number,) = struct.unpack(">d", bytes.fromhex(case["ieee754_hex"].zfill(16)))
        assert canonical.text(number) == case["expected"]


def test_roots(rfc):
    assert [tree.Frontier.load(size, rfc["read"]).root.hex() for size in range(9)] == rfc["roots_by_size"]


def test_inclusion_proofs(rfc):
    for case in rfc["inclusion"]:
        position, size = case["leaf_index"], case["tree_size"]
        proof = tree.inclusion_proof(position, size, rfc["read"])
        assert [sibling.hex() for sibling in proof] == case["proof"]
        assert tree.includes(rfc["leaves"][position], position, size, proof, bytes.fromhex(case["root"]))


def test_consistency_proofs(rfc):
    for case in rfc["consistency"]:
        proof = tree.consistency_proof(case["size1"], case["size2"], rfc["read"])
        assert [sibling.hex() for sibling in proof] == case["proof"]
        old_root, root = bytes.fromhex(case["root1"]), bytes.fromhex(case["root2"])
        assert tree.extends(case["size1"], old_root, case["size2"], root, proof)


def test_signed_note():
    case = vectors("c2sp.json")["signed_note"]
    key = VerifierKey.parse(case["vkey"])
    assert str(key) == case["vkey"]
    assert notes.open_note(case["note"], [key]) == "This is an example message.\n"
    with pytest.raises(Unproven, match="changed after it was signed"):
        notes.open_note(case["note"].replace("example message", "altered message"), [key])


def test_checkpoints():
    log = vectors("c2sp.json")["log"]
    key, read = VerifierKey.parse(log["vkey"]), grow(map(bytes.fromhex, log["leaves_hex"]))
    for size, note in enumerate(log["checkpoints"]):
        checkpoint = Checkpoint.open(note, [key])
        assert checkpoint == Checkpoint(key.name, size, tree.Frontier.load(size, read).root)
        assert note.startswith(f"{checkpoint.text}\n— ")
