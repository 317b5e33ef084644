"""Built-in acts. An app keeps its own in `builtin_acts`, each with exactly one handler."""

from collections.abc import Callable
from typing import Any

from governance.actions.models import Action
from governance.register import builtins

Handler = Callable[[Action], Any]
HANDLERS: dict[str, Handler] = {}


def builtin(name: str, **definition: Any) -> Callable[[Handler], Handler]:
    """Declare an act, and make the function its handler.

    The handler runs in the transaction that releases the action, so it happens exactly once and must make
    no network call. What it returns is the result; a `HandrailError` undoes its work and fails the action.
    """

    def register(handler: Handler) -> Handler:
        if handler in HANDLERS.values():
            raise ValueError(f"{handler.__name__} already serves another act")
        builtins.declare(name, definition)
        HANDLERS[name] = handler
        return handler

    return register
