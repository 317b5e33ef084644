"""OpenID Connect. It signs in members and invited people, and nobody else."""

from typing import Any, NoReturn

from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from governance.accounts import factors, passwords, people
from governance.accounts.models import User
from governance.runtime.errors import Forbidden, HandrailError

FAILED = "Single sign-on did not finish. Try again, or sign in with your password."


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        verified = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        if not verified:
            _turn_back(request, "Your sign-in provider has not verified your email address.")
        try:
            sociallogin.user = admit(verified[0], sociallogin.account)
        except HandrailError as error:
            _turn_back(request, str(error))
        sociallogin.state["process"] = "login"

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        _turn_back(request, FAILED)


@transaction.atomic
def admit(email: str, identity: SocialAccount) -> User:
    """The account of a verified address, tied to this identity, with its invitations accepted."""
    user = User.objects.filter(email=email).first()
    invitations = list(people.open_invitations().filter(email=email).order_by("workspace"))
    if not invitations and not (user and user.memberships.exists()):
        raise Forbidden(f"{email} has not been invited. Ask an admin for an invitation.")
    user = user or people.create_user(
        email, str(identity.get_provider_account().get_user_data().get("name") or "")[:100], None
    )
    if not user.is_active:
        raise Forbidden(f"The account of {email} is closed.")
    # An address can pass to someone new at the provider; the subject cannot.
    if identity.user_id != user.pk and (identity.pk or SocialAccount.objects.filter(user=user).exists()):
        raise Forbidden(f"{email} is tied to another identity at your sign-in provider.")
    for invitation in invitations:
        people.accept(invitation, actor=user)
    if not identity.pk:
        identity.user = user
        identity.save()
        factors.record_everywhere(user, "sso.linked", actor=user.actor)
    # A password set through a link may be known to the admin who made it, and the account may open more now.
    if EmailAddress.objects.filter(user=user, verified=False).update(verified=True):
        passwords.set_password(user, None, actor=user.actor)
    return user


def _turn_back(request: HttpRequest, why: str) -> NoReturn:
    messages.error(request, why)
    raise ImmediateHttpResponse(redirect("account_login"))
