"""Reviewing the tools of an upstream MCP server."""

import difflib
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django_htmx.http import HttpResponseClientRefresh

from governance.gateway import drift, reviews, tasks
from governance.gateway.models import Upstream, UpstreamTool
from governance.policy import Kind, Risk, Role
from governance.register import catalogues, rulebook
from governance.register.catalogues import Suggestion
from governance.register.models import Connection
from governance.register.rulebook import Registered, Rulebook
from governance.runtime.errors import Conflict, Invalid
from governance.web.access import Visit, page
from governance.web.stepup import confirm_first

KINDS = {Kind.READ: "Reads", Kind.MUTATE: "Changes", Kind.EMIT: "Sends", Kind.DESTROY: "Deletes"}


class Classification(forms.Form):
    kind = forms.ChoiceField(
        choices=[(kind.value, label) for kind, label in KINDS.items()], label="What it does"
    )
    risk = forms.ChoiceField(choices=[(risk.value, risk.value.capitalize()) for risk in Risk])
    reversible = forms.BooleanField(required=False, label="Can be undone")
    external = forms.BooleanField(required=False, label="Reaches outside")
    recipients = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, label="Fields that hold the people it reaches"
    )

    def __init__(self, data: Any, tool: UpstreamTool, suggestion: Suggestion) -> None:
        super().__init__(data, prefix=tool.digest, initial=suggestion.spec.written())
        self.fields["recipients"].choices = [(name, name) for name in suggestion.likely_recipients]  # type: ignore[attr-defined]


@dataclass
class Row:
    tool: UpstreamTool
    acts: list[Registered] = field(default_factory=list)
    suggestion: Suggestion | None = None
    form: Classification | None = None
    problem: str = ""

    @property
    def difference(self) -> list[tuple[str, str]]:
        """Lines of the two definitions, each marked `-`, `+` or with a space."""
        old, new = (catalogues.as_yaml(side).splitlines() for side in (self.tool.reviewed, self.tool.current))
        lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        return [(" ", "…") if line.startswith("@@") else (line[0], line[1:]) for line in lines][1:]


@page(read=Role.MANAGER, write=Role.ADMIN)
def review(request: Visit, name: str) -> HttpResponse:
    connection, error, status = _connection(request, name), "", 200
    ticked = request.POST.getlist("tool")
    rows = _rows(request, rulebook.current(request.workspace.pk), connection, ticked)
    if request.method == "POST":
        if ticked and (
            prompt := confirm_first(request, "Agents will be able to use the tools that you accept.")
        ):
            return prompt
        try:
            messages.success(request, _save(request, connection, rows, ticked))
            return redirect(request.path)
        except (Invalid, Conflict) as refusal:
            error, status = str(refusal), refusal.status
    context = {
        "connection": connection,
        "upstream": Upstream.objects.filter(connection=connection).first() or Upstream(),
        "changed": [row for row in rows if row.acts and row.tool.changed_at],
        "new": [row for row in rows if not row.acts and row.tool.offered],
        "registered": [row for row in rows if row.acts],
        "ticked": ticked,
        "error": error,
    }
    return render(request, "gateway/upstream.html", context, status=status)


@page(read=Role.MANAGER, write=Role.ADMIN)
def check(request: Visit, name: str) -> HttpResponse:
    """POST asks a worker to list the tools. The page polls with GET until one has."""
    connection = _connection(request, name)
    if request.method == "POST":
        tasks.ask_for_check(connection)
    elif request.htmx:
        answered = Upstream.objects.filter(connection=connection, asked=False).exists()
        return HttpResponseClientRefresh() if answered else HttpResponse(status=204)
    return redirect(request.path.removesuffix("check/"))


def _connection(request: Visit, name: str) -> Connection:
    if not name.isprintable():
        raise Http404
    return request.workspace.connections.get(kind="mcp", name=name)


def _rows(request: Visit, book: Rulebook, connection: Connection, ticked: list[str]) -> list[Row]:
    used = drift.acts_by_tool(book, connection)
    rows = [Row(tool, used.get(tool.name, [])) for tool in connection.tools.order_by("pk")]
    for row in (row for row in rows if not row.acts):
        try:
            row.suggestion = reviews.suggest(row.tool, connection)
        except Invalid as error:
            row.problem = f"It cannot be registered: {error}"
            continue
        if row.suggestion.name in book.acts:
            row.problem = f"{row.suggestion.name} is in the register already, but not on this connection."
        else:
            row.form = Classification(
                request.POST if row.tool.digest in ticked else None, row.tool, row.suggestion
            )
    return rows


def _save(request: Visit, connection: Connection, rows: list[Row], ticked: list[str]) -> str:
    if not ticked:
        raise Invalid("Tick at least one tool.")
    count = f"{len(ticked)} tool{pluralize(len(ticked))}"
    if request.POST.get("do") == "accept":
        reviews.accept_changes(connection, ticked, actor=request.member.actor)
        return f"Accepted the changes to {count}."
    bound = {row.tool.digest: row.form for row in rows if row.form and row.form.is_bound}
    if bound.keys() != set(ticked):
        raise Conflict(reviews.MOVED)
    if not all(form.is_valid() for form in bound.values()):
        raise Invalid("Say what each ticked tool does, and how risky it is.")
    chosen = {digest: form.cleaned_data for digest, form in bound.items()}
    reviews.register_tools(connection, chosen, actor=request.member.actor)
    return f"Registered {count}."
