"""The Merkle tree of RFC 6962."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple, Self

HASH_SIZE = 32
EMPTY_ROOT = sha256().digest()


class Node(NamedTuple):
    """The perfect subtree of `2 ** level` leaves that ends with the leaf `last`. Its hash never changes."""

    level: int
    last: int


Reader = Callable[[set[Node]], Mapping[Node, bytes]]
"""Fetches stored hashes, all at once."""


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Frontier:
    """The right edge of a tree: all that it takes to append to it and to know its root."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.hashes = list(hashes)

    @classmethod
    def load(cls, size: int, read: Reader) -> Self:
        nodes = _cover(range(size))
        stored = read(set(nodes))
        return cls(size, (stored[node] for node in nodes))

    def append(self, leaf: bytes) -> list[bytes]:
        """Returns the hashes of the nodes that end with this leaf, by level."""
        completed = [leaf_hash(leaf)]
        carry = self.size
        while carry & 1:
            completed.append(node_hash(self.hashes.pop(), completed[-1]))
            carry >>= 1
        self.hashes.append(completed[-1])
        self.size += 1
        return completed

    @property
    def root(self) -> bytes:
        return _fold(self.hashes)


def inclusion_proof(position: int, size: int, read: Reader) -> list[bytes]:
    return _hashes(_inclusion_path(position, size), read)


def includes(leaf: bytes, position: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= position < size:
        return False
    path = _inclusion_path(position, size)
    if len(path) != len(proof):
        return False
    found = leaf_hash(leaf)
    for span, sibling in zip(path, proof, strict=True):
        found = node_hash(sibling, found) if span.start < position else node_hash(found, sibling)
    return found == root


def consistency_proof(old_size: int, size: int, read: Reader) -> list[bytes]:
    if old_size in (0, size):
        return []
    path = _consistency_path(old_size, size)
    return _hashes(path[1:] if path[0].start == 0 else path, read)


def extends(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether the old tree is the start of the new one."""
    if old_size == size:
        return not proof and old_root == root
    if not 0 < old_size < size:
        return old_size == 0 and not proof and old_root == EMPTY_ROOT
    path = _consistency_path(old_size, size)
    # A proof leaves out what the verifier already has: an old tree that is itself a node of the new one.
    hashes = [old_root, *proof] if path[0].start == 0 else proof
    if len(path) != len(hashes):
        return False
    old = new = hashes[0]
    for span, sibling in zip(path[1:], hashes[1:], strict=True):
        if span.start < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return (old, new) == (old_root, root)


def _inclusion_path(position: int, size: int) -> list[range]:
    """The siblings on the way from a leaf to the root."""
    span, path = range(size), []
    while len(span) > 1:
        left, right = _halves(span)
        span, sibling = (left, right) if position in left else (right, left)
        path.append(sibling)
    return path[::-1]


def _consistency_path(old_size: int, size: int) -> list[range]:
    """The largest node that ends the old tree, then the siblings on its way to the new root."""
    span, path = range(size), []
    while span.stop != old_size:
        left, right = _halves(span)
        span, sibling = (left, right) if old_size <= left.stop else (right, left)
        path.append(sibling)
    return [span, *reversed(path)]


def _halves(span: range) -> tuple[range, range]:
    split = 1 << (len(span) - 1).bit_length() - 1
    return span[:split], span[split:]


def _cover(span: range) -> list[Node]:
    """The perfect subtrees that make up a subtree, largest first."""
    nodes = []
    while span:
        level = len(span).bit_length() - 1
        nodes.append(Node(level, span.start + (1 << level) - 1))
        span = span[1 << level :]
    return nodes


def _fold(hashes: Sequence[bytes]) -> bytes:
    root = hashes[-1] if hashes else EMPTY_ROOT
    for left in reversed(hashes[:-1]):
        root = node_hash(left, root)
    return root


def _hashes(spans: list[range], read: Reader) -> list[bytes]:
    covers = [_cover(span) for span in spans]
    stored = read({node for cover in covers for node in cover})
    return [_fold([stored[node] for node in cover]) for cover in covers]
