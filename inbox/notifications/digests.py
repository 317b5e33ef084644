"""The words of a notification to people. Plain text, in which every link is Handrail's and only opens a page."""

import re
from dataclasses import dataclass

from django.conf import settings

from governance.actions.models import Action
from governance.ledger import clock
from governance.web.templatetags.ui import duration
from governance.web.text import spelled_out
from inbox.models import Message
from inbox.queue import lists

LISTED = 5
LONGEST_LINE = 100


@dataclass(frozen=True)
class Digest:
    heading: str
    subject: str
    body: str


def write(message: Message) -> Digest | None:
    """None if everything in it has been decided, or has expired, in the meantime."""
    now, workspace = clock.now(), message.workspace
    waiting = lists.actions(lists.WAITING, workspace.pk).filter(pk__in=message.actions, expires_at__gt=now)
    first = list(waiting.select_related("agent", "workspace")[:LISTED])
    if not first:
        return None
    count, reminder = waiting.count(), message.topic == Message.REMINDER
    state = "will expire soon" if reminder else "needs a decision" if count == 1 else "need a decision"
    heading = f"{_one_line(workspace.name)}: {count:,} action{'' if count == 1 else 's'} {state}"
    paragraphs = [
        f"{action.proposer} asks: {_sentence(action)}\n"
        f"{action.risk.capitalize()} risk, {duration((action.expires_at or now) - now)} left\n{action.url}"
        for action in first
    ]
    if count > len(first):
        inbox = f"{settings.HANDRAIL_URL}/w/{workspace.slug}/inbox/{'?who=all' if reminder else ''}"
        paragraphs.append(f"And {count - len(first):,} more:\n{inbox}")
    paragraphs.append("A link only opens the card. What nobody decides in Handrail expires undone.")
    subject = f"{heading} ({_sentence(first[0])})" if count == 1 else heading
    return Digest(heading, subject, "\n\n".join(paragraphs))


def _sentence(action: Action) -> str:
    # Mail and chat programs make links of what looks like one, which would let an agent pose as the card.
    text = re.sub(r"(?i)\b(www)\.", r"\1[.]", (action.summary or action.act).replace("://", "[:]//"))
    # They also decode "=?utf-8?...", in a subject, into characters that were never checked.
    return _one_line(text.replace("=?", "= ?"))


def _one_line(text: str) -> str:
    line = " ".join(spelled_out(text).split())
    return line if len(line) <= LONGEST_LINE else f"{line[: LONGEST_LINE - 1]}…"
