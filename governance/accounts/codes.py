"""The six-digit codes of an authenticator app. Each one works once."""

from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal import auth as totp
from django.db import transaction
from django.utils.crypto import constant_time_compare

from governance.accounts import factors
from governance.accounts.models import User
from governance.ledger import clock
from governance.runtime import keyring
from governance.runtime.errors import Invalid

WRONG = "That code is not right. Enter the six digits that your authenticator app shows now."


def tidy(typed: str) -> str:
    """Apps show a code as `123 456`."""
    return "".join(typed.replace("-", " ").split())


@transaction.atomic
def spend(user: User, code: str) -> Authenticator:
    app = factors.enrolled(user).select_for_update().filter(type=factors.APP).first()
    if app is None:
        raise Invalid("You have no authenticator app set up, so no code can be right.")
    current, spent = _current(app), app.data.get("spent", [])
    periods = [period for period, right in current.items() if constant_time_compare(code, right)]
    if not periods:
        raise Invalid(WRONG)
    if any(period in spent for period in periods):
        raise Invalid("That code has been used. Wait for your authenticator app to show the next one.")
    # Kept for an hour longer than they could be typed, in case another machine's clock is behind.
    app.data["spent"] = [period for period in spent if period >= min(current) - 120] + periods
    app.last_used_at = clock.now()
    app.save(update_fields=["data", "last_used_at"])
    return app


def unspent(user: User) -> str | None:
    """A code that would work now, and for as long as any: what a sample person's phone would show."""
    app = factors.enrolled(user).filter(type=factors.APP).first()
    if app is None:
        return None
    spent = app.data.get("spent", [])
    return next((code for period, code in reversed(_current(app).items()) if period not in spent), None)


def _current(app: Authenticator) -> dict[int, str]:
    secret = keyring.decrypt(app.data["secret"])
    return {
        period: totp.format_hotp_value(totp.hotp_value(secret, period))
        for period in totp.yield_hotp_counters_from_time()
    }
