"""The OpenAI Agents SDK: `Agent(name=..., tools=guard([refund]))`."""

import copy
import json
import secrets
import time
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from agents import FunctionTool, RunContextWrapper, RunState, Tool
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from handrail._actions import Action, current_details
from handrail._calls import Calls
from handrail._errors import BadRequest, HandrailError, NotDone
from handrail._gates import AsyncGate, Gate
from handrail._guards import for_the_model

__all__ = ["guard", "resume"]

_State = TypeVar("_State", bound=RunState[Any, Any])


def guard(
    tools: Iterable[Tool],
    gate: Gate | AsyncGate | None = None,
    *,
    toolkit: str | None = None,
    acts: Mapping[str, str] | None = None,
    wait: float | None = None,
) -> list[Tool]:
    """Copies of the tools that run only through the gate."""
    calls = Calls(gate, toolkit, acts, wait)
    guarded: list[Tool] = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"{tool.name} is not a function tool, so Handrail cannot stand in its way.")
        if tool.needs_approval:
            raise ValueError(f"{tool.name} sets needs_approval. Set requires_approval on its act instead.")
        outer, invoker = copy.copy(tool), _Invoker(tool, calls)
        outer.on_invoke_tool = invoker
        if wait is not None:
            outer.needs_approval = invoker.is_held
        guarded.append(outer)
    return guarded


async def resume(state: _State, timeout: float | None = None) -> _State:
    """Wait for the decisions, and give the state to run again. Calls still held will pause it again."""
    paused = []
    for item in state.get_interruptions():
        for tool in item.agent.tools:
            invoker = getattr(tool, "on_invoke_tool", None)
            if isinstance(invoker, _Invoker) and invoker.tool.qualified_name == item.qualified_name:
                paused.append((item, invoker))
    for item, invoker in paused:
        try:
            action = await invoker.propose(item.arguments or "", item.call_id)
        except BadRequest as error:
            if not for_the_model(error):
                raise
        else:
            started = time.monotonic()
            action = await invoker.calls.awaited.wait(action, timeout)
            timeout = None if timeout is None else timeout - (time.monotonic() - started)
            if action.status == "held":
                continue
        state.approve(item)  # Only a wake-up: the invoker asks Handrail what was decided.
    return state


class _Invoker:
    def __init__(self, tool: FunctionTool, calls: Calls) -> None:
        self.tool, self.calls = tool, calls
        # The SDK turns a tool's exception into text, which would be reported as a success.
        self.raising = set_function_tool_failure_error_function(copy.copy(tool), None)

    async def propose(self, arguments: str, call_id: str | None) -> Action:
        run = current_details().get("run")
        if self.calls.wait is None:
            call_id = secrets.token_hex(16)  # A call that never pauses is never replayed.
        elif run is None:
            raise HandrailError(
                "The Agents SDK gives a run no lasting name. To pause one, start and resume it "
                "within `with handrail.context(run=NAME)`."
            )
        try:
            parsed = json.loads(arguments or "{}")
        except ValueError as error:
            raise BadRequest(f"The arguments are not JSON: {error}", 422) from None
        return await self.calls.propose(
            self.calls.awaited, self.tool.qualified_name, parsed, run=run, call=call_id
        )

    async def is_held(self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        try:
            action = await self.propose(json.dumps(arguments), call_id)
        except BadRequest as error:
            if for_the_model(error):
                return False  # The invocation meets the same fault, and tells the model.
            raise
        if action.status == "held" and self.calls.wait:
            action = await self.calls.awaited.wait(action, self.calls.wait)
        return action.status == "held"

    async def __call__(self, context: ToolContext[Any], arguments: str) -> Any:
        ran = False

        async def tool(claimed: Action) -> Any:
            nonlocal ran
            ran = True
            context.tool_arguments = json.dumps(claimed.arguments)
            return await self.raising.on_invoke_tool(context, context.tool_arguments)

        try:
            action = await self.propose(arguments, context.tool_call_id)
            done = await self.calls.awaited.perform(action, tool, self.calls.wait)
        except Exception as error:
            if ran:
                text = await maybe_invoke_function_tool_failure_error_function(
                    function_tool=self.tool, context=context, error=error
                )
            elif isinstance(error, BadRequest):
                text = for_the_model(error)
            else:
                text = str(error) if isinstance(error, NotDone) else None
            if text is None:
                raise
            return text
        return done.value if done.ran_here and not done.edit_note else done.text
