"""An application's operations, and how each is accounted for."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self
from urllib.parse import unquote

from pydantic import model_validator

from governance.register.documents import Document
from governance.register.vocabulary import Name, Spec, problem
from governance.runtime.errors import Invalid

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


class OperationSpec(Spec):
    act: Name | None = None
    excluded: str = ""
    """Why it needs no act."""
    debt: str = ""
    """What is still to be done, by the date `until`."""
    until: date | None = None

    @model_validator(mode="after")
    def _one_account(self) -> Self:
        if sum(map(bool, (self.act, self.excluded.strip(), self.debt.strip()))) != 1:
            raise problem("needs exactly one of `act: NAME`, `excluded: REASON` and `debt: REASON`")
        if bool(self.debt) != bool(self.until):
            raise problem("`debt` and its date, `until`, go together")
        return self


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    id: str = ""

    def __str__(self) -> str:
        return f"{self.method.upper()} {self.path}"


def spelled(key: str) -> str:
    """A mapping's key as an operation prints it: `post  /orders` is `POST /orders`."""
    method, *path = key.split(maxsplit=1) or [""]
    return str(Operation(method, path[0].strip())) if path and method.lower() in METHODS else key.strip()


def from_openapi(document: Document) -> list[Operation]:
    """Every operation of an OpenAPI 3 or Swagger 2 file."""
    description = document.content
    paths = description.get("paths") if isinstance(description, dict) else None
    if not isinstance(paths, dict):
        raise Invalid("Not an OpenAPI file: it has no `paths`.")
    found = []
    for path, item in paths.items():
        if str(path).startswith("x-"):
            continue
        for method, operation in _followed(document, path, item).items():
            if str(method).lower() in METHODS:
                name = operation.get("operationId", "") if isinstance(operation, dict) else ""
                found.append(Operation(method, path, str(name)))
    return found


def _followed(document: Document, path: str, item: Any) -> dict[str, Any]:
    """A path's operations. Passing over a `$ref` would pass its operations unseen."""
    if not isinstance(item or {}, dict):
        raise document.error([(("paths", path), "must be a mapping of methods to operations")])
    if not item or "$ref" not in item:
        return item or {}
    origin, *steps = str(item["$ref"]).split("/")
    target = document.content if origin == "#" else None
    for step in steps:
        key = unquote(step).replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    if not isinstance(target, dict) or "$ref" in target:
        advice = "must point straight at a path item in this file; bundle the description first"
        raise document.error([(("paths", path, "$ref"), advice)])
    return {**target, **item}
