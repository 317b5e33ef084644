"""The ladder's switches, its judge and its outside graders."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from governance.accounts import agents, keys
from governance.policy import Role
from governance.register import rulebook
from governance.runtime.errors import Invalid
from governance.web.access import Visit, page
from governance.web.forms import show_error
from governance.web.sealed import seal_secret, typed_secret
from governance.web.stepup import confirm_first
from ladder import effects, forms, graders, switches
from ladder.models import Judge

STOPS_SHOWN = 100


@page(read=Role.MANAGER, write=Role.ADMIN)
def settings(request: Visit) -> HttpResponse:
    if request.method != "POST":
        return _show(request)
    form = forms.SwitchesForm(request.POST)
    if not form.is_valid():
        return _show(request, switches=form)
    workspace = request.workspace
    changes, use_completed = form.wanted(workspace), form.cleaned_data["use_completed"]
    try:
        switches.check(rulebook.current(workspace.pk), changes, use_completed=use_completed)
        if changes["ladder_enforce"] and not workspace.ladder_enforce and "seen" not in request.POST:
            return _what_would_wait(request, form, changes)
        loosens = use_completed or switches.loosens(workspace, changes)
        if loosens and (prompt := confirm_first(request, "You are about to loosen the ladder.")):
            return prompt
        switches.switch(workspace, changes, use_completed=use_completed, actor=request.member.actor)
    except Invalid as error:
        show_error(form, error)
        return _show(request, switches=form)
    return _done(request, "The ladder's settings are saved.")


@page(write=Role.ADMIN)
def judge(request: Visit) -> HttpResponse:
    if "remove" in request.POST:
        graders.remove_judge(request.workspace, actor=request.member.actor)
        return _done(request, "The judge is removed, and its key with it.")
    seal_secret(request)
    form = forms.JudgeForm(request.POST)
    if not form.is_valid():
        return _show(request, judge_form=form)
    if prompt := confirm_first(request, "The judge reads agents' work, and its grades earn them autonomy."):
        return prompt
    given = form.cleaned_data
    try:
        graders.save_judge(
            request.workspace, given["url"], given["model"], typed_secret(request), actor=request.member.actor
        )
    except Invalid as error:
        show_error(form, error)
        return _show(request, judge_form=form)
    return _done(request, "The judge is saved. It starts on any recent work that has no grade.")


@page(write=Role.ADMIN)
def grader(request: Visit) -> HttpResponse:
    """Give a grader a key, adding the grader if it is new, or end its keys."""
    form, actor = forms.GraderForm(request.POST), request.member.actor
    if not form.is_valid():
        return _show(request, grader_form=form)
    name = form.cleaned_data["name"]
    if "revoke" in request.POST:
        for key in keys.live_keys(request.workspace.graders.get(name=name)):
            keys.revoke_key(key, actor=actor)
        return _done(request, f"{name} can no longer grade.")
    if prompt := confirm_first(
        request, "A grader's key reads agents' work, and its grades earn them autonomy."
    ):
        return prompt
    with transaction.atomic():
        secret = keys.issue_key(agents.add_grader(request.workspace, name, actor=actor), actor=actor)
    return _show(request, issued={"name": name, "secret": secret})


def _what_would_wait(request: Visit, form: forms.SwitchesForm, changes: switches.Changes) -> HttpResponse:
    workspace = type(request.workspace).objects.get(pk=request.workspace.pk)
    vars(workspace).update(changes)  # A private copy, never saved.
    stops, cut_short = effects.of_enforcing(rulebook.Rulebook(workspace))
    context = {"form": form, "stops": stops[:STOPS_SHOWN], "more": cut_short or len(stops) > STOPS_SHOWN}
    return render(request, "ladder/enforce.html", context)


def _done(request: Visit, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect(f"/w/{request.workspace.slug}/ladder/settings/")


def _show(request: Visit, **instead: object) -> HttpResponse:
    workspace, book = request.workspace, rulebook.current(request.workspace.pk)
    chosen = Judge.objects.filter(workspace=workspace).first()
    form = instead.get("switches") or forms.SwitchesForm.showing(workspace)
    assert isinstance(form, forms.SwitchesForm)
    if graders.any_grader(book) or not switches.climbing(book, "judge"):
        del form.fields["use_completed"]
    context = {
        "judge": chosen,
        "judge_form": forms.JudgeForm(initial={"url": chosen.url, "model": chosen.model} if chosen else {}),
        "grader_form": forms.GraderForm(),
        "graders": [(one, list(keys.live_keys(one))) for one in book.graders.values()],
    }
    status = 422 if instead and "issued" not in instead else 200
    return render(request, "ladder/settings.html", context | instead | {"switches": form}, status=status)
