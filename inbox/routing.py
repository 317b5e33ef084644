"""Who may decide an action."""

from email.utils import parseaddr

from governance.accounts.models import Member
from governance.actions.models import Action
from governance.policy import Role


def why_not_decide(member: Member, action: Action, role: str | None = None) -> str | None:
    """Why this person can neither approve nor reject it, or None."""
    needed = Role(role or action.role)
    if member.workspace_id != action.workspace_id:
        return "This belongs to another workspace."
    if member.role == Role.AUDITOR:
        return "Auditors read everything and decide nothing."
    if not member.is_at_least(needed):
        return f"This needs {needed.with_article}, and you are {Role(member.role).with_article}."
    if action.assignee and action.assignee != member:
        return f"This is assigned to {action.assignee}."
    return None


def why_not_approve(member: Member, action: Action, role: str | None = None) -> str | None:
    if reason := why_not_decide(member, action, role):
        return reason
    asked_for_it = member.email in (action.requester.lower(), parseaddr(action.requester)[1].lower())
    if asked_for_it and not action.person and not member.workspace.allow_self_approval:
        return "You asked for this, so someone else must approve it."
    return None
