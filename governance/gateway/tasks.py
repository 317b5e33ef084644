from datetime import timedelta

from django.db.models import Q

from governance.actions.statuses import OPEN
from governance.effectors import mcp
from governance.effectors.mcp_servers import Server, UpstreamError
from governance.gateway import drift
from governance.gateway.models import Errand, Upstream
from governance.ledger import clock
from governance.register.models import Connection
from governance.runtime.tasks import task, wake

CHECK_EVERY = timedelta(minutes=1)
OUTCOME_KEPT = timedelta(days=1)


def ask_for_check(connection: Connection) -> None:
    Upstream.objects.update_or_create(connection=connection, defaults={"due_at": clock.now(), "asked": True})
    wake("gateway.check_upstream", connection.pk)


@task("gateway.find_due_upstreams", every=3)
def find_due_upstreams() -> None:
    due = Connection.objects.filter(Q(upstream=None) | Q(upstream__due_at__lte=clock.now()), kind="mcp")
    for connection_id in due.values_list("pk", flat=True):
        wake("gateway.check_upstream", connection_id)


@task("gateway.check_upstream")
def check_upstream(connection_id: int) -> None:
    """Only workers speak to upstreams, so what is listed comes from the very session that takes the calls."""
    connection = Connection.objects.get(pk=connection_id)
    Upstream.objects.get_or_create(connection=connection)
    upstream = Upstream.objects.filter(connection=connection)
    if not upstream.filter(due_at__lte=clock.now()).update(due_at=clock.now() + CHECK_EVERY):
        return
    error = ""
    try:
        listing = mcp.list_tools(Server(connection.pk, connection.config, connection.secret()))
        drift.record(connection, listing, actor=drift.GATEWAY)
    except UpstreamError as failure:
        error = "".join(character for character in str(failure) if character.isprintable())
    upstream.update(checked_at=clock.now(), asked=False, error=error)


@task("gateway.forget_errands", every=600)
def forget_errands() -> None:
    ended = Errand.objects.exclude(action__status__in=OPEN)
    ended.filter(action__updated_at__lt=clock.now() - OUTCOME_KEPT).delete()
