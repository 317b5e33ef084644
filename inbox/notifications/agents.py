"""Finding the decisions and expiries of which an agent's webhook is to hear.

This reads the ledger by its leaves. The sealer numbers them without gaps, so a late commit is never skipped.
"""

from datetime import timedelta

from django.db import transaction

from governance.accounts.models import Workspace
from governance.ledger import clock
from governance.ledger.models import Leaf, Log
from inbox.models import Message
from inbox.notifications import outbox

KINDS = ("action.approved", "action.rejected", "action.handed_off", "action.expired")
BATCH = 20_000
STALE = timedelta(days=7)


@transaction.atomic
def tell(workspace: Workspace) -> None:
    bookmark = outbox.take_turn(workspace)
    if bookmark is None:
        return
    sealed = Log.objects.filter(pk=workspace.pk).values_list("size", flat=True).first() or 0
    end = min(sealed, bookmark.position + BATCH)
    leaves = Leaf.objects.filter(
        workspace_id=workspace.pk,
        position__gte=bookmark.position,
        position__lt=end,
        entry__kind__in=KINDS,
        entry__agent__in=list(workspace.agents.exclude(webhook="").values_list("name", flat=True)),
        entry__at__gt=clock.now() - STALE,
    )
    Message.objects.bulk_create(
        outbox.draft(workspace, Message.WEBHOOK, agent, kind, [action_id], at)
        for agent, kind, action_id, at in leaves.values_list(
            "entry__agent", "entry__kind", "entry__action_id", "entry__at"
        )
    )
    bookmark.position = end
    bookmark.save()
