"""Suggesting acts from a catalogue of tools. A tool's own hints are untrusted: a person reviews the result."""

import re
from dataclasses import dataclass
from typing import Any

import yaml
from pydantic import ValidationError

from governance.register import schemas
from governance.register.act_spec import MOST_ACTS, ActSpec, selects_operation
from governance.register.documents import Document, Location, explain
from governance.register.summaries import humanise
from governance.runtime import strict_json
from governance.runtime.errors import Invalid

PROSE = {
    "body",
    "text",
    "message",
    "content",
    "title",
    "subject",
    "description",
    "comment",
    "summary",
    "note",
}
PROSE |= {"notes", "reason", "thought", "instructions", "caption"}
ADDRESSES = {"to", "cc", "bcc", "email", "emails", "recipient", "recipients", "attendees"}
READ_ONLY: dict[str, Any] = {"kind": "read", "risk": "low", "reversible": True, "external": False}
CAUTIOUS: dict[str, Any] = {"kind": "mutate", "risk": "high", "reversible": False, "external": True}
"""Held at every level, and never refused."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    title: str = ""
    read_only: bool = False

    @classmethod
    def from_json(cls, item: dict[str, Any]) -> "Tool":
        """From an MCP tool, or an OpenAI function with or without its wrapper."""
        item = item["function"] if isinstance(item.get("function"), dict) else item
        hints = item["annotations"] if isinstance(item.get("annotations"), dict) else {}
        return cls(
            name=item.get("name") or "",
            description=item.get("description") or "",
            schema=item.get("inputSchema") or item.get("parameters") or item.get("input_schema") or {},
            title=item.get("title") or hints.get("title") or "",
            read_only=hints.get("readOnlyHint") is True,
        )


@dataclass(frozen=True)
class Suggestion:
    name: str
    spec: ActSpec
    likely_recipients: list[str]


def suggest(tool: Tool, toolkit: str) -> Suggestion:
    safe_name = re.sub(r"[^\w.:-]", "_", tool.name, flags=re.ASCII)
    spec = ActSpec.model_validate(
        (READ_ONLY if tool.read_only else CAUTIOUS)
        | {
            "title": tool.title or humanise(tool.name),
            "description": tool.description,
            "tool": tool.name if safe_name != tool.name else "",
            "schema": tool.schema,
        }
    )
    fields = {name: schema for name, schema in spec.properties.items() if isinstance(schema, dict)}
    editable = [] if tool.read_only else [name for name, schema in fields.items() if _is_prose(name, schema)]
    recipients = [
        name
        for name, schema in fields.items()
        if _last_word(name) in ADDRESSES or schema.get("format") == "email"
    ]
    return Suggestion(
        f"{toolkit}.{safe_name}"[:100],
        spec.model_copy(update={"editable": editable}),
        [] if tool.read_only else recipients,
    )


def suggestions(document: Document, toolkit: str) -> list[Suggestion]:
    if not re.fullmatch(r"\w[\w-]{0,39}", toolkit, re.ASCII):
        raise Invalid.field("toolkit", "must be up to 40 letters, digits, dashes or underscores")
    listed, at = schemas.with_storable_bounds(document.content), ()
    strict_json.check(listed)
    for wrapper in ("result", "tools", "functions"):
        if isinstance(listed, dict) and wrapper in listed:
            listed, at = listed[wrapper], (*at, wrapper)  # type: ignore[assignment]
    if not isinstance(listed, list) or not listed:
        raise Invalid("Found no tools. Give an MCP tools/list result, or a list of OpenAI functions.")
    if len(listed) > MOST_ACTS:
        raise Invalid(f"{len(listed):,} tools is past the limit of {MOST_ACTS:,} acts.")

    found: dict[str, Suggestion] = {}
    problems: list[tuple[Location, str]] = []
    for index, item in enumerate(listed):
        tool = Tool.from_json(item) if isinstance(item, dict) else None
        if not (tool and tool.name and isinstance(tool.name, str)):
            problems.append(((*at, index), "a tool needs a name"))
            continue
        try:
            suggestion = suggest(tool, toolkit)
        except ValidationError as error:
            problems += [((*at, index, *place), message) for place, message in explain(error)]
            continue
        if found.setdefault(suggestion.name, suggestion) is not suggestion:
            problems.append(((*at, index), f"`{tool.name}` is listed twice"))
    if problems:
        raise document.error(problems)
    return list(found.values())


def as_workspace_file(found: list[Suggestion]) -> str:
    parts = [
        "# Suggested acts, for a person to review. A tool's claim to be read-only is its own word.\n"
        "# Every other tool is marked high risk, irreversible and external: held at every level.\nacts:\n"
    ]
    for suggestion in found:
        head, *rest = as_yaml({suggestion.name: suggestion.spec.written()}).split("\n")[:-1]
        if suggestion.likely_recipients:
            fields = ", ".join(re.sub(r"[^\w.-]", "?", name) for name in suggestion.likely_recipients)
            rest.insert(0, f"  # If these hold the people that it reaches, add:  recipients: [{fields}]")
        parts += [f"  {line}\n" if line else "\n" for line in (head, *rest)]
    return "".join(parts)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Text such as 1e5 must be quoted, since a workspace file reads it as a number.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^-?[0-9.]+[eE][-+]?[0-9]+$"), list("-0123456789")
)


def as_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _last_word(name: str) -> str:
    return humanise(name).lower().rpartition(" ")[2]


def _is_prose(name: str, schema: dict[str, Any]) -> bool:
    choices = [schema, *(item for item in schema.get("anyOf", []) if isinstance(item, dict))]
    text = any("string" in str(choice.get("type")) for choice in choices)
    fixed = any(key in choice for choice in choices for key in ("enum", "const", "format"))
    return text and not fixed and _last_word(name) in PROSE and not selects_operation(name, schema)
