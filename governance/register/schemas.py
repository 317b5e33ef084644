"""Checking arguments against an act's JSON Schema."""

from itertools import islice
from typing import Any

import jsonschema_rs

from governance.runtime.strict_json import LARGEST_NUMBER, dotted

MOST_ERRORS = 20
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "maxLength", "maxItems"}


class BadSchema(ValueError):
    pass


def compile_schema(schema: dict[str, Any]) -> Any:
    """A `$ref` to anywhere outside the schema is an error, never a fetch."""
    try:
        return jsonschema_rs.validator_for(schema, offline=True)
    except ValueError as error:
        raise BadSchema(str(getattr(error, "message", error)).splitlines()[0]) from None


def with_storable_bounds(value: Any, key: str = "") -> Any:
    """Generated schemas bound a 64-bit integer far past what an argument can hold, or a digest can cover."""
    if isinstance(value, dict):
        return {name: with_storable_bounds(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_storable_bounds(item) for item in value]
    if key in BOUNDS and isinstance(value, int | float) and abs(value) > LARGEST_NUMBER:
        return LARGEST_NUMBER if value > 0 else -LARGEST_NUMBER
    return value


def problems(validator: Any, arguments: dict[str, Any]) -> dict[str, str]:
    """What is wrong, by dotted path. The empty path is the arguments as a whole."""
    found: dict[str, str] = {}
    if validator.is_valid(arguments):
        return found
    for error in islice(validator.iter_errors(arguments), MOST_ERRORS):
        path, message = tuple(error.instance_path), error.message
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
            path, message = (*path, error.kind.property), "is required"
        found.setdefault(
            dotted(path), message if len(message) < 240 else f"{message[:80]} … {message[-150:]}"
        )
    return found


def sample(field: Any) -> Any:
    """A guess at a value that the field accepts, for a snippet."""
    if not isinstance(field, dict):
        return "sample"
    by_type = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}
    return (field.get("enum") or [by_type.get(str(field.get("type")), "sample")])[0]
