"""What earlier proposals mean for a new one, read in one query once it is this proposal's turn."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from governance.accounts.models import Agent
from governance.actions.models import Action
from governance.gate import budgets
from governance.runtime.sql import fetch_row

REPEAT_WINDOW = timedelta(hours=1)
NO_RUN = UUID(int=0)

# Plans are kept, so one made while the tables were small must not scan them once a burst has filled them.
TURN = "SELECT pg_advisory_xact_lock(hashtextextended($1, 0)), set_config('enable_seqscan', 'off', true)"

# Each part runs only if its parameter asks for it, and is worded to match one index of actions_action.
HISTORY = f"""
    SELECT
        (SELECT id FROM actions_action WHERE agent_id = $1 AND idempotency_key = $2),
        (SELECT id FROM actions_action
         WHERE $2::text IS NULL AND agent_id = $1 AND fingerprint = $3 AND status LIKE 'held%'
           AND coalesce(run_id, '{NO_RUN}') = coalesce($4::uuid, '{NO_RUN}')
           AND overruled_at IS NULL AND expires_at > $5 LIMIT 1),
        (SELECT feedback FROM actions_action
         WHERE agent_id = $1 AND fingerprint = $3 AND overruled_at IS NOT NULL
           AND CASE WHEN $4::uuid IS NULL THEN overruled_at > $6 ELSE run_id = $4 END
         ORDER BY overruled_at DESC LIMIT 1),
        (SELECT count(*) FROM actions_action WHERE $7 AND agent_id = $1 AND status LIKE 'held%'),
        (SELECT coalesce(sum(cost), 0) FROM actions_action WHERE $8 AND agent_id = $1 AND created_at >= $9)
"""


@dataclass(frozen=True)
class Precedents:
    replayed: UUID | None = None
    """The action made earlier under the same idempotency key."""
    twin: UUID | None = None
    """The same proposal, still waiting untouched."""
    feedback: str | None = None
    """What was said when a person rejected or edited the same proposal; None if nobody did."""
    too_many_waiting: bool = False
    credits_left: int | None = None


def take_turn(agent: Agent, action: Action) -> None:
    """Queue behind proposals that could change this one's answer: its twins, or all that share its budget."""
    budgeted = agent.credits_per_day or agent.waiting
    subject = "" if budgeted else action.idempotency_key or action.fingerprint
    fetch_row(TURN, f"propose/{agent.pk}/{subject}")


def look_back(agent: Agent, action: Action) -> Precedents:
    take_turn(agent, action)
    replayed, twin, feedback, waiting, spent = fetch_row(
        HISTORY,
        agent.pk,
        action.idempotency_key,
        action.fingerprint,
        action.run_id,
        action.created_at,
        action.created_at - REPEAT_WINDOW,
        bool(agent.waiting),
        bool(agent.credits_per_day),
        budgets.start_of_day(),
    )
    return Precedents(
        replayed,
        twin if feedback is None else None,
        feedback,
        too_many_waiting=0 < agent.waiting <= waiting,
        credits_left=max(0, agent.credits_per_day - spent) if agent.credits_per_day else None,
    )
