"""LangChain and LangGraph: `create_agent(model, tools, middleware=[Handrail()])`."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command, Interrupt, interrupt

from handrail._actions import Action
from handrail._calls import Calls, pause_note, paused_action
from handrail._errors import BadRequest, NotDone, Pending
from handrail._gates import AsyncGate, Gate
from handrail._guards import for_the_model
from handrail._line import finish
from handrail._steps import Steps

__all__ = ["Handrail"]

_Answer = ToolMessage | Command[Any]


class Handrail(AgentMiddleware[Any, Any]):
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

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]
    ) -> _Answer:
        async def blocking(request: ToolCallRequest) -> _Answer:
            return handler(request)

        return finish(self._answer(self._calls.blocking, request, blocking))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        return await self._answer(self._calls.awaited, request, handler)

    def resume(self, interrupts: Iterable[Interrupt], timeout: float | None = None) -> Command[Any]:
        """Wait for the decisions, and give the command that wakes the run. Calls still held will pause it again."""
        return finish(_wake(self._calls.blocking, interrupts, timeout))

    async def aresume(self, interrupts: Iterable[Interrupt], timeout: float | None = None) -> Command[Any]:
        return await _wake(self._calls.awaited, interrupts, timeout)

    async def _answer(
        self, steps: Steps, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        call = request.tool_call
        thread = request.runtime.config.get("configurable", {}).get("thread_id")

        async def tool(claimed: Action) -> _Answer:
            return await handler(request.override(tool_call={**call, "args": claimed.arguments}))

        try:
            action = await self._calls.propose(
                steps,
                call["name"],
                call["args"],
                run=None if thread is None else str(thread),
                call=[_turn(request), call["id"]],
            )
        except BadRequest as error:
            if advice := for_the_model(error):
                return _message(request, advice, status="error")
            raise
        while True:
            try:
                done = await steps.perform(action, tool, self._calls.wait, _outcome)
                break
            except Pending as pending:
                interrupt(pause_note(pending.action))  # Whatever it returns is only a wake-up.
                action = await steps.wait(action, 0)
            except NotDone as error:
                return _message(request, str(error), status="error")
        if not done.ran_here:
            return _message(request, done.text)
        if done.edit_note and (message := _tool_message(done.value)):
            if isinstance(message.content, str):
                message.content += f"\n\n{done.edit_note}"
            else:
                message.content = [*message.content, {"type": "text", "text": done.edit_note}]
        return done.value  # type: ignore[no-any-return]


async def _wake(steps: Steps, interrupts: Iterable[Interrupt], timeout: float | None) -> Command[Any]:
    ours = {item.id: action for item in interrupts if (action := paused_action(item.value))}
    if not ours:
        raise ValueError("None of these interrupts is waiting on Handrail.")
    await steps.wait_for_all(ours.values(), timeout)
    return Command(resume=ours)


def _turn(request: ToolCallRequest) -> str | None:
    """The id of the message that made the call, which tells a later, identical call from a replay of this one."""
    state = request.state
    messages = state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)
    for message in reversed(messages if isinstance(messages, list) else []):
        if isinstance(message, AIMessage) and message.id:
            return message.id
    return request.runtime.execution_info.task_id if request.runtime.execution_info else None


def _tool_message(answer: Any) -> ToolMessage | None:
    if isinstance(answer, Command) and isinstance(answer.update, dict):
        answer = answer.update.get("messages", [])
    found = answer if isinstance(answer, list) else [answer]
    return next((item for item in reversed(found) if isinstance(item, ToolMessage)), None)


def _outcome(answer: _Answer) -> tuple[Any, bool]:
    message = _tool_message(answer)
    if message and message.status == "error":
        return {"error": message.text}, False
    return message and message.content, True


def _message(request: ToolCallRequest, text: str, status: str = "success") -> ToolMessage:
    call = request.tool_call
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status=status)
