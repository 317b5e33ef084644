"""A plain function as an act: its parameters are the action's arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handrail._actions import Action
from handrail._errors import BadRequest, NotDone, Pending
from handrail._steps import Steps, as_json

Parameter = inspect.Parameter


@dataclass(frozen=True)
class Guard:
    function: Callable[..., Any]
    act: str
    wait: float | None
    for_model: bool

    def __post_init__(self) -> None:
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            raise TypeError(f"{self.act} cannot be a generator: it would run after its result was reported.")
        if any(item.kind is Parameter.VAR_POSITIONAL for item in self.signature.parameters.values()):
            raise TypeError(f"{self.act} cannot take *args: an action's arguments have names.")

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def receiver(self) -> str | None:
        """The parameter that holds a method's object, which is no part of the action."""
        first = next(iter(self.signature.parameters), None)
        home = getattr(self.function, "__qualname__", "").rpartition(".")[0]
        in_class = home and not home.endswith("<locals>")
        return first if in_class and first in ("self", "cls") else None

    async def call(self, steps: Steps, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        given = self.signature.bind(*args, **kwargs).arguments
        owner = given.pop(self.receiver) if self.receiver else None
        try:
            action = await steps.propose(self.act, self._arguments(given), {})
        except BadRequest as error:
            if self.for_model and (advice := for_the_model(error)):
                return advice
            raise
        return await self._perform(steps, action, owner)

    async def resume(self, steps: Steps, action: Action | str, owner: Any) -> Any:
        action = await steps.wait(action, 0)
        if action.act != self.act:
            raise ValueError(f"That action is a use of {action.act}, and this function performs {self.act}.")
        if self.receiver and owner is None:
            raise TypeError(f"Resume {self.act} through its object, as in resume(shop.refund, action).")
        return await self._perform(steps, action, owner)

    async def _perform(self, steps: Steps, action: Action, owner: Any) -> Any:
        async def tool(claimed: Action) -> Any:
            value = self._invoke(claimed.arguments, owner)
            return await value if inspect.iscoroutinefunction(self.function) else value

        try:
            done = await steps.perform(action, tool, self.wait)
        except NotDone as error:
            if self.for_model and not isinstance(error, Pending):
                return str(error)
            raise
        return done.text if self.for_model else done.value

    def _arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """Defaults are included, so that rules and people see what the function will use."""
        arguments: dict[str, Any] = {}
        for name, item in self.signature.parameters.items():
            if item.kind is Parameter.VAR_KEYWORD:
                arguments |= given.get(name, {})
            elif name in given:
                arguments[name] = given[name]
            elif isinstance(item.default, str | int | float | list | tuple | dict):
                arguments[name] = as_json(item.default)
        return arguments

    def _invoke(self, arguments: dict[str, Any], owner: Any) -> Any:
        named = arguments | ({self.receiver: owner} if self.receiver else {})
        positional = [
            named.pop(name) if item.default is Parameter.empty else named.pop(name, item.default)
            for name, item in self.signature.parameters.items()
            if item.kind is Parameter.POSITIONAL_ONLY or name == self.receiver
        ]
        return self.function(*positional, **named)


def for_the_model(error: BadRequest) -> str | None:
    """What to tell a model whose arguments were at fault. Any other fault is the program's to hear of."""
    return f"Not done: the call was not valid. {error}" if error.status in (413, 422) else None
