"""One action's card, and the decisions made on it."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from governance.actions import moves
from governance.policy import Assurance, Role
from governance.web.access import Visit, page
from inbox import decisions
from inbox.views.queue import beside_the_list


@page(read=Role.REP)
def card(request: Visit, action_id: UUID) -> HttpResponse:
    return beside_the_list(request, {"action": moves.whole().get(workspace=request.workspace, pk=action_id)})


@page(write=Role.REP)
def approve(request: Visit, action_id: UUID) -> HttpResponse:
    action = request.workspace.actions.get(pk=action_id)
    decisions.approve(
        action, revision=int(request.POST["revision"]), assurance=Assurance.SESSION, actor=request.member
    )
    return redirect(action)


@page(write=Role.REP)
def reject(request: Visit, action_id: UUID) -> HttpResponse:
    action = request.workspace.actions.get(pk=action_id)
    decisions.reject(action, request.POST.get("feedback", ""), actor=request.member)
    return redirect(action)


urlpatterns = [
    path("<uuid:action_id>/", card, name="card"),
    path("<uuid:action_id>/approve/", approve, name="approve"),
    path("<uuid:action_id>/reject/", reject, name="reject"),
]
