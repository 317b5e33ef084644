"""A person's word on an outcome that Handrail could not learn."""

from django.db import transaction

from governance.accounts.models import Member
from governance.actions import moves
from governance.actions.models import Action
from governance.actions.statuses import Status
from governance.policy import Role
from governance.runtime.errors import Forbidden
from inbox.decisions import tidy_words
from ladder import evidence


@transaction.atomic
def settle(action: Action, *, happened: bool, note: str = "", actor: Member) -> Action:
    """A person has checked whether an unknown action took effect."""
    note = tidy_words(note, "note")
    action = moves.lock(action.workspace_id, action.pk)
    if actor.workspace_id != action.workspace_id or not actor.is_at_least(Role.MANAGER):
        raise Forbidden("Only a manager, an admin or an owner can settle an outcome.")
    status = Status.SUCCEEDED if happened else Status.FAILED
    result = {"settled_by": actor.email, "note": note, "before": action.result}
    changes = {} if action.erased_at else {"result_json": moves.result_text(result)}
    moves.move(action, "action.settled", changes, actor=actor.actor, to=status)
    evidence.note_outcome(action)
    return action
