"""Changes of rung."""

from django.db import transaction

from governance.accounts.models import Agent, Workspace
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.policy import Rung
from ladder.models import Grant


@transaction.atomic
def bootstrap(workspace: Workspace, agent: Agent | None, act: str, rung: Rung, *, actor: Actor) -> None:
    """Start a grant on a chosen rung. It does nothing where the grant exists."""
    holder = agent if workspace.ladder_scope == "agent" else None
    _, created = Grant.objects.get_or_create(
        workspace=workspace, agent=holder, act=act, defaults={"rung": rung}
    )
    if created:
        entries.record(
            workspace.pk, "bootstrap", actor=actor, agent=holder and holder.name, act=act, rung=rung
        )
