from datetime import timedelta
from uuid import UUID

from django.db.models import Q

from governance.actions.models import Action
from governance.actions.statuses import Performer, Status
from governance.execution import outcomes, performing
from governance.ledger import clock
from governance.runtime.tasks import task, wake

BATCH = 100
MISSED_AFTER = timedelta(seconds=1)


@task("execution.perform")
def perform(workspace_id: int, action_id: str) -> None:
    performing.perform(workspace_id, UUID(action_id))


@task("execution.sweep", every=1)
def sweep() -> None:
    """Find work whose wake-up was lost, retries that are due, and claims that were never reported."""
    now = clock.database_now()
    missed = Q(status=Status.READY, updated_at__lte=now - MISSED_AFTER) | Q(
        status=Status.RUNNING, retry_at__lte=now
    )
    due = Action.objects.filter(missed, performer=Performer.WORKER).order_by("updated_at")
    for workspace_id, action_id in due.values_list("workspace_id", "pk")[:BATCH]:
        wake("execution.perform", workspace_id, str(action_id))
    for action in Action.objects.filter(status=Status.RUNNING, lease_until__lte=now)[:BATCH]:
        outcomes.give_up(action)
