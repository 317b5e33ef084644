"""An agent's credits and its limit on waiting actions. Exact only under the agent's lock."""

from datetime import datetime

from django.db.models import Sum

from governance.accounts.models import Agent
from governance.actions.models import Action
from governance.actions.statuses import Status
from governance.ledger import clock


def start_of_day() -> datetime:
    """Credits renew at midnight UTC."""
    return clock.now().replace(hour=0, minute=0, second=0, microsecond=0)


def credits_spent_today(agent: Agent) -> int:
    today = Action.objects.filter(agent=agent, created_at__gte=start_of_day())
    return today.aggregate(spent=Sum("cost"))["spent"] or 0


def credits_left(agent: Agent) -> int | None:
    return max(0, agent.credits_per_day - credits_spent_today(agent)) if agent.credits_per_day else None


def too_many_waiting(agent: Agent) -> bool:
    return (
        bool(agent.waiting)
        and Action.objects.filter(agent=agent, status=Status.HELD).count() >= agent.waiting
    )
