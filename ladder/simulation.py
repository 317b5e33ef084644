"""One track's life, for `ladder simulate`."""

from collections.abc import Iterable, Iterator
from typing import Any

from governance.runtime.errors import Invalid
from ladder.statistics import Thresholds, clears, condemns, lower_bound


def read(text: str) -> list[bool]:
    """One `1` or `0` a line. Blank lines are skipped."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    for number, line in lines:
        if line not in ("", "0", "1"):
            raise Invalid(f"line {number}: {line[:40]!r} is neither 1 (a pass) nor 0 (a failure).")
    return [line == "1" for _, line in lines if line]


def simulate(samples: Iterable[bool], limits: Thresholds) -> Iterator[dict[str, Any]]:
    """The track after each sample. `n` counts them all; a demotion empties the window."""
    window = ""
    for n, passed in enumerate(samples, 1):
        window = (window + "01"[passed])[-limits.window :]
        demote = condemns(window, limits)
        yield {
            "n": n,
            "lower": round(lower_bound(window, limits), 6),
            "eligible": clears(window, limits),
            "demote": demote,
        }
        if demote:
            window = ""
