"""Emailing a person a link."""

import logging

from django.conf import settings
from django.core.mail import send_mail

log = logging.getLogger(__name__)


def can_send() -> bool:
    return "dummy" not in settings.EMAIL_BACKEND


def send(to: str, subject: str, body: str) -> bool:
    """Returns whether a mail server took it."""
    try:
        return can_send() and bool(send_mail(" ".join(subject.split()), body, None, [to]))
    except OSError as error:
        log.warning("Could not email %s: %s", to, error)
        return False
