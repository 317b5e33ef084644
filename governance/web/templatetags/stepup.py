"""What the sign-in and confirmation pages have to ask."""

from dataclasses import dataclass

from django import template
from django.conf import settings

from governance.accounts import codes, factors, stepup
from governance.policy import Assurance

register = template.Library()


@dataclass(frozen=True)
class Prompt:
    takes_code: bool
    takes_passkey: bool
    sample_code: str | None


@register.simple_tag(takes_context=True)
def stepup_prompt(context: template.Context, needed: str, afresh: bool) -> Prompt | None:
    """None if there is nothing to ask."""
    request = context["request"]
    if needed == Assurance.SESSION:
        return None
    if needed != Assurance.PASSKEY and not afresh and stepup.is_recent(request):
        return None
    kinds = set(factors.enrolled(request.user).values_list("type", flat=True))
    return Prompt(
        takes_code=factors.APP in kinds and needed != Assurance.PASSKEY,
        takes_passkey=factors.PASSKEY in kinds,
        sample_code=codes.unspent(request.user) if factors.is_sample(request.user) else None,
    )


@register.simple_tag
def sso_name() -> str:
    return settings.SSO_NAME
