"""Moving a contact through a sequence. Lock order: the sequence's row, then the gate's locks."""

from django.db import transaction

from governance.actions import moves
from governance.actions.statuses import Status
from governance.automation.models import Enrolment, Sequence, Standing
from governance.ledger import clock, entries
from governance.ledger.actors import Actor, display
from governance.runtime.errors import Conflict

DONE = (Status.SUCCEEDED, Status.HANDED_OFF)
IN_FLIGHT = (Status.HELD, Status.READY, Status.RUNNING, Status.UNKNOWN)
"""A step whose outcome is unknown may have reached its contact, so it waits until a person settles it."""


def lock_sequence(sequence_id: int) -> Sequence:
    return Sequence.objects.select_for_update(no_key=True).get(pk=sequence_id)


def lock(enrolment: Enrolment) -> Enrolment:
    return lock_sequence(enrolment.sequence_id).enrolments.select_related("step").get(pk=enrolment.pk)


def move(enrolment: Enrolment, standing: Standing, note: str = "", *, actor: Actor) -> None:
    """Save a locked enrolment in its new standing."""
    enrolment.standing, enrolment.note = standing, note
    enrolment.save()
    _record(enrolment, f"enrolment.{standing}", actor)


def go_on(enrolment: Enrolment, *, actor: Actor) -> None:
    """Leave the current step of a locked enrolment behind."""
    assert enrolment.step is not None
    following = enrolment.sequence.steps.filter(number__gt=enrolment.step.number).first()
    enrolment.step, enrolment.action = following, None
    if following:
        enrolment.due_at = clock.database_now() + following.delay
    move(enrolment, Standing.SCHEDULED if following else Standing.FINISHED, actor=actor)


def withdraw(enrolment: Enrolment, *, actor: Actor) -> bool:
    """Take back a locked enrolment's task, or its action if that can still be. Says if it took an action."""
    enrolment.tasks.filter(closed_at=None).delete()
    if enrolment.action_id:
        action = enrolment.action = moves.lock(enrolment.sequence.workspace_id, enrolment.action_id)
        if action.can_be_cancelled:
            enrolment.action = moves.cancel(action, actor=actor)
            return True
    return False


@transaction.atomic
def pause(enrolment: Enrolment, *, actor: Actor) -> None:
    enrolment = _lock_open(enrolment)
    if enrolment.standing != Standing.PAUSED:
        withdraw(enrolment, actor=actor)
        move(enrolment, Standing.PAUSED, f"Paused by {display(str(actor))}.", actor=actor)


@transaction.atomic
def resume(enrolment: Enrolment, *, skip: bool = False, actor: Actor) -> None:
    """Try the step again, unless it went ahead after all or a person rejected it."""
    enrolment = _lock_open(enrolment)
    if enrolment.standing != Standing.PAUSED:
        raise Conflict("This contact is no longer paused.")
    status = enrolment.action.status if enrolment.action else None
    _record(enrolment, "enrolment.resumed", actor)
    if status in IN_FLIGHT:
        move(enrolment, Standing.PROPOSED, actor=actor)
    elif skip or status in (*DONE, Status.REJECTED):
        go_on(enrolment, actor=actor)
    else:
        move(enrolment, Standing.SCHEDULED, actor=actor)


@transaction.atomic
def resume_all(sequence: Sequence, *, actor: Actor) -> int:
    """All but those whose step was rejected: going on after a no is decided one contact at a time."""
    paused = lock_sequence(sequence.pk).enrolments.filter(standing=Standing.PAUSED)
    found = list(paused.exclude(action__status=Status.REJECTED))
    for enrolment in found:
        resume(enrolment, actor=actor)
    return len(found)


@transaction.atomic
def stop(enrolment: Enrolment, note: str = "", *, actor: Actor) -> None:
    enrolment = _lock_open(enrolment)
    withdraw(enrolment, actor=actor)
    move(enrolment, Standing.STOPPED, note or f"Stopped by {display(str(actor))}.", actor=actor)


@transaction.atomic
def remove(enrolment: Enrolment, *, actor: Actor) -> None:
    """Forget the contact's details and tasks. They can then be enrolled afresh."""
    enrolment = lock(enrolment)
    if not enrolment.ended:
        raise Conflict("Stop this contact before you remove them.")
    _record(enrolment, "enrolment.removed", actor)
    enrolment.delete()


def _lock_open(enrolment: Enrolment) -> Enrolment:
    enrolment = lock(enrolment)
    if enrolment.ended:
        raise Conflict(f"This contact's sequence has already {enrolment.standing}.")
    return enrolment


def _record(enrolment: Enrolment, kind: str, actor: Actor) -> None:
    entries.record(
        enrolment.sequence.workspace_id,
        kind,
        actor=actor,
        sequence=enrolment.sequence.name,
        enrolment=enrolment.pk,
        step=enrolment.step.number if enrolment.step else None,
    )
