"""The arithmetic of going up and coming down. No clock, database or framework.

A window is a string of samples, oldest first: "1" is a pass and "0" a failure.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

ODDS = 10
"""The evidence that demotes. Chance reaches it at most one time in ten, however often it is read."""


class Track(StrEnum):
    ACCEPTANCE = "acceptance"
    OUTCOME = "outcome"


@dataclass(frozen=True)
class Thresholds:
    window: int = 50
    promote_min: int = 20
    promote_bound: float = 0.90
    promote_z: float = 1.96
    demote_min: int = 8
    demote_floor: float = 0.70
    judge_confidence: float = 0.50
    pass_score: float = 0.70
    edit_limit: int = 40


def wilson_lower(passes: int, samples: int, z: float) -> float:
    if not passes:
        return 0.0
    spread = z * math.sqrt(passes * (samples - passes) / samples + z * z / 4)
    return (passes + z * z / 2 - spread) / (samples + z * z)


def lower_bound(window: str, limits: Thresholds) -> float:
    return wilson_lower(window.count("1"), len(window), limits.promote_z)


def clears(window: str, limits: Thresholds) -> bool:
    """Whether one track is good enough for a promotion."""
    return len(window) >= limits.promote_min and lower_bound(window, limits) >= limits.promote_bound


def clean_runs_needed(window: str, limits: Thresholds) -> int:
    """Passes in a row until the track clears, counting those that only push an old failure out."""
    return next(
        runs for runs in range(limits.window + 1) if clears((window + "1" * runs)[-limits.window :], limits)
    )


def failures_allowed(limits: Thresholds) -> int:
    """How many failures a full window can hold and still clear."""
    size = limits.window
    return sum(clears("0" * failures + "1" * (size - failures), limits) for failures in range(1, size))


@lru_cache(maxsize=65_536)
def log_evidence(passes: int, failures: int, floor: float) -> float:
    """The evidence that the true rate is below `floor`: a likelihood ratio, averaged over ten lower rates.

    As a logarithm, since a long window of failures would overflow.
    """
    logs = [
        (passes * math.log(tenth / 10) if passes else 0)
        + failures * math.log((1 - floor * tenth / 10) / (1 - floor))
        for tenth in range(1 if passes else 0, 10)  # A rate of zero cannot explain a pass.
    ]
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs) / 10)


def condemns(window: str, limits: Thresholds) -> bool:
    """Whether one track calls for a demotion, on the whole window or on any most recent stretch of it."""
    if len(window) < limits.demote_min:
        return False
    if log_evidence(window.count("1"), window.count("0"), limits.demote_floor) >= math.log(ODDS):
        return True
    # Each stretch is one more chance to be wrong, so the bar rises by how many there can be.
    bar, failures = math.log(ODDS * limits.window), 0
    for length, sample in enumerate(reversed(window), 1):
        failures += sample == "0"
        if (
            length >= limits.demote_min
            and log_evidence(length - failures, failures, limits.demote_floor) >= bar
        ):
            return True
    return False


def tracks_that_apply(*, in_shadow: bool, attended: bool) -> list[Track]:
    return list(Track) if attended and not in_shadow else [Track.OUTCOME]


class Tally:
    """Both windows, fed one sample at a time in the order that they were recorded."""

    def __init__(self, limits: Thresholds) -> None:
        self.limits = limits
        self.windows = dict.fromkeys(Track, "")
        self._unattended_in_a_row = limits.window

    def add(self, track: str, passed: bool, *, unattended: bool = True) -> None:
        self.windows[Track(track)] = (self.windows[Track(track)] + "01"[passed])[-self.limits.window :]
        self._unattended_in_a_row = self._unattended_in_a_row + 1 if unattended else 0

    @property
    def attended(self) -> bool:
        """Whether a person decided on any action that the window reaches back to."""
        return self._unattended_in_a_row < self.limits.window

    def eligible(self, *, in_shadow: bool = False) -> bool:
        tracks = tracks_that_apply(in_shadow=in_shadow, attended=self.attended)
        return all(clears(self.windows[track], self.limits) for track in tracks)
