"""Outbound HTTP. Every request leaves through here: no redirects, no retries, no unlisted private hosts."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx

from governance.effectors import network
from governance.effectors.attempts import TIMEOUT_SECONDS, Attempt, Ending

LONGEST_REPLY = 1024 * 1024


class RequestFailed(Exception):
    """No reply came. `ending` says whether the request can have arrived."""

    def __init__(self, ending: Ending, cause: str) -> None:
        super().__init__(cause)
        self.ending = ending

    @property
    def attempt(self) -> Attempt:
        return Attempt.error(self.ending, str(self))


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def data(self) -> Any:
        """The body as JSON if it is JSON, otherwise as text."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return self.text

    @property
    def retry_after(self) -> float:
        seconds = self.headers.get("retry-after", "")
        return min(float(seconds), 3600) if seconds.isdecimal() else 0


@cache
def _tls() -> SSLContext:
    return httpx.create_ssl_context()


def post(url: str, body: bytes, headers: Mapping[str, str], *, timeout: float = TIMEOUT_SECONDS) -> Reply:
    target = httpx.URL(url)
    try:
        addresses = network.resolve(target.host, target.port or (443 if target.scheme == "https" else 80))
    except network.PrivateHost as error:
        raise RequestFailed(Ending.FAILED, str(error)) from None
    except OSError:
        raise RequestFailed(Ending.RETRY, f"The name {target.host} could not be looked up.") from None

    sent = {
        "content-type": "application/json",
        "user-agent": "Handrail",
        "accept-encoding": "identity",
        **headers,
    }
    sent["host"] = target.netloc.decode()
    with httpx.Client(verify=_tls(), timeout=timeout, trust_env=False) as client:
        for address in addresses:
            pinned = target.copy_with(host=address)
            try:
                with client.stream(
                    "POST", pinned, content=body, headers=sent, extensions={"sni_hostname": target.host}
                ) as response:
                    return Reply(response.status_code, response.headers, _read(response, timeout))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
            except httpx.HTTPError as error:
                cause = f"The request was sent, but {target.host} gave no answer ({type(error).__name__})."
                raise RequestFailed(Ending.UNKNOWN, cause) from None
    raise RequestFailed(Ending.RETRY, f"Could not connect to {target.host}.")


def _read(response: httpx.Response, seconds: float) -> str:
    deadline, body = time.monotonic() + seconds, bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > LONGEST_REPLY or time.monotonic() > deadline:
            break
    return body[:LONGEST_REPLY].decode(errors="replace")
