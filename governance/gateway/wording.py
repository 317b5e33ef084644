"""What a model is told beyond the action's own message."""

import json

from governance.actions.models import Action


def edit_notice(action: Action) -> str:
    arguments = json.dumps(action.arguments, ensure_ascii=False)
    feedback = f" Feedback: {action.feedback}" if action.feedback else ""
    return (
        f"A person edited this call before approving it. These arguments replaced yours: {arguments}\n"
        f"Report the edited version, and do not repeat or restore your own.{feedback}"
    )


def waiting_notice(action: Action) -> str:
    return (
        f"Not done yet: this is held, waiting for a person's approval. {action.explanation}\n"
        f"Show the user what it is and where to decide:\n{action.summary}\n{action.url}"
    )
