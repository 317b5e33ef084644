from django.db import transaction

from governance.actions import moves
from governance.actions.models import Action
from governance.actions.statuses import Status
from governance.ledger import clock
from governance.runtime.tasks import task

BATCH = 500


@task("actions.expire", every=2)
def expire_overdue() -> None:
    """Only tidies: decisions and release check the clock themselves."""
    for status in (Status.HELD, Status.READY):
        overdue = Action.objects.filter(status=status, expires_at__lte=clock.database_now())
        for workspace_id, action_id in overdue.values_list("workspace_id", "pk")[:BATCH]:
            with transaction.atomic():
                moves.expire_if_due(moves.lock(workspace_id, action_id))
