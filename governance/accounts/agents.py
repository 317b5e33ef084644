"""Adding and changing agents and graders."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from governance.accounts import workspaces
from governance.accounts.models import Agent, Grader, Workspace
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.runtime.errors import Invalid


@transaction.atomic
def save_agent(workspace: Workspace, name: str, settings: Mapping[str, Any], *, actor: Actor) -> Agent:
    """Create the agent, or change the given settings of the one that has this name."""
    workspaces.lock(workspace)
    agent = workspace.agents.filter(name=name).first() or Agent(workspace=workspace, name=name)
    before = agent.settings()
    for setting, value in settings.items():
        if setting not in Agent.SETTINGS:
            raise Invalid.field(setting, "is not a setting of an agent")
        setattr(agent, setting, value)
    if agent.pk is None:
        entries.record(workspace.pk, "agent.created", actor=actor, agent=name, after=agent.settings())
        agent.save()
    elif entries.record_change(
        workspace.pk, "agent.changed", before, agent.settings(), actor=actor, agent=name
    ):
        agent.save()
    return agent


@transaction.atomic
def add_grader(workspace: Workspace, name: str, *, actor: Actor) -> Grader:
    grader, created = Grader.objects.get_or_create(workspace=workspace, name=name)
    if created:
        entries.record(workspace.pk, "grader.created", actor=actor, grader=name)
    return grader
