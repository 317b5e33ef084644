"""WebAuthn ceremonies. fido2 checks signatures but would accept one twice, so challenges are spent here."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from allauth.mfa.models import Authenticator
from allauth.mfa.webauthn.internal.auth import get_authenticator_by_credential_id, get_credentials
from django.conf import settings
from fido2 import webauthn
from fido2.server import Fido2Server, reject_cross_origin
from fido2.utils import websafe_encode

from governance.accounts.models import User
from governance.accounts.models.people import Challenge
from governance.ledger import clock
from governance.runtime.errors import Invalid

CHALLENGE_LASTS = timedelta(minutes=5)
VERIFIED = webauthn.UserVerificationRequirement.REQUIRED
ENROLMENT = "enrolment"


def ask_to_create(user: User) -> dict[str, Any]:
    """The options for `navigator.credentials.create`."""
    options, _ = _server().register_begin(
        webauthn.PublicKeyCredentialUserEntity(id=b"%d" % user.pk, name=user.email, display_name=str(user)),
        credentials=get_credentials(user),
        resident_key_requirement=webauthn.ResidentKeyRequirement.PREFERRED,
        user_verification=VERIFIED,
        challenge=_issue(user, ENROLMENT),
    )
    return dict(options)


def check_created(user: User, answer: str) -> dict[str, Any]:
    """The new credential, as it is stored."""
    with _refusing():
        created = webauthn.RegistrationResponse.from_dict(json.loads(answer))
        _server().register_complete(_spend(user, created.response.client_data, ENROLMENT), created)
    return dict(webauthn.RegistrationResponse(raw_id=created.raw_id, response=created.response))


def ask_to_sign(user: User, binding: str) -> dict[str, Any]:
    """The options for `navigator.credentials.get`."""
    options, _ = _server().authenticate_begin(
        get_credentials(user), user_verification=VERIFIED, challenge=_issue(user, binding)
    )
    return dict(options)


def check_signed(user: User, answer: str, binding: str) -> Authenticator:
    """The passkey that signed."""
    with _refusing():
        signed = webauthn.AuthenticationResponse.from_dict(json.loads(answer))
        state = _spend(user, signed.response.client_data, binding)
        credential = _server().authenticate_complete(state, get_credentials(user), signed)
    passkey = get_authenticator_by_credential_id(user, credential.credential_id)
    passkey.record_usage()
    return passkey


def _server() -> Fido2Server:
    address = urlsplit(settings.HANDRAIL_URL.lower())
    origin = f"{address.scheme}://{address.netloc}".removesuffix(
        ":443" if address.scheme == "https" else ":80"
    )
    party = webauthn.PublicKeyCredentialRpEntity(name="Handrail", id=address.hostname)
    return Fido2Server(
        party, verify_origin=lambda claimed: claimed == origin, verify_top_origin=reject_cross_origin
    )


def _issue(user: User, binding: str) -> bytes:
    """A nonce and the binding's hash, so that the passkey's signature covers what it is for."""
    challenge = secrets.token_bytes(32) + hashlib.sha256(binding.encode()).digest()
    now = clock.database_now()
    user.challenges.filter(expires_at__lte=now).delete()
    user.challenges.create(value=websafe_encode(challenge), binding=binding, expires_at=now + CHALLENGE_LASTS)
    return challenge


def _spend(user: User, client: webauthn.CollectedClientData, binding: str) -> dict[str, Any]:
    """Returns the state that fido2 checks the answer against."""
    value = websafe_encode(client.challenge)
    live = Challenge.objects.filter(pk=value, user=user, expires_at__gt=clock.database_now())
    if not live.filter(binding=binding).delete()[0]:
        if live.delete()[0]:
            raise Invalid("Your passkey signed for something else, or for an earlier version. Use it again.")
        raise Invalid("That passkey signature has been used, or came too late. Use your passkey again.")
    return {"challenge": value, "user_verification": VERIFIED}


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise Invalid(
            "That passkey was not accepted. It must be your own, unlocked with a PIN, fingerprint or face,"
            f" and used at {settings.HANDRAIL_URL}."
        ) from error
