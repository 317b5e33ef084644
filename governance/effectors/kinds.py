"""The effector for each kind of connection."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol, cast

from governance.effectors.attempts import Attempt, Call

KINDS = ("smtp", "slack", "webhook", "mcp")


class Effector(Protocol):
    def check(self, arguments: Mapping[str, Any]) -> None:
        """Raise `Unsendable` for arguments that could not be delivered as shown."""

    def perform(self, call: Call) -> Attempt:
        """Make one attempt."""


def effector(kind: str) -> Effector:
    """Imported on first use: the MCP SDK is large, and many installations never need it."""
    return cast(Effector, import_module(f"governance.effectors.{kind}"))
