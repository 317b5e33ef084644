"""What earlier proposals mean for a new one. The SQL function `gate_precedents` waits its turn, then reads them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from governance.accounts.models import Agent
from governance.actions.models import Action
from governance.gate import budgets
from governance.runtime.sql import Condition, fetch_row

REPEAT_WINDOW = timedelta(hours=1)
FOUND = "gate_precedents($1, $2, $3, $4, $5, $6, $7, $8, $9)"


@dataclass(frozen=True)
class Precedents:
    earlier: UUID | None = None
    """The action made under the same idempotency key or, without a key, the same proposal still waiting untouched."""
    feedback: str | None = None
    """What was said when a person rejected or edited the same proposal; None if nobody did."""
    too_many_waiting: bool = False
    credits_left: int | None = None


def look_back(agent: Agent, action: Action) -> Precedents:
    """The answer holds until the transaction ends."""
    earlier, feedback, too_many_waiting, spent = fetch_row(
        f"SELECT * FROM {FOUND}", *_question(agent, action)
    )
    credits_left = max(0, agent.credits_per_day - spent) if agent.credits_per_day else None
    return Precedents(earlier, feedback, too_many_waiting, credits_left)


def none(agent: Agent, action: Action) -> Condition:
    """That `look_back` would find nothing."""
    return Condition(
        f"SELECT (earlier, said, spent) IS NULL AND NOT too_many_waiting FROM {FOUND}",
        _question(agent, action),
    )


def turn(agent: Agent, action: Action) -> str:
    """The queue of the proposals that could change this one's answer: its twins, or all that share its budget."""
    budgeted = agent.credits_per_day or agent.waiting
    return f"propose/{agent.pk}/{'' if budgeted else action.idempotency_key or action.fingerprint}"


def _question(agent: Agent, action: Action) -> list[Any]:
    return [
        turn(agent, action),
        agent.pk,
        action.idempotency_key,
        action.fingerprint,
        action.run_id,
        action.created_at,
        action.created_at - REPEAT_WINDOW,
        agent.waiting,
        budgets.start_of_day() if agent.credits_per_day else None,
    ]
