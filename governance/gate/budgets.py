"""An agent's daily credits."""

from datetime import datetime

from django.db.models import Sum

from governance.accounts.models import Agent
from governance.actions.models import Action
from governance.ledger import clock


def start_of_day() -> datetime:
    """Credits renew at midnight UTC."""
    return clock.now().replace(hour=0, minute=0, second=0, microsecond=0)


def credits_spent_today(agent: Agent) -> int:
    today = Action.objects.filter(agent=agent, created_at__gte=start_of_day())
    return today.aggregate(spent=Sum("cost"))["spent"] or 0
