"""Pydantic AI: `Agent(model, tools=tools, capabilities=[Handrail()])`."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic_ai import (
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    RunContext,
    ToolCallPart,
    ToolDefinition,
    ToolFailed,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability

from handrail._actions import Action
from handrail._calls import Calls, pause_note, paused_action
from handrail._errors import BadRequest, NotDone, Pending
from handrail._gates import AsyncGate, Gate
from handrail._guards import for_the_model

__all__ = ["Handrail"]


class Handrail(AbstractCapability[Any]):
    """Puts every tool call through the gate. List it last, so that nothing changes a call after it is approved."""

    def __init__(
        self,
        gate: Gate | AsyncGate | None = None,
        *,
        toolkit: str | None = None,
        acts: Mapping[str, str] | None = None,
        wait: float | None = None,
    ) -> None:
        self._calls = Calls(gate, toolkit, acts, wait)

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        steps, proposed = self._calls.awaited, call.args_as_dict()

        async def tool(claimed: Action) -> Any:
            return await handler(await _validated(ctx, call, claimed.arguments) if claimed.edited else args)

        try:
            action = await self._calls.propose(
                steps, call.tool_name, proposed, run=ctx.conversation_id, call=[_turn(ctx), call.tool_call_id]
            )
        except BadRequest as error:
            if advice := for_the_model(error):
                raise ToolFailed(advice) from None
            raise
        try:
            done = await steps.perform(action, tool, self._calls.wait, _outcome)
        except Pending as pending:
            raise ApprovalRequired(pause_note(pending.action)) from None
        except NotDone as error:
            raise ToolFailed(str(error)) from None
        if not done.edit_note:
            return done.value
        if isinstance(done.value, ToolReturn):
            return replace(done.value, return_value=[done.value.return_value, done.edit_note])
        return [done.value, done.edit_note]

    async def resume(
        self, requests: DeferredToolRequests, timeout: float | None = None
    ) -> DeferredToolResults:
        """Wait for the decisions, and give the results that wake the run. Calls still held will pause it again."""
        ours = {call: action for call, note in requests.metadata.items() if (action := paused_action(note))}
        await self._calls.awaited.wait_for_all(ours.values(), timeout)
        return DeferredToolResults(
            approvals=dict.fromkeys(ours, True)
        )  # Only a wake-up: Handrail is asked again.


def _turn(ctx: RunContext[Any]) -> float | None:
    """When the model made the call, which tells a later, identical call from a replay of this one."""
    responses = (message for message in reversed(ctx.messages) if isinstance(message, ModelResponse))
    return next((response.timestamp.timestamp() for response in responses), None)


async def _validated(ctx: RunContext[Any], call: ToolCallPart, arguments: dict[str, Any]) -> dict[str, Any]:
    """A person's edit passes the same checks as the model's call, and reaches the tool in the same types."""
    assert ctx.tool_manager and ctx.tool_manager.tools
    tool = ctx.tool_manager.tools[call.tool_name]
    args: dict[str, Any] = tool.args_validator.validate_json(
        json.dumps(arguments), context=ctx.validation_context
    )
    if tool.args_validator_func and inspect.isawaitable(checking := tool.args_validator_func(ctx, **args)):
        await checking
    return args


def _outcome(value: Any) -> tuple[Any, bool]:
    return value.return_value if isinstance(value, ToolReturn) else value, True
