"""Propose, wait, claim, perform, report. This is the only place where a tool is let run."""

import dataclasses
import json
import logging
import math
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from handrail._actions import Action, Claim, Details, current_details, is_open, is_pending
from handrail._errors import BadRequest, HandrailError, NotDone, Pending, Unavailable
from handrail._line import Line

LONGEST_POLL = 50.0
"""Under the 60 s after which proxies commonly drop a quiet connection."""
SHORTEST_POLL = 0.25
WORK_UNDER_WAY = 60.0
"""Seconds that a call which would pause for a person still gives to a worker, or to another caller."""
LONGEST_STAND_IN = 10_000

log = logging.getLogger("handrail")


@dataclasses.dataclass(frozen=True)
class Done:
    action: Action
    value: Any
    ran_here: bool
    """If not, the value is the stored result: a worker's, or that of an earlier resume."""

    @property
    def edit_note(self) -> str:
        if not self.action.edited:
            return ""
        parts = ["A person edited the arguments, and it ran with their version.", self.action.feedback]
        return " ".join(filter(None, parts))

    @property
    def text(self) -> str:
        """The result for a model, which must hear of an edit."""
        value = "Done." if self.value is None else self.value
        text = value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False)
        return f"{text}\n\n{self.edit_note}" if self.edit_note else text


class Steps:
    def __init__(self, line: Line) -> None:
        self.line = line

    async def propose(
        self, act: str, arguments: Mapping[str, Any], details: Details, idempotency_key: str | None = None
    ) -> Action:
        body = {"act": act, "arguments": dict(arguments), **current_details(), **details}
        reply = await self.line.ask("/actions", body, idempotency_key=idempotency_key or _token())
        if reply.objection:
            raise reply.objection
        return reply.action

    async def wait(self, action: Action | str, timeout: float | None) -> Action:
        deadline = _deadline(timeout)
        action = (await self.line.ask(_path(action))).action
        while is_pending(action) and time.monotonic() < deadline:
            action = await self._poll(action, deadline)
        return action

    async def wait_for_all(self, actions: Iterable[Action | str], timeout: float | None) -> list[Action]:
        deadline = _deadline(timeout)
        return [await self.wait(action, deadline - time.monotonic()) for action in actions]

    async def claim(self, action: Action | str) -> Claim:
        # New for each claim and kept across its retries. Were it derived from the call, two resumes would both win.
        token = _token()
        reply = await self.line.ask(_path(action, "/claim"), {"claim_token": token})
        if reply.objection or reply.action.status != "running":
            raise _no_result(reply.action)
        return Claim(reply.action, token)

    async def report(self, claim: Claim, result: Any, ok: bool) -> Action:
        path, body = _path(claim.action, "/result"), {"claim_token": claim.token, "ok": ok}
        try:
            reply = await self.line.ask(path, body | {"result": as_json(result)})
        except BadRequest as error:
            if error.status not in (413, 422):
                raise
            # The outcome must be recorded even if the result cannot be.
            text = ascii(result)
            stand_in = text[:LONGEST_STAND_IN] + (" [cut short]" if len(text) > LONGEST_STAND_IN else "")
            reply = await self.line.ask(path, body | {"result": stand_in})
        if reply.objection:
            raise reply.objection
        return reply.action

    async def cancel(self, action: Action | str) -> Action:
        reply = await self.line.ask(_path(action, "/cancel"), {})
        if reply.objection:
            raise reply.objection
        return reply.action

    async def perform(
        self,
        action: Action,
        tool: Callable[[Action], Awaitable[Any]],
        wait: float | None,
        outcome: Callable[[Any], tuple[Any, bool]] = lambda value: (value, True),
    ) -> Done:
        """See the action to its end. `outcome` gives the result to store for a value, and whether it is a success."""
        deadline = _deadline(wait)
        while is_open(action):
            if action.status == "ready" and action.performer == "agent":
                try:
                    claim = await self.claim(action)
                except NotDone as lost:
                    action = lost.action
                else:
                    return await self._run(claim, tool, outcome)
            until = deadline if action.status == "held" else deadline + WORK_UNDER_WAY
            if not is_open(action) or time.monotonic() >= until:
                break
            action = await self._poll(action, until)
        if action.status != "succeeded":
            raise _no_result(action)
        return Done(action, action.result, ran_here=False)

    async def _run(
        self,
        claim: Claim,
        tool: Callable[[Action], Awaitable[Any]],
        outcome: Callable[[Any], tuple[Any, bool]],
    ) -> Done:
        try:
            value = await tool(claim.action)
        except (
            Exception
        ) as error:  # An interruption says nothing of the effect, and is left to become `unknown`.
            await self._try_to_report(claim, {"error": f"{type(error).__name__}: {error}"}, False)
            raise
        await self._try_to_report(claim, *outcome(value))
        return Done(claim.action, value, ran_here=True)

    async def _try_to_report(self, claim: Claim, result: Any, ok: bool) -> None:
        """The tool has run. Raising now would tell the caller that it had not."""
        try:
            await self.report(claim, result, ok)
        except HandrailError as error:
            log.warning("Action %s ran, but its outcome could not be reported. %s", claim.action.id, error)

    async def _poll(self, action: Action, deadline: float) -> Action:
        started = time.monotonic()
        try:
            wait = max(0, min(deadline - started, LONGEST_POLL))
            latest = (await self.line.ask(_path(action), wait=wait)).action
        except Unavailable:
            # A person may take hours, and a restart meanwhile loses nothing.
            if not _may_still_be_approved(action):
                raise
            latest = action
        if latest.status == action.status:
            await self.line.sleep(max(0, started + SHORTEST_POLL - time.monotonic()))
        return latest


def as_json(value: Any) -> Any:
    """A result in the form in which it is stored."""
    try:
        return json.loads(json.dumps(value, default=_plain, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return repr(value)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {item.name: getattr(value, item.name) for item in dataclasses.fields(value)}
    return str(value)


def _may_still_be_approved(action: Action) -> bool:
    expires_at = action.expires_at if action.status == "held" else None
    return expires_at is not None and datetime.fromisoformat(expires_at) > datetime.now(UTC)


def _no_result(action: Action) -> NotDone:
    return Pending(action) if is_open(action) else NotDone(action)


def _deadline(seconds: float | None) -> float:
    return math.inf if seconds is None else time.monotonic() + seconds


def _path(action: Action | str, verb: str = "") -> str:
    return f"/actions/{quote(action.id if isinstance(action, Action) else str(action), safe='')}{verb}"


def _token() -> str:
    return secrets.token_hex(16)
