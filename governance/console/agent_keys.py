"""An agent's keys. A new one appears in the reply that made it, and is kept nowhere."""

from datetime import timedelta

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from governance.accounts import keys, workspaces
from governance.accounts.models import Agent
from governance.console import first_run, loosening
from governance.ledger.actors import Actor
from governance.policy import Role
from governance.register import rulebook
from governance.runtime.errors import Conflict, Invalid
from governance.web.access import Visit, page
from governance.web.stepup import confirm_first

OVERLAPS = {"24": "for a day", "168": "for a week", "1": "for an hour", "0": "no longer"}
"""Hours for which the old keys go on working."""


@transaction.atomic
def rotate(agent: Agent, overlap: timedelta, *, seen: str, actor: Actor) -> str:
    """A new key, with the others ending after `overlap`. `seen` is the newest key that the person knew of."""
    workspaces.lock(agent.workspace)
    if seen != first_run.newest_key(agent):
        raise Conflict(
            f"A key was already made for {agent.name}, and it cannot be shown again. Nothing was changed."
            " If you did not copy it, make another on the agent's page."
        )
    for key in keys.live_keys(agent):
        keys.revoke_key(key, after=overlap, actor=actor)
    return keys.issue_key(agent, actor=actor)


@page(write=Role.ADMIN)
def issue(request: Visit, name: str) -> HttpResponse:
    agent = request.workspace.agents.get(name=name)
    hours = request.POST.get("overlap", "0")
    if hours not in OVERLAPS:
        raise Invalid("Choose how long the old key goes on working.")
    if not loosening.setting_up(request.member) and (
        prompt := confirm_first(request, f"You are about to make a key for {name}.")
    ):
        return prompt
    secret = rotate(
        agent, timedelta(hours=int(hours)), seen=request.POST.get("seen", ""), actor=request.member.actor
    )
    context = {
        "agent": agent,
        "secret": secret,
        "keys": list(keys.live_keys(agent).order_by("-pk")),
        "trial": first_run.trial(rulebook.current(request.workspace.pk), agent, secret),
    }
    return render(request, "console/new_key.html", context)


@page(write=Role.ADMIN)
def revoke(request: Visit, name: str, key: int) -> HttpResponse:
    found = request.workspace.agents.get(name=name).keys.get(pk=key)
    keys.revoke_key(found, actor=request.member.actor)
    messages.success(request, f"The key ending in {found.hint} no longer works.")
    return redirect("console:agent", request.workspace.slug, name)


@page(read=Role.MANAGER)
def arrival(request: Visit, name: str, key: int) -> HttpResponse:
    """The agent's first action since a key was made. Until there is one, the page's poll changes nothing."""
    agent = request.workspace.agents.get(name=name)
    since = agent.keys.get(pk=key).created_at
    action = agent.actions.filter(created_at__gte=since).order_by("created_at").first()
    return (
        render(request, "console/_arrival.html", {"action": action}) if action else HttpResponse(status=204)
    )
