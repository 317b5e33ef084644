"""How sure we are, right now, that the person at the keyboard is the one who signed in."""

from typing import cast

from allauth.core import ratelimit
from allauth.mfa.models import Authenticator
from django.http import HttpRequest

from governance.accounts import codes, factors, passkeys
from governance.accounts.models import User
from governance.ledger import clock
from governance.policy import Assurance
from governance.runtime.errors import Invalid

SESSION_KEY = "confirmed"
MINUTES_OUTSIDE_A_WORKSPACE = 5
RECOVERY_DIGITS = 8
SIGN_IN_IS_FRESH_FOR = 15 * 60


def confirm(request: HttpRequest, *, needed: Assurance, binding: str = "", afresh: bool = False) -> Assurance:
    """The assurance reached by the posted `passkey` or `code`, or else by a recent confirmation.

    The caller compares it with what it needs. Call this outside any transaction: a rollback would
    forget a wrong guess, and make a spent code or challenge good again.
    """
    user = cast(User, request.user)
    if answer := request.POST.get("passkey"):
        remember(request, passkeys.check_signed(user, answer, binding))
        return Assurance.PASSKEY if binding else Assurance.CODE
    if code := codes.tidy(request.POST.get("code", "")):
        if needed == Assurance.PASSKEY:
            raise Invalid("This needs a passkey. A code is not enough.")
        remember(request, _check_code(request, user, code))
        return Assurance.CODE
    return Assurance.CODE if not afresh and is_recent(request) else Assurance.SESSION


def is_recent(request: HttpRequest) -> bool:
    """A confirmation ends with its time, or with the factor that made it."""
    last = request.session.get(SESSION_KEY)
    workspace = getattr(request, "workspace", None)
    minutes = workspace.step_up_minutes if workspace else MINUTES_OUTSIDE_A_WORKSPACE
    if not last or clock.now().timestamp() - last["at"] >= minutes * 60:
        return False
    return factors.enrolled(cast(User, request.user)).filter(pk=last["factor"]).exists()


def remember(request: HttpRequest, factor: Authenticator) -> None:
    request.session[SESSION_KEY] = {"factor": factor.pk, "at": clock.now().timestamp()}


def remember_sign_in(request: HttpRequest) -> None:
    request.session["signed_in_at"] = clock.now().timestamp()


def signed_in_lately(request: HttpRequest) -> bool:
    """Enough to enrol a first factor, and for nothing else."""
    return bool(clock.now().timestamp() - request.session.get("signed_in_at", 0) < SIGN_IN_IS_FRESH_FOR)


def confirm_sign_in(request: HttpRequest, user: User) -> Authenticator | None:
    """The factor that someone signing in has shown; None for a recovery code, which confirms nothing."""
    if answer := request.POST.get("passkey"):
        return passkeys.check_signed(user, answer, "")
    code = codes.tidy(request.POST.get("code", ""))
    if not code:
        raise Invalid("Enter a code, or use a passkey.")
    recovery = factors.recovery_codes(user)
    if recovery and len(code) == RECOVERY_DIGITS:
        _count_a_guess(request, user)
        if not factors.spend_recovery_code(user, code, actor=user.actor):
            raise Invalid("That recovery code is not right, or has been used.")
        return None
    return _check_code(request, user, code)


def _check_code(request: HttpRequest, user: User, code: str) -> Authenticator:
    _count_a_guess(request, user)
    if len(code) == RECOVERY_DIGITS:
        raise Invalid("A recovery code only signs you in. Confirm with your authenticator app or a passkey.")
    app = codes.spend(user, code)
    ratelimit.clear(request, action="code", key=user.email)
    return app


def _count_a_guess(request: HttpRequest, user: User) -> None:
    if not ratelimit.consume(request, action="code", key=user.email):
        raise Invalid("Too many wrong codes. Wait a few minutes and try again, or use a passkey.")
