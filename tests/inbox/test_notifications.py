import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction

from governance.actions import moves
from governance.actions.models import Action
from governance.effectors import webhook
from governance.ledger import clock, sealing
from inbox.models import Message
from inbox.notifications import agents, outbox, people
from tests.support.company import MEDIUM, SECRET
from tests.support.receivers import free_port


@pytest.fixture
def sweep(company, monkeypatch):
    """Runs the sweeps as if that much time had passed."""
    real = clock.database_now
    Message.objects.all().delete()

    def sweep(**later):
        monkeypatch.setattr(clock, "database_now", lambda: real() + timedelta(**later))
        company.workspace.refresh_from_db()
        people.tell(company.workspace)
        sealing.seal(company.workspace.pk)
        agents.tell(company.workspace)
        outbox.send_due()

    return sweep


def readers(mail):
    return sorted(message.to[0].partition("@")[0] for message in mail)


def test_a_burst_is_one_message_and_one_reminder(company, sweep, mailoutbox):
    for role in ("rep", "manager", "auditor"):
        company.member(role)
    for _ in range(100):
        company.propose("t.high")
    sweep(seconds=11), sweep(minutes=5)
    assert readers(mailoutbox) == ["manager"]
    assert "100 actions need a decision" in mailoutbox[0].subject
    sweep(hours=19), sweep(hours=20)
    assert [message.subject for message in mailoutbox[1:]] == ["Sample Co: 100 actions will expire soon"]

    before, client = company.kinds(), company.client("manager")
    links = re.findall(r"http://[^/]+(\S+)", mailoutbox[0].body)
    assert [client.get(link).status_code for link in links] == [200] * 6
    assert company.kinds() == before


def test_a_reminder_escalates_past_the_assignee(company, sweep, mailoutbox):
    company.member("manager")
    Action.objects.filter(pk=company.propose().pk).update(assignee=company.member("rep"))
    sweep(seconds=11)
    assert readers(mailoutbox) == ["rep"]
    sweep(hours=19)
    assert readers(mailoutbox[1:]) == ["manager", "rep"]


def test_mail_that_the_server_did_not_take_is_shown_and_sent_later(company, sweep, settings, mailbox):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    manager = company.client("manager")
    company.propose("t.high")
    sweep(seconds=11)
    assert "The mail server did not take it" in manager.get(f"{company.root}inbox/health/").text
    settings.EMAIL_PORT = urlsplit(mailbox.url).port
    sweep(seconds=20), sweep(minutes=5)
    assert (len(mailbox.messages), outbox.troubles(company.workspace.pk)) == (1, [])


def test_an_agents_text_stays_text(company, sweep, mailoutbox, receiver):
    company.member("rep")
    chat = {"name": "chat", "kind": "slack", "url": receiver.url, "channel": "#team", "secret_env": "SECRET"}
    company.apply(connections=[chat], acts={"t.say": MEDIUM | {"summary": "Say {text}"}})
    company.apply(workspace={"chat_connection": "chat"})
    company.propose("t.say", {"text": "<!channel>\r\nBcc: a@b.example https://c.example"})
    sweep(seconds=11)
    (delivery,) = receiver.deliveries
    assert "&lt;!channel&gt;" in delivery.json["text"] and "https://c" not in delivery.json["text"]
    assert "Bcc" in mailoutbox[0].subject and mailoutbox[0].message()["Bcc"] is None


def test_webhooks_are_signed_and_retried_a_bounded_number_of_times(company, sweep, receiver):
    company.connect(receiver)
    company.apply(agents=[{"name": "bot", "webhook": "hook"}])
    company.reject(company.propose(), "No")
    company.approve(company.propose())
    late = company.propose()
    Action.objects.filter(pk=late.pk).update(expires_at=clock.now())
    with transaction.atomic():
        moves.expire_if_due(company.reload(late))
    sweep(), sweep()
    told = [webhook.signer(SECRET).verify(one.body, one.headers) for one in receiver.deliveries]
    assert [one["type"] for one in told] == ["action.rejected", "action.approved", "action.expired"]
    assert told[0]["data"]["feedback"] == "No"

    receiver.default = (500, {})
    company.reject(company.propose())
    for day in range(10):
        sweep(days=day)
    ids = [one.headers["webhook-id"] for one in receiver.deliveries[3:]]
    assert ids == [ids[0]] * 8
    assert "Given up after 8" in company.client("manager").get(f"{company.root}inbox/health/").text


def test_sweeps_at_once_say_it_once(committed, company, mailoutbox):
    email = company.member("rep").email
    Action.objects.filter(pk=company.propose().pk).update(updated_at=clock.now() - timedelta(minutes=1))

    def run(_):
        people.tell(company.workspace)
        outbox.send_due()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    assert [message.to for message in mailoutbox].count([email]) == 1
