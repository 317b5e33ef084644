"""Errors whose text is written for the person, or the agent, that caused them."""


class HandrailError(Exception):
    """Nothing was changed, and `str(error)` says why in a sentence."""

    status = 400


class Invalid(HandrailError):
    """The input is wrong. `fields` maps each offending field to what is wrong with it."""

    status = 422

    def __init__(self, message: str, fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.fields = fields or {}

    @classmethod
    def field(cls, name: str, problem: str) -> "Invalid":
        return cls(f"{name}: {problem}", {name: problem})


class TooLarge(HandrailError):
    status = 413


class Forbidden(HandrailError):
    """This actor may not do it."""

    status = 403


class Conflict(HandrailError):
    """The thing has moved on since the caller looked at it."""

    status = 409
