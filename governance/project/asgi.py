"""The web server's entry point. Whatever waits is async; pages are ordinary Django, on threads of their own."""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "governance.project.settings")
pages: Any = WSGIMiddleware(get_wsgi_application(), workers=8)  # type: ignore[arg-type]

import governance.project.urls  # noqa: E402, F401  Loaded now, so that the first request does not pay for it.
from governance.api import front  # noqa: E402
from governance.gateway import claude_hook, mcp_front  # noqa: E402
from governance.gateway.exchanges import Exchange  # noqa: E402

GATEWAYS = {"/mcp": mcp_front.application, "/hooks/claude": claude_hook.application}


async def application(scope: Any, receive: front.Receive, send: front.Send) -> None:
    async def as_coroutine() -> Any:
        return await receive()

    path = scope["path"] if scope["type"] == "http" else ""
    if path.startswith("/api/v1/"):
        await front.application(scope, receive, send)
    elif gateway := GATEWAYS.get(path.rstrip("/")):
        await gateway(Exchange(scope, await front.read_body(receive), receive, send))
    else:
        await pages(scope, as_coroutine, send)
