"""Whether people keep up: how long actions wait for a decision, and how many run out of time."""

import math
import statistics
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.db.models import Count, Min, Q
from django.utils import timezone

from governance.ledger import clock
from governance.web.charts import Chart, Series
from inbox.queue import lists

DAYS = 14
SAMPLE = 1_000
"""A day's wait times come from at most this many of its decisions, the latest. Its counts are exact."""

BY_DAY = """
    SELECT
        (SELECT count(*) FROM actions_action
            WHERE workspace_id = %(workspace)s AND decided_at >= since AND decided_at < until),
        (SELECT count(*) FROM actions_action
            WHERE workspace_id = %(workspace)s AND status = 'expired' AND held_at IS NOT NULL
                AND expires_at >= since AND expires_at < until),
        ARRAY(SELECT extract(epoch FROM decided_at - held_at)::float FROM actions_action
            WHERE workspace_id = %(workspace)s AND decided_at >= since AND decided_at < until
                AND held_at IS NOT NULL
            ORDER BY decided_at DESC LIMIT %(sample)s)
    FROM unnest(%(starts)s, %(ends)s) AS day (since, until) ORDER BY since
"""


@dataclass(frozen=True)
class Period:
    decided: int
    expired: int
    waits: list[float]

    @classmethod
    def over(cls, days: list["Period"]) -> "Period":
        waits = [wait for day in days for wait in day.waits]
        return cls(sum(day.decided for day in days), sum(day.expired for day in days), waits)

    @property
    def median(self) -> float | None:
        return statistics.median(self.waits) if self.waits else None

    @property
    def slow(self) -> float | None:
        """Nine in ten waited no longer."""
        return sorted(self.waits)[math.ceil(len(self.waits) * 0.9) - 1] if self.waits else None


def measure(workspace_id: int) -> dict[str, Any]:
    now = clock.now()
    midnight = timezone.localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
    edges = [midnight + timedelta(days=offset) for offset in range(1 - DAYS, 2)]
    with connection.cursor() as cursor:
        cursor.execute(
            BY_DAY, {"workspace": workspace_id, "sample": SAMPLE, "starts": edges[:-1], "ends": edges[1:]}
        )
        days = [Period(*row) for row in cursor.fetchall()]
    waiting = lists.actions(lists.WAITING, workspace_id).aggregate(
        waiting=Count("pk"),
        urgent=Count("pk", filter=Q(expires_at__lte=now + timedelta(hours=1))),
        oldest=Min("held_at"),
    )
    before, week = Period.over(days[:7]), Period.over(days[7:])
    return waiting | {
        "longest": waiting["oldest"] and now - waiting["oldest"],
        "week": week,
        "before": before,
        "charts": _charts(edges[:-1], days) if any(day.decided or day.expired for day in days) else [],
    }


def _charts(starts: list[datetime], days: list[Period]) -> list[Chart]:
    labels = [f"{start.day} {start:%b}" for start in starts]
    longest = max(day.slow or 0 for day in days)
    size, unit = (3600, "h") if longest > 7200 else (60, "min") if longest > 120 else (1, "s")

    def scaled(seconds: float | None) -> float | None:
        return None if seconds is None else round(seconds / size, 1)

    waits = [
        Series("Median", [scaled(day.median) for day in days]),
        Series("Nine in ten within", [scaled(day.slow) for day in days], "neutral"),
    ]
    endings = [
        Series("Decided", [day.decided for day in days]),
        Series("Expired", [day.expired for day in days], "warn"),
    ]
    return [
        Chart("Wait for a decision", labels, waits, "lines", show=lambda value: f"{value:g} {unit}"),
        Chart("Decided and expired", labels, endings),
    ]
