"""The live acts as a typed Python module. People's text enters it only through `repr`, so it stays text."""

import re
from typing import Any

from governance.register import summaries
from governance.register.rulebook import Rulebook

PLAIN_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
HEAD = '''"""The acts in a Handrail register. Generated: download it again instead of editing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

Shape = TypeVar("Shape", bound=Mapping[str, object])


@dataclass(frozen=True)
class Act(Generic[Shape]):
    name: str
    title: str
    description: str
    kind: Literal["read", "mutate", "emit", "destroy", "govern"]
    risk: Literal["low", "medium", "high", "critical"]
    reversible: bool
    external: bool

    def proposal(self, arguments: Shape) -> dict[str, Any]:
        """The body of POST /api/v1/actions."""
        return {"act": self.name, "arguments": dict(arguments)}

'''


def source(book: Rulebook) -> str:
    module, constants = _Module(), []
    for name, act in book.acts.items():
        if not (act.live and act.spec):
            continue
        spec, words = act.spec, re.findall(r"[A-Za-z0-9]+", name)
        if not words or words[0][0].isdigit():
            words.insert(0, "act")
        constant = module.claim("_".join(words).upper())
        shape = module.record(spec.arguments_schema, f"{_camel(words)}Arguments")
        values = [name, summaries.title(name, spec), spec.description, spec.kind.value, spec.risk.value]
        module.add(
            f"{constant}: Act[{shape}] = Act(", [*map(repr, [*values, spec.reversible, spec.external])], ")"
        )
        constants.append(f"{name!r}: {constant}")
    module.add("ACTS: Mapping[str, Act[Any]] = {", constants, "}")
    return "\n".join(module.parts)


class _Module:
    def __init__(self) -> None:
        self.parts = [HEAD]
        self.taken = {"ACTS"}

    def add(self, opening: str, items: list[str], closing: str) -> None:
        self.parts.append("".join([opening, "\n", *(f"    {item},\n" for item in items), closing, "\n"]))

    def claim(self, name: str) -> str:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def record(self, schema: dict[str, Any], name: str) -> str:
        properties, required = schema.get("properties"), schema.get("required")
        if not (properties and isinstance(properties, dict)):
            return "dict[str, Any]"
        name, fields = self.claim(name), []
        for key, field in properties.items():
            kind = self.type_of(field, name + _camel(re.findall(r"[A-Za-z0-9]+", key)))
            needed = isinstance(required, list) and key in required
            fields.append(f"{key!r}: {kind if needed else f'NotRequired[{kind}]'}")
        self.add(f"{name} = TypedDict({name!r}, {{", fields, "})")
        return name

    def type_of(self, schema: Any, name: str) -> str:
        """What a type cannot say, such as a `$ref`, is `Any`; the gate still checks it."""
        if not isinstance(schema, dict):
            return "Any"
        choices = [schema["const"]] if "const" in schema else schema.get("enum")
        if choices and all(choice is None or isinstance(choice, str | int) for choice in choices):
            return f"Literal[{', '.join(map(repr, choices))}]"
        kind = schema.get("type")
        options = [schema | {"type": one} for one in kind] if isinstance(kind, list) else None
        if options := options or (None if kind else schema.get("anyOf") or schema.get("oneOf")):
            return " | ".join(dict.fromkeys(self.type_of(option, name) for option in options))
        if kind == "array":
            return f"list[{self.type_of(schema.get('items'), name)}]"
        return self.record(schema, name) if kind == "object" else PLAIN_TYPES.get(str(kind), "Any")


def _camel(words: list[str]) -> str:
    return "".join(word[0].upper() + word[1:] for word in words)
