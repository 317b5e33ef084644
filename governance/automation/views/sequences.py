"""Sequences, their steps, and where each contact stands."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import redirect

from governance.automation import enrolments, importing, sequences, steps
from governance.automation.forms import NamedForm, SheetForm, StepForm, reporting
from governance.automation.models import Channel, Standing, Step
from governance.automation.views.pages import paged, show
from governance.policy import Role
from governance.register import rulebook
from governance.runtime.errors import Invalid
from governance.web.access import Visit, page

CHANGES: dict[str, Callable[..., None]] = {
    "pause": enrolments.pause,
    "resume": enrolments.resume,
    "skip": partial(enrolments.resume, skip=True),
    "stop": enrolments.stop,
    "remove": enrolments.remove,
}


@page(read=Role.REP)
def index(request: Visit) -> HttpResponse:
    def standing(*among: Standing) -> Count:
        return Count("enrolments", filter=Q(enrolments__standing__in=among))

    found = request.workspace.sequences.select_related("agent").annotate(
        moving=standing(Standing.SCHEDULED, Standing.PROPOSED, Standing.PARKED),
        held_up=standing(Standing.PAUSED),
        stopped=standing(Standing.STOPPED),
        finished=standing(Standing.FINISHED),
    )
    return show(request, "sequences", sequences=paged(request, found, "name"))


@page(read=Role.ADMIN, write=Role.ADMIN)
def new(request: Visit) -> HttpResponse:
    form = NamedForm(rulebook.current(request.workspace.pk), request.POST or None)
    if form.is_valid():
        with reporting(form):
            return redirect(sequences.create_sequence(**form.cleaned_data, actor=request.member.actor))
    return show(request, "sequence_form", form=form)


@page(read=Role.REP)
def detail(request: Visit, sequence_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    counts = dict(sequence.enrolments.values_list("standing").annotate(Count("pk")))
    contacts = sequence.enrolments.select_related("step", "action")
    if wanted := request.GET.get("standing"):
        contacts = contacts.filter(standing=wanted)
    if words := request.GET.get("q", "").strip():
        contacts = contacts.filter(Q(address__icontains=words) | Q(details__name__icontains=words))
    return show(
        request,
        "sequence",
        sequence=sequence,
        steps=list(sequence.steps.all()),
        channels=Channel.choices,
        counts=counts,
        standings=[(value, label, counts.get(value, 0)) for value, label in Standing.choices],
        contacts=paged(request, contacts, "address"),
    )


@page(read=Role.ADMIN, write=Role.ADMIN)
def new_step(request: Visit, sequence_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    channel = request.GET.get("channel", Channel.EMAIL)
    if channel not in Channel.values:
        raise Http404
    return _step_form(request, Step(sequence=sequence, channel=channel))


@page(read=Role.ADMIN, write=Role.ADMIN)
def edit_step(request: Visit, sequence_id: int, step_id: int) -> HttpResponse:
    return _step_form(request, request.workspace.sequences.get(pk=sequence_id).steps.get(pk=step_id))


@page(write=Role.ADMIN)
def remove_step(request: Visit, sequence_id: int, step_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    sequences.remove_step(sequence.steps.get(pk=step_id), actor=request.member.actor)
    return redirect(sequence)


@page(write=Role.MANAGER)
def set_paused(request: Visit, sequence_id: int, paused: bool) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    sequences.set_paused(sequence, paused, actor=request.member.actor)
    return redirect(sequence)


@page(write=Role.ADMIN)
def remove(request: Visit, sequence_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    sequences.remove_sequence(sequence, actor=request.member.actor)
    messages.success(request, f"Removed “{sequence}”. Its runs are still under Runs.")
    return redirect("automation:sequences", request.workspace.slug)


@page(read=Role.MANAGER, write=Role.MANAGER)
def enrol(request: Visit, sequence_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    form, report = SheetForm(request.POST, request.FILES) if request.method == "POST" else SheetForm(), None
    if form.is_valid():
        with reporting(form):
            report = importing.enrol(sequence, form.content(), actor=request.member.actor)
    needed = sorted({"email"}.union(*map(steps.fields_used, sequence.steps.all())))
    optional = [name for name in steps.SAMPLE_CONTACT if name not in needed]
    return show(
        request, "enrol", sequence=sequence, form=form, report=report, needed=needed, optional=optional
    )


@page(write=Role.MANAGER)
def change_contact(request: Visit, sequence_id: int, enrolment_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    enrolment = sequence.enrolments.get(pk=enrolment_id)
    if (change := CHANGES.get(request.POST.get("change", ""))) is None:
        raise Invalid.field("change", f"must be one of {', '.join(CHANGES)}")
    change(enrolment, actor=request.member.actor)
    return redirect(f"{sequence.get_absolute_url()}?{request.GET.urlencode()}".removesuffix("?"))


@page(write=Role.MANAGER)
def resume_contacts(request: Visit, sequence_id: int) -> HttpResponse:
    sequence = request.workspace.sequences.get(pk=sequence_id)
    count = enrolments.resume_all(sequence, actor=request.member.actor)
    messages.info(request, f"Resumed {count:,}. Contacts whose step was rejected are resumed one at a time.")
    return redirect(sequence)


def _step_form(request: Visit, step: Step) -> HttpResponse:
    channel, book = Channel(step.channel), rulebook.current(request.workspace.pk)
    initial = {
        "days": step.delay.days,
        "hours": step.delay.seconds // 3600,
        "act": step.act,
        "subject": step.subject,
        "text": step.text,
        "arguments": step.arguments_json if step.arguments else "",
    }
    form = StepForm(book, step.sequence, channel, request.POST or None, initial=initial)
    if form.is_valid():
        with reporting(form):
            for name, value in form.values().items():
                setattr(step, name, value)
            sequences.save_step(step, actor=request.member.actor)
            return redirect(step.sequence)
    stuck = not step.by_hand and not steps.acts_for(channel, book, step.sequence.agent_id)
    return show(
        request,
        "step_form",
        form=form,
        step=step,
        sequence=step.sequence,
        lacking=steps.NEEDS[channel] if stuck else "",
        placeholders=[f"{{{{ {name} }}}}" for name in steps.SAMPLE_CONTACT],
    )
