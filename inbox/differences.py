"""What changed between two revisions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from rapidfuzz.distance import Levenshtein

from governance.ledger import canonical

Path = tuple[str | int, ...]


class _Absent(Enum):
    ABSENT = "absent"


ABSENT = _Absent.ABSENT
"""Stands for a field that is not there, which is not the same as one that is null."""


@dataclass(frozen=True)
class Difference:
    path: Path
    before: Any
    after: Any

    @property
    def in_text(self) -> bool:
        return isinstance(self.before, str) and isinstance(self.after, str)


def same(one: Any, other: Any) -> bool:
    """Equal as JSON. To Python, true equals 1."""
    if one is ABSENT or other is ABSENT:
        return one is other
    return canonical.text(one) == canonical.text(other)


def between(before: Any, after: Any, path: Path = ()) -> Iterator[Difference]:
    """Each change, at the smallest part that holds it."""
    if same(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from between(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif isinstance(before, list) and isinstance(after, list):
        sides = ([canonical.text(item) for item in side] for side in (before, after))
        for step in Levenshtein.editops(*sides):
            kind, old, new = step.tag, step.src_pos, step.dest_pos
            yield from between(
                ABSENT if kind == "insert" else before[old],
                ABSENT if kind == "delete" else after[new],
                (*path, new if kind == "insert" else old),
            )
    else:
        yield Difference(path, before, after)


def passages(before: str, after: str) -> list[tuple[str, str]]:
    """Both texts, cut at words into pairs. The two halves of a pair are equal where nothing changed."""
    old, new = (re.findall(r"\w+|\s+|.", text) for text in (before, after))
    pairs: list[tuple[str, str]] = []
    for _, start, end, new_start, new_end in Levenshtein.opcodes(old, new).as_list():
        was, now = "".join(old[start:end]), "".join(new[new_start:new_end])
        # A rewritten sentence reads as one change, not as a word here and there between the old spaces.
        while was != now and pairs and (pairs[-1][0] != pairs[-1][1] or pairs[-1][0] == " "):
            earlier = pairs.pop()
            was, now = earlier[0] + was, earlier[1] + now
        pairs.append((was, now))
    return pairs
