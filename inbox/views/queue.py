"""The list of what waits."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from governance.actions import moves
from governance.actions.statuses import Status
from governance.policy import Role
from governance.web.access import Visit, page


def beside_the_list(request: Visit, card: dict[str, Any], status: int = 200) -> HttpResponse:
    """The inbox, with a card open. `card` is the context of `inbox/_card.html`, and holds its `action`."""
    rows = moves.whole().filter(workspace=request.workspace, status=Status.HELD).order_by("expires_at")[:50]
    return render(request, "inbox/queue.html", {"rows": rows, **card}, status=status)


@page(read=Role.REP)
def queue(request: Visit) -> HttpResponse:
    return beside_the_list(request, {})


urlpatterns = [path("", queue, name="queue")]
