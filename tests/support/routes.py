"""Every way to change something in Handrail over HTTP, read from the code itself."""

import inspect
import re

from django.urls import URLResolver, get_resolver
from ninja.operation import PathView

from governance.register.operations import Operation

CHANGING = {"POST", "PUT", "PATCH", "DELETE"}


def changing_routes(patterns=None):
    from governance.project.asgi import GATEWAYS

    found = [Operation("POST", path) for path in GATEWAYS]
    return list(dict.fromkeys([*found, *_walk(patterns or get_resolver().url_patterns, "/")]))


def _walk(patterns, prefix):
    for pattern in patterns:
        path = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from _walk(pattern.url_patterns, path)
        else:
            yield from (Operation(method, path) for method in sorted(CHANGING & _methods(pattern.callback)))


def _methods(view):
    """A view that does not say which methods it takes counts as taking POST."""
    if hasattr(view, "roles"):
        return {method for method, role in view.roles.items() if role}
    while inspect.isfunction(view):
        enclosed = inspect.getclosurevars(view).nonlocals
        if isinstance(enclosed.get("self"), PathView):
            return {method for operation in enclosed["self"].operations for method in operation.methods}
        if "request_method_list" in enclosed:
            return set(enclosed["request_method_list"])
        view = getattr(view, "__wrapped__", None)
    return {"POST"}
