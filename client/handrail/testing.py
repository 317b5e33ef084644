"""A stand-in for Handrail, for your own tests."""

import json
import threading
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any, Self
from unittest.mock import patch

import httpx

from handrail._actions import Action
from handrail._line import AsyncLine, BlockingLine, Line

__all__ = ["FakeGate"]

_MESSAGES = {
    "refused": "Refused, and not done. Do not retry.",
    "held": "Not done yet: it is waiting for a person. Do not propose it again.",
    "rejected": "A person rejected this, and it was not done. Do not retry it unchanged.",
    "expired": "This expired before it ran, and was not done. Propose it again only if it is still needed.",
    "cancelled": "This was cancelled, and was not done.",
    "ready": "Allowed, and not done yet. Claim it, perform it with the returned arguments, and report.",
    "running": "Claimed. Perform it once, and report the result.",
    "succeeded": "Done. Do not repeat it.",
    "failed": "It failed. Read the result before you decide whether to propose it again.",
}


class FakeGate:
    """Within `with FakeGate() as fake`, every gate in the process talks to it and not to a server.

    Every act is allowed until you say otherwise. What you say of an act decides its held actions and its later ones.
    """

    def __init__(self) -> None:
        self._actions: dict[str, Action] = {}
        self._decisions: dict[str, tuple[str, dict[str, Any], str | None]] = {}
        self._by_key: dict[str, str] = {}
        self._tokens: dict[str, str] = {}
        self._lock = threading.Lock()
        self._patches = ExitStack()

    def __enter__(self) -> Self:
        async def send(_: Line, request: httpx.Request) -> httpx.Response:
            with self._lock:
                status, action = self._answer(request)
            body = asdict(action) if action else None
            if status >= 400:
                body = {"detail": action.message if action else "There is no such action.", "action": body}
            return httpx.Response(status, json=body, request=request)

        self._patches.enter_context(patch.object(Line, "address", lambda _: ("http://fake.invalid", "fake")))
        for line in (BlockingLine, AsyncLine):
            self._patches.enter_context(patch.object(line, "send", send))
        return self

    def __exit__(self, *_: object) -> None:
        self._patches.close()

    @property
    def actions(self) -> list[Action]:
        """Everything proposed so far, oldest first, as it stands now."""
        with self._lock:
            return list(self._actions.values())

    def hold(self, act: str) -> None:
        self._decide(act, "held")

    def approve(self, act: str, edits: Mapping[str, Any] | None = None) -> None:
        told = "; ".join(f"{name} became {json.dumps(value)}" for name, value in (edits or {}).items())
        self._decide(act, "ready", dict(edits or {}), f"Edited: {told}." if told else None)

    def reject(self, act: str, feedback: str | None = None) -> None:
        self._decide(act, "rejected", feedback=feedback)

    def refuse(self, act: str) -> None:
        self._decide(act, "refused")

    def expire(self, act: str) -> None:
        self._decide(act, "expired")

    def _decide(
        self, act: str, status: str, edits: dict[str, Any] | None = None, feedback: str | None = None
    ) -> None:
        with self._lock:
            self._decisions[act] = status, edits or {}, feedback
            for action in list(self._actions.values()):
                if action.act == act and action.status == "held":
                    self._apply_decision(action)

    def _apply_decision(self, action: Action) -> Action:
        status, edits, feedback = self._decisions.get(action.act, ("ready", {}, None))
        action = replace(action, arguments=action.arguments | edits, edited=bool(edits), feedback=feedback)
        return self._move(action, status)

    def _move(self, action: Action, status: str, result: Any = None) -> Action:
        message = _MESSAGES[status] + (f" Feedback: {action.feedback}" if action.feedback else "")
        self._actions[action.id] = replace(action, status=status, message=message, result=result)
        return self._actions[action.id]

    def _answer(self, request: httpx.Request) -> tuple[int, Action | None]:
        body = json.loads(request.content or "{}")
        action_id, _, verb = request.url.path.removeprefix("/api/v1/actions").strip("/").partition("/")
        if not action_id:
            return 200, self._propose(body, request.headers["Idempotency-Key"])
        if (action := self._actions.get(action_id)) is None:
            return 404, None
        match verb, action.status:
            case "", _:
                return 200, action
            case "claim", "ready":
                self._tokens[action_id] = body["claim_token"]
                return 200, self._move(action, "running")
            case "result", "running" if self._tokens[action_id] == body["claim_token"]:
                return 200, self._move(action, "succeeded" if body["ok"] else "failed", body["result"])
            case "cancel", "held" | "ready" | "cancelled":
                return 200, self._move(action, "cancelled")
        return 409, action

    def _propose(self, body: dict[str, Any], key: str) -> Action:
        action_id = self._by_key.setdefault(key, str(uuid.uuid4()))
        if action_id in self._actions:
            return self._actions[action_id]
        act, decision = body["act"], self._decisions.get(body["act"])
        verdict = "run" if decision is None else "refuse" if decision[0] == "refused" else "hold"
        action = Action(
            id=action_id,
            act=act,
            run=body.get("run"),
            status="held",
            verdict=verdict,
            rules=[],
            approver="rep" if verdict == "hold" else None,
            performer="agent",
            arguments=body["arguments"],
            edited=False,
            feedback=None,
            message="",
            summary=act,
            expires_at=None,
            result=None,
            url=f"http://fake.invalid/{action_id}/",
        )
        return self._apply_decision(action)
