"""Putting finished work to the judge, in the background and under no lock."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from governance.actions import moves
from governance.ledger import clock
from governance.ledger.actors import Actor
from governance.register import rulebook
from governance.runtime.errors import Conflict
from governance.runtime.tasks import wake
from ladder import grades, judge
from ladder.models import Awaits, Judge, Work

JUDGE = Actor("system", "judge")
RETRY_AFTER = (timedelta(minutes=1), timedelta(minutes=10), timedelta(minutes=40))
LEASE = timedelta(seconds=3 * judge.TIMEOUT_SECONDS)
MOST_AT_ONCE = 4
"""Across workspaces, so that slow judges leave the worker's other threads to perform actions."""


def due() -> QuerySet[Work]:
    return Work.objects.filter(awaits=Awaits.GRADE, due_at__lte=clock.now())


def judge_next(workspace_id: int) -> None:
    """Grade the newest work that is due, unless the judge is busy."""
    now, judges = clock.now(), Judge.objects.filter(workspace=workspace_id)
    if Judge.objects.filter(busy_until__gt=now).count() >= MOST_AT_ONCE:
        return
    if not judges.filter(Q(busy_until=None) | Q(busy_until__lte=now)).update(busy_until=now + LEASE):
        return
    try:
        # Newest first: a judge that falls behind should still see a collapse as it happens.
        work, chosen = due().filter(workspace=workspace_id).order_by("-due_at").first(), judges.first()
        if work and chosen:
            _try(chosen, work)
    finally:
        judges.update(busy_until=None)
    if work:
        wake("ladder.judge", workspace_id)


def _try(chosen: Judge, work: Work) -> None:
    same, judges = Work.objects.filter(pk=work.pk, awaits=Awaits.GRADE), Judge.objects.filter(pk=chosen.pk)
    # The next try is booked first, so that work which crashes its worker is not tried for ever.
    with transaction.atomic():
        action = moves.lock(work.workspace_id, work.pk)
        again = work.tries < len(RETRY_AFTER) and not action.erased_at
        same.update(tries=work.tries + 1, due_at=clock.now() + RETRY_AFTER[work.tries] if again else None)
    if action.erased_at:
        return
    try:
        opinion = judge.ask(chosen, rulebook.current(work.workspace_id), action)
    except judge.NoGrade as error:
        same.update(trouble=str(error))
        judges.update(trouble=str(error))
        return
    judges.update(trouble="", answered_at=clock.now())
    with suppress(Conflict):  # An outside grader got there first.
        grades.grade(action, opinion, actor=JUDGE)
