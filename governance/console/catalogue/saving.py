"""The last step of registering acts."""

from collections.abc import Iterable

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from governance.accounts import factors, workspaces
from governance.accounts.models import Member
from governance.console import review
from governance.policy import ActRules, Level, Role
from governance.policy.tiers import Tier, tier
from governance.register.act_spec import ActSpec
from governance.web.access import Visit


def register(
    request: Visit, specs: Iterable[ActSpec], save: review.Save, *, what: str, back: str, then: str
) -> HttpResponse:
    """Take new acts through review and step-up. Errors from `save` pass through, with nothing saved."""
    if _owner_without_a_factor(request.member) and all(map(_always_asks, specs)):
        with transaction.atomic():
            save(workspaces.lock(request.workspace))
    elif page := review.review_then_save(request, save, title=f"register {what}", back=back):
        return page
    messages.success(request, f"Registered {what}.")
    # Until the first action, the agents' page holds the list of what is left to do.
    return redirect(then if request.workspace.actions.exists() else f"/w/{request.workspace.slug}/agents/")


def _owner_without_a_factor(member: Member) -> bool:
    """Their session could enrol a factor anyway, so asking for one would stop only the honest."""
    return member.role == Role.OWNER and not factors.enrolled(member.user).exists()


def _always_asks(spec: ActSpec) -> bool:
    """It waits for a person at every level, and lends the agent none of Handrail's credentials."""
    return not spec.connection and tier(ActRules.from_json(spec.written()), Level.AUTONOMOUS) != Tier.ROUTINE
