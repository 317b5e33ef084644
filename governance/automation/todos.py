"""Tasks for people."""

from datetime import date

from django.db import transaction

from governance.accounts.models import Workspace
from governance.actions.models import Action
from governance.automation import enrolments
from governance.automation.models import Enrolment, Task
from governance.ledger import clock, entries
from governance.ledger.actors import Actor
from governance.runtime.errors import Conflict


@transaction.atomic
def create_task(
    workspace: Workspace,
    title: str,
    notes: str = "",
    *,
    due_on: date | None = None,
    enrolment: Enrolment | None = None,
    action: Action | None = None,
    actor: Actor,
) -> Task:
    task = workspace.tasks.create(
        title=title,
        notes=notes,
        due_on=due_on,
        enrolment=enrolment,
        action=action,
        created_by=str(actor),
        created_at=clock.now(),
    )
    entries.record(workspace.pk, "task.created", actor=actor, task=task.pk)
    return task


@transaction.atomic
def close_task(task: Task, *, actor: Actor) -> None:
    """Closing a sequence's step moves its contact on."""
    enrolment = enrolments.lock(task.enrolment) if task.enrolment else None
    if not Task.objects.filter(pk=task.pk, closed_at=None).update(
        closed_at=clock.now(), closed_by=str(actor)
    ):
        raise Conflict("This task is no longer open.")
    entries.record(task.workspace_id, "task.closed", actor=actor, task=task.pk)
    if enrolment:
        enrolments.go_on(enrolment, actor=actor)
