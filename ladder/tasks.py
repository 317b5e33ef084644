from django.db.models import F

from governance.ledger import clock
from governance.runtime.tasks import task, wake
from ladder import evidence, grants, judging, notices
from ladder.models import Awaits, Event, Grant, Judge, Work

BATCH = 200


@task("ladder.judge")
def judge(workspace_id: int) -> None:
    judging.judge_next(workspace_id)


@task("ladder.review")
def review(grant_id: int) -> None:
    grants.review(grant_id)


@task("ladder.tell")
def tell(event_id: int) -> None:
    notices.tell(event_id)


@task("ladder.sweep", every=5)
def sweep() -> None:
    """Pass runs that have settled, review grants whose rules changed, and find work whose wake-up was lost."""
    now = clock.now()
    settled = Work.objects.filter(awaits=Awaits.SETTLING, due_at__lte=now).order_by("due_at")
    for workspace_id, action_id in settled.values_list("workspace_id", "pk")[:BATCH]:
        evidence.settle(workspace_id, action_id)
    outdated = Grant.objects.exclude(reviewed_under=F("workspace__rules_version"))
    for grant_id in outdated.order_by(F("reviewed_under").asc(nulls_first=True)).values_list("pk", flat=True)[
        :BATCH
    ]:
        grants.review(grant_id)
    for event_id in Event.objects.filter(tell_at__lte=now).values_list("pk", flat=True)[:BATCH]:
        wake("ladder.tell", event_id)
    for workspace_id in Judge.objects.values_list("workspace_id", flat=True):
        if judging.due().filter(workspace=workspace_id).exists():
            wake("ladder.judge", workspace_id)
