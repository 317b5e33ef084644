"""Messages that are still to be sent: claiming one, and recording how the attempt went."""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction

from governance.accounts.models import Workspace
from governance.effectors.attempts import Attempt, Ending
from governance.ledger import clock
from inbox.models import Bookmark, Message
from inbox.notifications import channels

logger = logging.getLogger(__name__)

PAUSES = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800, 3600, 6 * 3600)]
LEASE = timedelta(minutes=2)
AT_ONCE = 4
"""Slow receivers must leave the worker's other threads to approved actions."""


def email_is_on() -> bool:
    return ".dummy." not in settings.EMAIL_BACKEND


def take_turn(workspace: Workspace) -> Bookmark | None:
    """The workspace's bookmark, locked; None if another sweep has it."""
    Bookmark.objects.get_or_create(workspace=workspace)
    return Bookmark.objects.select_for_update(skip_locked=True).filter(workspace=workspace).first()


def draft(
    workspace: Workspace, channel: str, to: str, topic: str, actions: Iterable[UUID | None], at: datetime
) -> Message:
    ids = [str(action_id) for action_id in actions]
    return Message(
        workspace=workspace, channel=channel, to=to, topic=topic, actions=ids, created_at=at, due_at=at
    )


def send_due() -> None:
    while message := _claim():
        if message.attempts > len(PAUSES) + 1:
            attempt = Attempt.error(Ending.FAILED, "The worker stopped while sending it.")
        else:
            attempt = channels.send(message)
        _record(message, attempt)


@transaction.atomic
def _claim() -> Message | None:
    """The claim is committed before the send. If the worker dies, the message falls due again."""
    now = clock.database_now()
    busy = Message.objects.filter(sending=True, due_at__gt=now).values("workspace", "channel", "to")
    if len(busy) >= AT_ONCE:
        return None
    due = Message.objects.filter(due_at__lte=now)
    for receiver in busy:
        due = due.exclude(**receiver)
    if message := due.select_for_update(skip_locked=True).order_by("due_at").first():
        message.sending, message.due_at, message.attempts = True, now + LEASE, message.attempts + 1
        message.save()
    return message


def _record(message: Message, attempt: Attempt) -> None:
    stored = Message.objects.filter(pk=message.pk, attempts=message.attempts)
    if attempt.ending == Ending.SUCCEEDED:
        stored.delete()
        return
    error, due_at = str(attempt.result["error"])[:300].replace("\x00", ""), None
    # Unlike an action, a notification is harmless twice, so one that may have arrived is repeated.
    if attempt.ending != Ending.FAILED and message.attempts <= len(PAUSES):
        asked = timedelta(seconds=min(attempt.retry_after, PAUSES[-1].total_seconds()))
        due_at = clock.database_now() + max(PAUSES[message.attempts - 1], asked)
    else:
        logger.warning("Gave up on %s notification %s: %s", message.channel, message.pk, error)
    stored.update(sending=False, due_at=due_at, error=error)


def troubles(workspace_id: int) -> list[Message]:
    return list(Message.objects.filter(workspace=workspace_id).exclude(error="").order_by("-created_at")[:5])
