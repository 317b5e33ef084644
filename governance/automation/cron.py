"""Cron lines. A fixed time that the clocks skip runs when they land, and one that they repeat runs once."""

from datetime import UTC, datetime
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from governance.runtime.errors import Invalid

FIELDS = "minute, hour, day of the month, month and day of the week"
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
LONGEST = 200


@cache
def zones() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


def checked(line: str, zone: str, now: datetime) -> str:
    """The line, tidied. Raises `Invalid` unless it will ever run."""
    if zone not in zones():
        raise Invalid.field("zone", f"{zone[:60]!r} is not a time zone; use a name such as Europe/Berlin")
    if len(line) > LONGEST:
        raise Invalid.field("cron", f"may have at most {LONGEST} characters")
    parts = SHORTHANDS.get(line.strip().lower(), line).split()
    if len(parts) != 5:
        raise Invalid.field("cron", f"needs five fields ({FIELDS}), and has {len(parts)}")
    line = " ".join(parts)
    try:
        upcoming = times(line, zone, now, 1)
    except CronSimError as error:
        field = str(error).removeprefix("Bad ").replace("-", " ")
        raise Invalid.field("cron", f"its {field} is not valid; the fields are {FIELDS}") from None
    if not upcoming:
        raise Invalid.field("cron", "names a date that never comes")
    return line


def times(line: str, zone: str, after: datetime, count: int) -> list[datetime]:
    moments = (moment.astimezone(UTC) for moment in CronSim(line, after.astimezone(ZoneInfo(zone))))
    # Asked during the second pass of a repeated hour, CronSim offers a time in the first, which is over.
    return list(islice((moment for moment in moments if moment > after), count))


def next_time(line: str, zone: str, after: datetime) -> datetime | None:
    return next(iter(times(line, zone, after, 1)), None)


def in_words(line: str) -> str:
    return CronSim(line, datetime.fromtimestamp(0, UTC)).explain()
