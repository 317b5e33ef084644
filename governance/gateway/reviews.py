"""A person's decisions about an upstream server's tools."""

from typing import Any

from django.db import transaction
from pydantic import ValidationError

from governance.accounts import workspaces
from governance.gateway import drift
from governance.gateway.models import UpstreamTool
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.register import acts, catalogues, rulebook
from governance.register.act_spec import ActSpec
from governance.register.catalogues import Suggestion
from governance.register.documents import explain
from governance.register.models import Connection
from governance.runtime import strict_json
from governance.runtime.errors import Conflict, Invalid

MOVED = "A tool changed again while you were looking, so nothing was saved. Review it as it is now."
FOLLOWED = {"description": "description", "schema": "inputSchema"}
"""The keys of an act that are copied from its tool."""


def suggest(tool: UpstreamTool, connection: Connection) -> Suggestion:
    """Raises `Invalid` for a tool that could not be an act."""
    strict_json.check(tool.current)
    try:
        return catalogues.suggest(catalogues.Tool.from_json(tool.current), connection.name)
    except ValidationError as error:
        raise Invalid(explain(error)[0][1]) from None


@transaction.atomic
def register_tools(connection: Connection, chosen: dict[str, dict[str, Any]], *, actor: Actor) -> None:
    """Make an act of each tool. `chosen` gives a person's classification, by the digest of what they saw."""
    workspace = connection.workspace
    for tool in _as_shown(connection, list(chosen)):
        suggestion = suggest(tool, connection)
        if workspace.acts.filter(name=suggestion.name).exists():
            raise Conflict(f"The register already has an act named {suggestion.name}.")
        written = (
            suggestion.spec.written()
            | chosen[tool.digest]
            | {"connection": connection.name, "tool": tool.name}
        )
        acts.save_act(workspace, suggestion.name, _spec(suggestion.name, written), actor=actor)
        _mark_reviewed(tool)


@transaction.atomic
def accept_changes(connection: Connection, digests: list[str], *, actor: Actor) -> None:
    """Take the new definitions as reviewed. An act follows its tool, except where a person wrote their own."""
    workspace = connection.workspace
    tools = _as_shown(connection, digests)
    used = drift.acts_by_tool(rulebook.current(workspace.pk), connection)
    for tool in (tool for tool in tools if tool.changed_at):
        strict_json.check(tool.current)
        for act in used.get(tool.name, []):
            assert act.spec is not None
            acts.save_act(workspace, act.name, _following(act.name, act.spec, tool), actor=actor)
            entries.record(
                workspace.pk,
                "tool.reviewed",
                actor=actor,
                act=act.name,
                connection=connection.name,
                tool=tool.digest,
            )
        _mark_reviewed(tool)

    book = rulebook.current(workspace.pk)
    waiting = UpstreamTool.objects.filter(connection__workspace=workspace, changed_at__isnull=False)
    still_held = {
        act.name
        for tool in waiting.select_related("connection")
        for act in drift.acts_by_tool(book, tool.connection).get(tool.name, [])
    }
    reviewed = {act.name for tool in tools for act in used.get(tool.name, [])}
    workspace.acts.filter(name__in=reviewed - still_held, unreviewed=True).update(unreviewed=False)


def _as_shown(connection: Connection, digests: list[str]) -> list[UpstreamTool]:
    drift.take_turn(connection)
    workspaces.lock(connection.workspace)
    tools = {tool.digest: tool for tool in connection.tools.all()}
    if not tools.keys() >= set(digests):
        raise Conflict(MOVED)
    return [tools[digest] for digest in dict.fromkeys(digests)]


def _mark_reviewed(tool: UpstreamTool) -> None:
    tool.reviewed_json, tool.changed_at = tool.current_json, None
    tool.save(update_fields=["reviewed_json", "changed_at"])


def _following(name: str, spec: ActSpec, tool: UpstreamTool) -> ActSpec:
    written = spec.written()
    for ours, theirs in FOLLOWED.items():
        if written.get(ours) and written[ours] == tool.reviewed.get(theirs):
            written[ours] = tool.current.get(theirs)
    if fields := (written.get("schema") or {}).get("properties"):
        written["editable"] = [field for field in spec.editable if field in fields]
    return _spec(name, written)


def _spec(name: str, written: dict[str, Any]) -> ActSpec:
    try:
        return ActSpec.model_validate(written)
    except ValidationError as error:
        place, problem = explain(error)[0]
        raise Invalid(f"{name}, {strict_json.dotted(tuple(place))}: {problem}") from None
