"""One sentence that says what an action does."""

import re
from collections.abc import Mapping
from typing import Any

from governance.register.act_spec import ActSpec

LONGEST_VALUE = 80
VALUES_SHOWN = 3
ACRONYMS = {"id": "ID", "ids": "IDs", "url": "URL", "sha": "SHA", "api": "API", "dob": "date of birth"}


def humanise(name: str) -> str:
    """`payment_method_id` and `paymentMethodId` both become "Payment method ID"."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).replace("_", " ").replace("-", " ").lower().split()
    text = " ".join(ACRONYMS.get(word, word) for word in words)
    return text[:1].upper() + text[1:] or name


def title(act: str, spec: ActSpec | None) -> str:
    return (spec and spec.title) or humanise(act.split(".", 1)[-1].replace(".", " "))


def summarise(act: str, spec: ActSpec | None, arguments: Mapping[str, Any]) -> str:
    if spec and spec.summary:
        return re.sub(r"\{([\w.-]+)\}", lambda match: _short(_lookup(arguments, match[1])), spec.summary)
    # Required fields say most, then the rest in the order that the schema gives.
    order = [*(spec.arguments_schema.get("required", []) if spec else []), *(spec.properties if spec else [])]
    names = [name for name in dict.fromkeys([*order, *arguments]) if _telling(arguments.get(name))]
    details = ", ".join(
        f"{_in_sentence(humanise(name))} {_short(arguments[name])}" for name in names[:VALUES_SHOWN]
    )
    return f"{title(act, spec)}: {details}" if details else title(act, spec)


def _in_sentence(label: str) -> str:
    return _short(label if label[1:2].isupper() else label[:1].lower() + label[1:])


def _lookup(value: Any, path: str) -> Any:
    for step in path.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _telling(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, str | int | float) for item in value)
    return isinstance(value, str | int | float) and not isinstance(value, bool) and value != ""


def _short(value: Any) -> str:
    if isinstance(value, list):
        more = f" and {len(value) - VALUES_SHOWN} more" if len(value) > VALUES_SHOWN else ""
        return ", ".join(_short(item) for item in value[:VALUES_SHOWN]) + more
    if isinstance(value, dict):
        return f"({len(value)} {'field' if len(value) == 1 else 'fields'})"
    if value is None or isinstance(value, bool):
        return {None: "(none)", True: "yes", False: "no"}[value]
    text = " ".join(str(value)[: LONGEST_VALUE * 4].split())
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"
