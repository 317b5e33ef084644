"""The one way to loosen from a card: an agent may use a toolkit's safe acts whatever its mode."""

from datetime import timedelta

from django.db import transaction

from governance.accounts import workspaces
from governance.accounts.models import Agent, Member
from governance.ledger import clock, entries
from governance.policy import Role
from governance.register.models import Allowance
from governance.runtime.errors import Forbidden


@transaction.atomic
def allow(agent: Agent, toolkit: str, *, lasts: timedelta | None, actor: Member) -> Allowance:
    """Grant it, or renew it. With no `lasts`, it stands until it is revoked."""
    _check(actor, agent.workspace_id)
    workspaces.lock(actor.workspace)
    now = clock.now()
    expires_at = now + lasts if lasts else None
    allowance, _ = Allowance.objects.update_or_create(
        workspace=actor.workspace,
        agent=agent,
        toolkit=toolkit,
        defaults={"granted_by": str(actor.actor), "granted_at": now, "expires_at": expires_at},
    )
    entries.record(
        agent.workspace_id,
        "allowance.granted",
        actor=actor.actor,
        agent=agent.name,
        toolkit=toolkit,
        expires_at=expires_at and clock.stamp(expires_at),
    )
    return allowance


@transaction.atomic
def revoke(allowance: Allowance, *, actor: Member) -> None:
    _check(actor, allowance.workspace_id)
    workspaces.lock(actor.workspace)
    if Allowance.objects.filter(pk=allowance.pk).delete()[0]:
        subject = {"agent": allowance.agent.name, "toolkit": allowance.toolkit}
        entries.record(allowance.workspace_id, "allowance.revoked", actor=actor.actor, action=None, **subject)


def _check(member: Member, workspace_id: int) -> None:
    if member.workspace_id != workspace_id or not member.is_at_least(Role.MANAGER):
        raise Forbidden("Only a manager, an admin or an owner can change an allowance.")
