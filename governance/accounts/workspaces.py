"""Creating a workspace and changing its settings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from governance.accounts.models import Workspace
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.runtime.errors import Invalid


def lock(workspace: Workspace) -> Workspace:
    """Take turns with other changes of this workspace's rules. Proposals and decisions do not wait for it."""
    return Workspace.objects.select_for_update(no_key=True).get(pk=workspace.pk)


@transaction.atomic
def create_workspace(slug: str, settings: Mapping[str, Any], *, actor: Actor) -> Workspace:
    workspace = Workspace(slug=slug, **{"name": slug, **settings})
    _check(workspace)
    workspace.save()
    entries.record(workspace.pk, "workspace.created", actor=actor, slug=slug, after=workspace.settings())
    return workspace


@transaction.atomic
def change_workspace(workspace: Workspace, changes: Mapping[str, Any], *, actor: Actor) -> bool:
    """Returns whether anything changed."""
    current = lock(workspace)
    before = current.settings()
    for name, value in changes.items():
        if name not in Workspace.SETTINGS:
            raise Invalid.field(name, "is not a setting of the workspace")
        setattr(current, name, value)
    _check(current)
    changed = entries.record_change(current.pk, "workspace.changed", before, current.settings(), actor=actor)
    if changed:
        current.save()
        workspace.refresh_from_db()
    return changed


def _check(workspace: Workspace) -> None:
    if workspace.ladder_enforce and not workspace.ladder_record:
        raise Invalid.field("ladder.enforce", "needs `record` on, or no agent could ever earn a rung")
