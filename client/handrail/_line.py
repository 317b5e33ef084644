"""Requests to Handrail, with retries. Every request that the client makes is safe to send twice.

The logic above this module is written once, as coroutines. A `BlockingLine` never suspends them, so `finish` can run
them to the end with no event loop.
"""

import asyncio
import json
import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, TypeVar

import httpx

from handrail._actions import Action, parse
from handrail._errors import BadRequest, Unavailable

T = TypeVar("T")

LARGEST_REQUEST = 1024 * 1024
LONGEST_REPLY = 15.0
"""Seconds that one attempt may take, beyond any wait that it asked for."""
LONGEST_PAUSE = 5.0

_tls = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Settings:
    url: str | None
    key: str | None = field(repr=False)
    retry_for: float


@dataclass(frozen=True)
class Reply:
    action: Action
    objection: BadRequest | None = None
    """Set when Handrail said no, and described the action that stands in the way."""


class Line(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    def address(self) -> tuple[str, str]:
        """Read at each request, so that a module with guarded functions imports without the environment."""
        url = (self.settings.url or os.environ.get("HANDRAIL_URL", "")).strip().rstrip("/")
        key = (self.settings.key or os.environ.get("HANDRAIL_KEY", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise BadRequest("Set HANDRAIL_URL to Handrail's address, starting with http:// or https://.")
        if not (key and key.isascii() and key.isprintable()):
            raise BadRequest("Set HANDRAIL_KEY to the agent's key, which is one line of ASCII.")
        return url, key

    async def ask(
        self, path: str, body: dict[str, Any] | None = None, *, idempotency_key: str = "", wait: float = 0
    ) -> Reply:
        """POST the body, or GET if there is none."""
        request = self._request(path, body, idempotency_key, wait)
        give_up, backoff = time.monotonic() + wait + self.settings.retry_for, 0.1
        while True:
            pause = backoff * random.uniform(1, 1.5)
            try:
                response = await self.send(request)
            except httpx.RequestError as error:
                cause = str(error) or type(error).__name__
            else:
                if response.status_code < 500 and response.status_code != 429:
                    return _read(response)
                cause = _detail(response)
                with suppress(KeyError, ValueError):
                    pause = max(pause, int(response.headers["Retry-After"]))
            if time.monotonic() + pause > give_up:
                raise Unavailable(f"Handrail at {request.url.netloc.decode()} is unavailable: {cause}")
            await self.sleep(pause)
            backoff = min(backoff * 2, LONGEST_PAUSE)

    def _request(
        self, path: str, body: dict[str, Any] | None, idempotency_key: str, wait: float
    ) -> httpx.Request:
        url, key = self.address()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        if idempotency_key:
            headers["Idempotency-Key"] = idempotency_key
        try:
            return httpx.Request(
                "GET" if body is None else "POST",
                f"{url}/api/v1{path}",
                params={"wait": f"{wait:.3f}"} if wait else None,
                headers=headers,
                content=None if body is None else _encode(body),
                extensions={"timeout": httpx.Timeout(LONGEST_REPLY, read=LONGEST_REPLY + wait).as_dict()},
            )
        except httpx.InvalidURL as error:
            raise BadRequest(f"HANDRAIL_URL is not a valid address: {error}") from None


class BlockingLine(Line):
    @cached_property
    def _http(self) -> httpx.Client:
        # No limit: each waiting call holds a connection, and must not starve the reports of others.
        return httpx.Client(verify=_tls(), limits=httpx.Limits(max_connections=None))

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self._http.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        if http := vars(self).pop("_http", None):
            http.close()


class AsyncLine(Line):
    async def send(self, request: httpx.Request) -> httpx.Response:
        # A pooled connection belongs to one event loop, and a gate made at import outlives many.
        async with httpx.AsyncClient(verify=_tls()) as http:
            return await http.send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def finish(steps: Coroutine[Any, Any, T]) -> T:
    try:
        steps.send(None)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    steps.close()
    raise RuntimeError("A blocking call tried to await.")


def _encode(body: dict[str, Any]) -> bytes:
    try:
        content = json.dumps(body, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BadRequest(f"Handrail takes only JSON values: {error}", 422) from None
    if len(content) > LARGEST_REQUEST:
        raise BadRequest("The request is larger than the limit of 1 MiB.", 413)
    return content


def _read(response: httpx.Response) -> Reply:
    objection = None if response.is_success else BadRequest(_detail(response), response.status_code)
    try:
        body = response.json()
        return Reply(parse(body["action"] if objection else body), objection)
    except (ValueError, KeyError, TypeError):
        unreadable = Unavailable(f"{response.url.netloc.decode()} did not answer as Handrail does.")
        raise objection or unreadable from None


def _detail(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP {response.status_code} {response.reason_phrase}"
