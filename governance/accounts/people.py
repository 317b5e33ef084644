"""Who belongs to a workspace, and in which role."""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction

from governance.accounts import workspaces
from governance.accounts.models import Invitation, Member, User, Workspace
from governance.ledger import canonical, clock, entries
from governance.ledger.actors import Actor
from governance.policy import Role
from governance.runtime.errors import Invalid

INVITATION_LASTS = timedelta(days=7)


@transaction.atomic
def create_user(email: str, name: str, password: str | None) -> User:
    user = User.objects.create(email=email.lower(), name=name, password=make_password(password))
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user


@transaction.atomic
def add_member(workspace: Workspace, user: User, role: Role, *, actor: Actor) -> Member:
    member = Member.objects.create(workspace=workspace, user=user, role=role)
    workspace.invitations.filter(email=user.email).delete()
    entries.record(workspace.pk, "member.added", actor=actor, person=user.email, role=role)
    return member


@transaction.atomic
def change_role(member: Member, role: Role, *, actor: Actor) -> None:
    workspaces.lock(member.workspace)
    member.refresh_from_db(fields=["role"])
    before, after = {"role": member.role}, {"role": role}
    if entries.record_change(
        member.workspace_id, "member.changed", before, after, actor=actor, person=member.email
    ):
        _keep_an_owner(member)
        member.role = role
        member.save(update_fields=["role"])


@transaction.atomic
def invite(workspace: Workspace, email: str, role: Role, *, actor: Actor) -> str:
    """Returns the link, which cannot be read again. It replaces any earlier one for this person."""
    token = secrets.token_urlsafe(32)
    Invitation.objects.update_or_create(
        workspace=workspace,
        email=email.lower(),
        defaults={
            "role": role,
            "token_digest": canonical.digest(token),
            "expires_at": clock.now() + INVITATION_LASTS,
        },
    )
    entries.record(workspace.pk, "member.invited", actor=actor, person=email.lower(), role=role)
    return f"{settings.HANDRAIL_URL}/join/{token}/"


def _keep_an_owner(leaving: Member) -> None:
    others = leaving.workspace.members.filter(role=Role.OWNER).exclude(pk=leaving.pk)
    if leaving.role == Role.OWNER and not others.exists():
        raise Invalid(f"{leaving.email} is the last owner. Make someone else an owner first.")
