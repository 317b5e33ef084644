"""How allauth behaves here."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import LoginStage
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from governance.accounts import factors, stepup
from governance.accounts.models import User
from governance.runtime import keyring


class SecondFactor(LoginStage):
    """Whoever has a factor shows it to sign in. The demo's sample people have no phone to read it from."""

    key = urlname = "mfa_authenticate"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        user = self.login.user
        asked = factors.enrolled(user).exists() and not factors.is_sample(user)
        return redirect(self.urlname) if asked else None, True


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Being signed in or out is plain from the next page."""

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        stepup.remember_sign_in(request)

    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.SecondFactor"]


class FactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return keyring.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return keyring.decrypt(encrypted_text)
