"""Actions that the agent performs itself: it claims one, does it, and reports."""

from datetime import timedelta
from typing import Any

from django.db import transaction

from governance.accounts.models import Agent
from governance.actions import moves, replies
from governance.actions.models import Action
from governance.actions.statuses import Performer, Status
from governance.execution import outcomes
from governance.ledger import canonical, clock
from governance.runtime.errors import Conflict
from inbox.release import release

LEASE = timedelta(minutes=15)


class NotClaimed(Conflict):
    def __init__(self, action: Action, why: str = "") -> None:
        super().__init__(why or replies.message(action))
        self.action = action


def claim(action: Action, token: str, *, actor: Agent) -> Action:
    """Release the action to its agent. While it is running, the same token gets the same answer."""
    digest = canonical.digest(token)
    with transaction.atomic():
        action = _own(action, actor)
        if action.status == Status.READY and action.performer == Performer.AGENT:
            lease = {"claim_digest": digest, "lease_until": clock.now() + LEASE}
            release(action, lease, actor=actor.actor)
        else:
            moves.expire_if_due(action)
    # Raised after the commit, so that a block or an expiry stays on record.
    if action.performer == Performer.WORKER:
        raise NotClaimed(
            action, f"Handrail performs this act, so it cannot be claimed. {replies.message(action)}"
        )
    if action.status != Status.RUNNING:
        raise NotClaimed(action)
    if action.claim_digest != digest:
        raise NotClaimed(action, "Another caller has claimed this. Do not perform it.")
    return action


@transaction.atomic
def report(action: Action, token: str, *, ok: bool, result: Any, actor: Agent) -> Action:
    """Record the outcome. Sending the same outcome twice is harmless."""
    action = _own(action, actor)
    status = Status.SUCCEEDED if ok else Status.FAILED
    if action.claim_digest != canonical.digest(token):
        raise NotClaimed(action, "This token holds no claim on the action.")
    if action.status in (Status.RUNNING, Status.UNKNOWN):
        outcomes.finish(action, status, result, actor=actor.actor)
    elif action.status != status:
        raise NotClaimed(action, f"The action is already on record as {action.status}.")
    return action


def _own(action: Action, agent: Agent) -> Action:
    action = moves.lock(agent.workspace_id, action.pk)
    if action.agent_id != agent.pk:
        raise Action.DoesNotExist
    return action
