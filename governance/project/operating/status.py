"""The status page."""

from django.http import HttpResponse
from django.shortcuts import render

from governance.policy import Role
from governance.project.operating import keys, vitals
from governance.web.access import Visit, page

MOST_LISTED = 20


@page(read=Role.MANAGER)
def status(request: Visit) -> HttpResponse:
    workspace = request.workspace
    unknown = workspace.actions.filter(status="unknown")
    lists = {"stuck": vitals.stuck(workspace.pk), "unknown": unknown}
    context = {
        "broker": vitals.broker_answers(),
        "worker": vitals.pulse("worker"),
        "scheduler": vitals.pulse("scheduler"),
        "stale_keys": keys.missing(),
        "vitals": vitals.of_workspace(workspace.pk),
        **{
            name: found.select_related("agent").order_by("updated_at")[:MOST_LISTED]
            for name, found in lists.items()
        },
    }
    return render(request, "operating/status.html", context)
