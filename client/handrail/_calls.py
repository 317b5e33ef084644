"""What the adapters share: a framework's tool call is one action, however often the framework replays it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from handrail._actions import Action, current_details
from handrail._gates import AsyncGate, Gate
from handrail._steps import Steps


class Calls:
    def __init__(
        self,
        gate: Gate | AsyncGate | None,
        toolkit: str | None,
        acts: Mapping[str, str] | None,
        wait: float | None,
    ) -> None:
        gate = gate or Gate()
        self.blocking, self.awaited = gate._blocking, gate._async
        self.toolkit, self.acts, self.wait = toolkit, dict(acts or {}), wait

    async def propose(
        self, steps: Steps, tool: str, arguments: Mapping[str, Any], *, run: str | None, call: object
    ) -> Action:
        """Models reuse call ids, so the run, the act and the arguments are part of what makes a call the same."""
        act = self.acts.get(tool) or (f"{self.toolkit}.{tool}" if self.toolkit else tool)
        # Paused runs outlive upgrades: a change to this key would propose their calls afresh.
        identity = json.dumps([run, call, act, arguments], sort_keys=True, default=str)
        body = {"act": act, "arguments": arguments, "run": run, **current_details()}
        reply = await steps.line.ask(
            "/actions", body, idempotency_key=hashlib.sha256(identity.encode()).hexdigest()
        )
        # An objection can only be to the details, which a resume need not repeat. It names the first action.
        return reply.action


def pause_note(action: Action) -> dict[str, Any]:
    """What a paused run holds about its action."""
    return {"handrail": {"id": action.id, "act": action.act, "summary": action.summary, "url": action.url}}


def paused_action(note: Any) -> str | None:
    return note["handrail"]["id"] if isinstance(note, dict) and "handrail" in note else None
