"""What the oversight report counts about one decision."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

HASTY = timedelta(seconds=5)
WAITS = {
    "wait.1m": (timedelta(minutes=1), "< 1 min"),
    "wait.10m": (timedelta(minutes=10), "1–10 min"),
    "wait.1h": (timedelta(hours=1), "10–60 min"),
    "wait.8h": (timedelta(hours=8), "1–8 h"),
    "wait.more": (timedelta.max, "> 8 h"),
}


def asked_at(created_at: datetime, held_at: datetime | None, decided_at: datetime) -> datetime:
    """When the wait that a decision ended began. `held_at` is the latest hold, which may have come after it."""
    return held_at if held_at and held_at <= decided_at else created_at


def of_decision(
    entry: Mapping[str, Any], waited: timedelta, looked: timedelta | None
) -> Iterator[tuple[str, int]]:
    """`looked` runs from when the person first opened the card, if that is known."""
    yield "waited", max(0, round(waited.total_seconds()))
    yield next(name for name, (limit, _) in WAITS.items() if waited < limit), 1
    if entry["kind"] == "action.rejected":
        yield "rejected", 1
        return
    yield "approved", 1
    if entry["revision"] > 1:
        yield "edited", 1
    if looked is not None:
        yield "timed", 1
        if looked < HASTY:
            yield "hasty", 1
