"""Who may decide an action."""

from email.utils import parseaddr

from governance.accounts.models import Member
from governance.actions.models import Action
from governance.policy import Role


def why_not_decide(member: Member, action: Action, role: str | None = None) -> str | None:
    """Why this person can neither approve nor reject it, or None."""
    if reason := _lacks_role(member, action, role):
        return reason
    assignee = action.assignee
    # Someone who has since lost the role must not keep everyone else from deciding.
    if assignee and assignee != member and not _lacks_role(assignee, action, role):
        return f"This is assigned to {assignee}."
    return None


def why_not_approve(member: Member, action: Action, role: str | None = None) -> str | None:
    if reason := why_not_decide(member, action, role):
        return reason
    return "You asked for this, so someone else must approve it." if _asked_for_it(member, action) else None


def why_not_assign(member: Member, action: Action) -> str | None:
    """A manager can take a card from a colleague who is away; a rep can pass on only what is theirs to decide."""
    return _lacks_role(member, action) if member.is_at_least(Role.MANAGER) else why_not_decide(member, action)


def could_take(action: Action) -> list[Member]:
    """The people whose approval would count, and who have not given it."""
    given = action.approvals.filter(revision=action.revision_id, voided_at=None).values("approver")
    members = Member.objects.filter(
        workspace=action.workspace_id,
        role__in=[role for role in Role if role.at_least(action.role)],
        user__is_active=True,
    ).exclude(user__email__in=given)
    ordered = members.select_related("user", "workspace").order_by("user__name", "user__email")
    return [member for member in ordered if not _asked_for_it(member, action)]


def _lacks_role(member: Member, action: Action, role: str | None = None) -> str | None:
    needed = Role(role or action.role)
    if member.workspace_id != action.workspace_id:
        return "This belongs to another workspace."
    if member.role == Role.AUDITOR:
        return "Auditors read everything and decide nothing."
    if not member.is_at_least(needed):
        return f"This needs {needed.with_article}, and you are {Role(member.role).with_article}."
    return None


def _asked_for_it(member: Member, action: Action) -> bool:
    requester = member.email in (action.requester.lower(), parseaddr(action.requester)[1].lower())
    return requester and not action.person and not member.workspace.allow_self_approval
