"""Credits spent, by UTC day, agent and the way that each action arrived."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Sum

from governance.accounts.models import Workspace
from governance.gate import budgets
from governance.ledger import clock

DAYS = 14
DAY = timedelta(days=1)
SETTLED_AFTER = timedelta(minutes=10)


class Spending(NamedTuple):
    agent_id: int
    origin: str
    credits: int


def by_day(workspace: Workspace) -> dict[datetime, list[Spending]]:
    """Oldest first. A charge never changes, so a day that is over is added up only once."""
    today = budgets.start_of_day()
    days = [today - DAY * back for back in reversed(range(DAYS))]
    keys = {day: f"usage:{workspace.pk}:{day:%Y-%m-%d}" for day in days}
    known = cache.get_many(keys.values())
    for day, key in keys.items():
        if key not in known:
            actions = workspace.actions.filter(created_at__gte=day, created_at__lt=day + DAY, cost__gt=0)
            known[key] = list(actions.values_list("agent", "origin").annotate(Sum("cost")))
            if day + DAY + SETTLED_AFTER < clock.now():
                cache.set(key, known[key], (DAY * DAYS).total_seconds())
    return {day: [Spending(*row) for row in known[key]] for day, key in keys.items()}
