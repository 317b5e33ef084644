"""What the layers above tell the ladder. Each is called with the action locked, in the same transaction."""

from governance.actions.models import Action


def note_shadowed(action: Action) -> None:
    """The action was recorded in shadow."""


def note_decision(action: Action) -> None:
    """People approved, handed off or rejected the action."""


def note_outcome(action: Action) -> None:
    """The action succeeded, failed, became unknown, or was settled."""
