"""No error means "go ahead": a guarded function has not run when its guard raises one."""

from handrail._actions import Action


class HandrailError(Exception):
    pass


class Unavailable(HandrailError):
    """Handrail gave no usable answer in time."""


class BadRequest(HandrailError):
    """The request is at fault, and sending it again would not help."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None if the request could not be sent."""


class NotDone(HandrailError):
    """The action has no result to give. `action.status` says why, and the text is meant for the model."""

    def __init__(self, action: Action) -> None:
        super().__init__(action)
        self.action = action

    def __str__(self) -> str:
        if self.action.status == "running" and self.action.performer == "agent":
            return "Not done yet: another caller is performing this. Do not repeat it."
        return self.action.message


class Pending(NotDone):
    """The action is still open. Keep `action.id`, and resume it later."""
