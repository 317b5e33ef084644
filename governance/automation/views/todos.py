"""Tasks, which anyone who works the inbox may close."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from governance.automation import todos
from governance.automation.views.pages import paged, show
from governance.policy import Role
from governance.web.access import Visit, page


@page(read=Role.REP)
def index(request: Visit) -> HttpResponse:
    closed = "closed" in request.GET
    tasks = request.workspace.tasks.filter(closed_at__isnull=not closed).select_related("enrolment__sequence")
    return show(request, "tasks", tasks=paged(request, tasks, "-id" if closed else "id"), closed=closed)


@page(write=Role.REP)
def close(request: Visit, task_id: int) -> HttpResponse:
    task = request.workspace.tasks.get(pk=task_id)
    todos.close_task(task, actor=request.member.actor)
    messages.success(request, "Done. The contact's sequence goes on." if task.enrolment_id else "Done.")
    return redirect("automation:tasks", request.workspace.slug)
