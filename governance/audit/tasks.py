import logging
from collections.abc import Callable
from functools import partial

from django.db import InterfaceError, OperationalError
from django.db.models import Exists, OuterRef, QuerySet

from governance.accounts.models import Workspace
from governance.audit import indexing, retention, witnesses
from governance.audit.models import Bookmark, Retention, Witness
from governance.ledger import sealing
from governance.ledger.models import Log
from governance.runtime.tasks import task, wake

logger = logging.getLogger(__name__)


@task("audit.seal", every=1)
def seal() -> None:
    """A workspace with a backlog keeps one worker thread busy; the next wake-up passes it by and serves the rest."""
    resting = sealing.at_rest().filter(pk=OuterRef("pk"))
    _each(Workspace.objects.filter(~Exists(resting)), sealing.seal_unless_busy)


@task("audit.index", every=2)
def index() -> None:
    current = Bookmark.objects.filter(pk=OuterRef("pk"), size__gte=OuterRef("size"))
    _each(Log.objects.filter(~Exists(current)), partial(indexing.index, wait=False))


@task("audit.find_witnesses", every=15)
def find_witnesses() -> None:
    _each(Witness.objects.all(), partial(wake, "audit.deliver"))


@task("audit.deliver")
def deliver(workspace_id: int) -> None:
    witnesses.deliver(workspace_id)


@task("audit.retain", every=600)
def retain() -> None:
    _each(Retention.objects.all(), retention.sweep)


def _each(rows: QuerySet, work: Callable[[int], None]) -> None:
    """`rows` are keyed by workspace. Damage in one workspace must not hold up the others."""
    for workspace_id in rows.order_by("-pk").values_list("pk", flat=True):
        try:
            work(workspace_id)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("Background work on the ledger of workspace %s failed.", workspace_id)
