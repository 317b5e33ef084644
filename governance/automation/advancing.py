"""What the clock does to enrolments: start the steps that are due, and follow those at the gate."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from governance.actions import runs
from governance.actions.models import Action, Run
from governance.actions.statuses import Status
from governance.automation import enrolments, placeholders, steps, todos
from governance.automation.models import Enrolment, Standing, Step
from governance.automation.models.sequences import ENDED
from governance.gate import budgets
from governance.gate.proposals import Proposal, propose
from governance.ledger import clock
from governance.ledger.actors import CLOCK
from governance.register import rulebook
from governance.register.models import Suppression
from governance.runtime.errors import Invalid

WHY_PAUSED = {
    Status.REJECTED: "The step was rejected. Resuming goes on to the next one.",
    Status.EXPIRED: "The step expired before it ran. Resuming proposes it again.",
    Status.CANCELLED: "The step was cancelled. Resuming proposes it again.",
    Status.FAILED: "The step failed. Resuming proposes it again.",
    Status.SHADOWED: "The agent is in shadow for this act, so the step was only recorded.",
}


def suppressed() -> QuerySet[Enrolment]:
    listed = Suppression.objects.filter(
        workspace=OuterRef("sequence__workspace"), address=OuterRef("address")
    )
    return Enrolment.objects.filter(Exists(listed), standing__in=set(Standing.values) - set(ENDED))


def answered() -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(standing=Standing.PROPOSED).exclude(
        action__status__in=enrolments.IN_FLIGHT
    )


def due() -> QuerySet[Enrolment]:
    """Steps wait out a stop, which would otherwise refuse them and pause every contact."""
    return Enrolment.objects.filter(
        standing=Standing.SCHEDULED,
        due_at__lte=clock.database_now(),
        sequence__paused=False,
        sequence__agent__paused=False,
        sequence__workspace__stopped=False,
    ).order_by("due_at")


@transaction.atomic
def advance(enrolment: Enrolment) -> None:
    """Do whatever is next for this contact, if anything. Safe to call from any number of workers."""
    enrolment = enrolments.lock(enrolment)
    if suppressed().filter(pk=enrolment.pk).exists():
        enrolments.stop(enrolment, "This address is on the suppression list.", actor=CLOCK)
        return
    if enrolment.step and due().filter(pk=enrolment.pk).exists():
        try:
            (_park if enrolment.step.by_hand else _propose)(enrolment, enrolment.step)
        except Invalid as error:
            enrolments.move(
                enrolment, Standing.PAUSED, f"The step could not be started. {error}", actor=CLOCK
            )
    action = enrolment.action
    if enrolment.standing == Standing.PROPOSED and action and action.status not in enrolments.IN_FLIGHT:
        _follow(enrolment, action)


def _park(enrolment: Enrolment, step: Step) -> None:
    title, notes = placeholders.fill([step.subject, step.text], enrolment.contact)
    todos.create_task(enrolment.sequence.workspace, title, notes, enrolment=enrolment, actor=CLOCK)
    enrolments.move(enrolment, Standing.PARKED, actor=CLOCK)


def _propose(enrolment: Enrolment, step: Step) -> None:
    sequence = enrolment.sequence
    book, agent = rulebook.current(sequence.workspace_id), sequence.agent
    arguments = steps.arguments_for(step, enrolment.contact, book)
    run = f"{sequence.name} #{enrolment.pk}"  # Run names reach the ledger, so they never name the contact.
    if not Run.objects.filter(pk=Run.id_for(agent.pk, run)).exists():
        runs.start_run(agent, run, "sequence", actor=CLOCK)
    proposal = Proposal(
        step.act,
        arguments,
        run=run,
        reason=f"Step {step.number} of the sequence “{sequence}”.",
        origin="sequence",
        idempotency_key=f"enrolment:{enrolment.pk}:{enrolment.proposals}",
    )
    enrolment.action = propose(proposal, actor=agent, book=book).action
    enrolment.proposals += 1
    enrolments.move(enrolment, Standing.PROPOSED, actor=CLOCK)


def _follow(enrolment: Enrolment, action: Action) -> None:
    if action.status in enrolments.DONE:
        enrolments.go_on(enrolment, actor=CLOCK)
    elif action.status == Status.REFUSED and action.rules == ["budget"]:
        enrolment.due_at = budgets.start_of_day() + timedelta(days=1)
        enrolments.move(
            enrolment, Standing.SCHEDULED, f"Put off for a day. {action.explanation}", actor=CLOCK
        )
    else:
        note = WHY_PAUSED.get(Status(action.status), f"The step was {action.status}. {action.explanation}")
        enrolments.move(enrolment, Standing.PAUSED, note, actor=CLOCK)
