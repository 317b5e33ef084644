"""MCP calls as actions. Clients repeat a broken call under a new id, so a call is known by what it asks."""

from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction

from governance.accounts.models import Agent
from governance.actions import moves
from governance.actions.models import Action
from governance.gate.callers import Caller
from governance.gate.proposals import Proposal, fingerprint, propose
from governance.gateway.models import Errand
from governance.ledger import canonical, clock
from governance.policy import Kind

READ_STAYS_TRUE = timedelta(minutes=1)


def request_key(request_id: object) -> str:
    """A client's id for a request may be of any length."""
    return canonical.digest(str(request_id))


def take_turn(agent: Agent, proposal: Proposal) -> str:
    """Queue behind identical calls, ahead of the gate's own lock. Returns the fingerprint that they share."""
    shared = fingerprint(proposal.act, canonical.text(proposal.arguments))
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"call/{agent.pk}/{shared}"])
    return shared


@transaction.atomic
def begin(caller: Caller, proposal: Proposal, request_id: str) -> Action:
    """The earlier action, if the agent has yet to hear how the same call ended; otherwise a new proposal."""
    agent = caller.agent
    same = Errand.objects.filter(agent=agent, action__fingerprint=take_turn(agent, proposal))
    if action_id := same.values_list("pk", flat=True).first():
        earlier = moves.own(agent, action_id)
        if not _stale_read(caller, earlier):
            Errand.objects.filter(pk=action_id).update(request_id=request_id)
            return earlier
        Errand.objects.filter(pk=action_id).delete()
    action = propose(proposal, actor=agent, book=caller.book).action
    if action.is_open:
        Errand.objects.create(action=action, agent=agent, request_id=request_id)
    return action


def resume(agent: Agent, action_id: UUID, request_id: str) -> Action:
    action = moves.own(agent, action_id)
    Errand.objects.filter(pk=action_id).update(request_id=request_id)
    return action


def collect(action: Action, request_id: str) -> Action:
    """The action as it stands. If it has ended, and this request is the one still listened to, so has the errand."""
    action = moves.up_to_date(moves.load(action.workspace_id, action.pk))
    if not action.is_open:
        Errand.objects.filter(pk=action.pk, request_id=request_id).delete()
    return action


def abandon(agent: Agent, request_id: str) -> None:
    """The client has stopped listening for this request, so a reply to it delivers nothing."""
    Errand.objects.filter(agent=agent, request_id=request_id).update(request_id="")


def _stale_read(caller: Caller, action: Action) -> bool:
    """A read that needed nobody's leave is better done again than answered from the past."""
    spec = caller.book.spec(action.act)
    old = not action.is_open and clock.now() - action.updated_at > READ_STAYS_TRUE
    return old and action.held_at is None and spec is not None and spec.kind == Kind.READ
