"""Trees and bundles made by hand, and the `ledger verify` command."""

from click.testing import CliRunner

from governance.ledger.proofs import notes, tree
from governance.project.commands.ledger import command
from governance.runtime.errors import HandrailError


def grow(leaves):
    """A reader of the tree over these leaves."""
    frontier, stored = tree.Frontier(), {}
    for position, leaf in enumerate(leaves):
        stored |= {tree.Node(level, position): found for level, found in enumerate(frontier.append(leaf))}
    return lambda nodes: stored


def write_bundle(folder, lines, name, private):
    """Write, or rewrite, a bundle's three fixed files."""
    folder.mkdir(exist_ok=True)
    root = tree.Frontier.load(len(lines), grow(lines)).root
    (folder / "entries.jsonl").write_bytes(b"".join(line + b"\n" for line in lines))
    (folder / "checkpoint").write_text(
        notes.sign(notes.Checkpoint(name, len(lines), root).text, name, private)
    )
    (folder / "key").write_text(f"{notes.VerifierKey.of(name, private)}\n")


def verify(path, key, *more):
    """What the command prints, or the sentence that it fails with. Any other error is raised."""
    try:
        arguments = ["verify", str(path), "--key", str(key), *map(str, more)]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output
    except HandrailError as error:
        return str(error)
