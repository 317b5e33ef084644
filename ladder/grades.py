"""What others say of finished work: a grader's grade, and a person's "this went wrong"."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from governance.accounts.models import Member
from governance.actions import moves
from governance.actions.models import Action
from governance.actions.statuses import Status
from governance.ledger import actors, canonical, clock, entries
from governance.ledger.actors import Actor
from governance.policy import Role
from governance.runtime.errors import Conflict, Forbidden, Invalid
from ladder import evidence
from ladder.models import Grade, Work

GRADABLE = (Status.SHADOWED, Status.HANDED_OFF, Status.SUCCEEDED, Status.FAILED, Status.UNKNOWN)
LONGEST_COMPLAINT = 2_000


@dataclass(frozen=True)
class Opinion:
    """With no score, a decline."""

    score: float | None = None
    confidence: float | None = None
    met: Sequence[str] = ()
    failed: Sequence[str] = ()
    reasons: str = ""


@transaction.atomic
def grade(action: Action, opinion: Opinion, *, actor: Actor) -> Grade:
    if actor.kind == "agent":
        raise Forbidden("An agent never grades work, its own least of all.")
    action = moves.lock(action.workspace_id, action.pk)
    if action.status not in GRADABLE:
        raise Conflict(
            f"Only finished or shadowed work can be graded. Its status is: {action.label.lower()}."
        )
    if earlier := Grade.objects.filter(action=action).first():
        raise Conflict(f"This was already graded, by {actors.display(earlier.grader)}. A grade is final.")

    declined = opinion.score is None
    confidence = None if declined else 1.0 if opinion.confidence is None else opinion.confidence
    words = {"met": list(opinion.met), "failed": list(opinion.failed), "reasons": opinion.reasons}
    given = Grade.objects.create(
        action=action,
        grader=str(actor),
        at=clock.now(),
        score=opinion.score,
        confidence=confidence,
        **({} if action.erased_at else words),
    )
    entries.record(
        action.workspace_id,
        "grade.declined" if declined else "grade.given",
        actor=actor,
        action=action.pk,
        act=action.act,
        agent=action.agent.name if action.agent else "",
        score=opinion.score,
        confidence=confidence,
        reasons_digest=None if action.erased_at else action.digest_of(canonical.text(words)),
    )
    evidence.reassess(action)
    return given


@transaction.atomic
def complain(action: Action, note: str = "", *, actor: Member) -> None:
    """It replaces a pass, and no grade can undo it."""
    if actor.workspace_id != action.workspace_id or not actor.is_at_least(Role.REP):
        raise Forbidden("Only someone who decides on actions here can say that one went wrong.")
    note = note.strip().replace("\r\n", "\n")
    if len(note) > LONGEST_COMPLAINT:
        raise Invalid.field("note", f"may have at most {LONGEST_COMPLAINT:,} characters")
    action = moves.lock(action.workspace_id, action.pk)
    work = Work.objects.filter(action=action, ended_at__isnull=False).first()
    if work is None or action.status != Status.SUCCEEDED:
        raise Conflict("Only an agent's action that was done while the ladder was recording can be marked.")
    if work.complained_by:
        raise Conflict(f"{actors.display(work.complained_by)} has already said that this went wrong.")
    work.complained_by, work.complaint = str(actor.actor), "" if action.erased_at else note
    work.save()
    entries.record(
        action.workspace_id,
        "complaint.made",
        actor=actor.actor,
        action=action.pk,
        act=action.act,
        agent=action.proposer,
        note_digest=action.digest_of(work.complaint),
    )
    evidence.reassess(action)
