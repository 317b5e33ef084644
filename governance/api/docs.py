"""The API reference, drawn on the server from the OpenAPI document, so that it needs no script and cannot drift."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe
from ninja import NinjaAPI

from governance.api.problems import Problem

Schema = dict[str, Any]
LIMITS = {"minimum": "At least {:,}.", "maximum": "At most {:,}.", "maxLength": "Up to {:,} characters."}


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    required: bool
    notes: str
    link: str


@require_safe
def reference(request: HttpRequest, api: NinjaAPI) -> HttpResponse:
    document = api.get_openapi_schema()
    named = document["components"]["schemas"] | {"Problem": Problem.model_json_schema()}
    routes = [
        _route(method, path, operation, named)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    ]
    replies: dict[str, list[Field]] = {}
    wanted = [*(route["reply"] for route in routes), "Problem"]
    for name in wanted:  # It grows as replies are found to hold other objects.
        if name and name not in replies:
            replies[name] = _fields(named[name], named)
            wanted += [field.link for field in replies[name]]
    context = {"description": document["info"]["description"], "routes": routes, "replies": replies}
    return render(request, "gateway/api_docs.html", context)


def _route(method: str, path: str, operation: Schema, named: Schema) -> dict[str, Any]:
    responses = {int(status): response for status, response in operation["responses"].items()}
    body = _content(operation.get("requestBody", {}))
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"].capitalize(),
        "description": _prose(operation.get("description", "")),
        "parameters": [
            _field(item["name"], item["schema"], item.get("required", False), named, f"In the {item['in']}.")
            for item in operation.get("parameters", [])
        ],
        "body": _fields(named.get(_name(body), body), named),
        "reply": _name(_content(responses[min(responses)])),
        "successes": [status for status in responses if status < 400],
        "failures": sorted(status for status in responses if status >= 400),
    }


def _prose(text: str) -> str:
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _content(message: Schema) -> Schema:
    return dict(message.get("content", {}).get("application/json", {}).get("schema", {}))


def _name(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _fields(schema: Schema, named: Schema) -> list[Field]:
    required = schema.get("required", [])
    return [
        _field(name, item, name in required, named) for name, item in schema.get("properties", {}).items()
    ]


def _field(name: str, schema: Schema, required: bool, named: Schema, where: str = "") -> Field:
    choices = schema.get("anyOf") or schema.get("allOf") or [schema]
    main = choices[0]
    target = _name(main.get("items", main))
    values = named.get(target, main).get("enum")
    link = "" if values else target
    kind = link or ("string" if values else main.get("format") or main.get("type", "any"))
    if main.get("type") == "array":
        kind = f"list of {link or main['items'].get('type', 'any')}"
    notes = [
        where,
        schema.get("description", ""),
        f"One of {', '.join(map(str, values))}." if values else "",
        *(wording.format(main[key]) for key, wording in LIMITS.items() if key in main),
    ]
    nullable = required and {"type": "null"} in choices
    return Field(
        name, f"{kind} or null" if nullable else kind, required, _prose(" ".join(filter(None, notes))), link
    )
