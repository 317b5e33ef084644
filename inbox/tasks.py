from datetime import timedelta

from django.db.models import Exists, OuterRef

from governance.accounts.models import Workspace
from governance.actions.models import Action
from governance.actions.statuses import Status
from governance.ledger import clock
from governance.ledger.models import Log
from governance.runtime.tasks import task, wake
from inbox.models import Bookmark, Message, Notice
from inbox.notifications import agents, outbox, people

FAILURES_KEPT = timedelta(days=14)


@task("inbox.tell_people", every=10)
def tell_people() -> None:
    waiting = Action.objects.filter(workspace=OuterRef("pk"), status=Status.HELD)
    for workspace in Workspace.objects.filter(Exists(waiting)):
        people.tell(workspace)


@task("inbox.tell_agents", every=2)
def tell_agents() -> None:
    caught_up = Bookmark.objects.filter(pk=OuterRef("pk"), position__gte=OuterRef("size"))
    for workspace in Workspace.objects.filter(pk__in=Log.objects.filter(~Exists(caught_up)).values("pk")):
        agents.tell(workspace)
        wake("inbox.send")


@task("inbox.send", every=2)
def send() -> None:
    outbox.send_due()


@task("inbox.tidy", every=3600)
def tidy() -> None:
    Notice.objects.exclude(action__status=Status.HELD).delete()
    Message.objects.filter(due_at=None, created_at__lt=clock.now() - FAILURES_KEPT).delete()
