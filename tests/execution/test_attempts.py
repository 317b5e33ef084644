"""Only what is known to have had no effect is tried again."""

import pytest
from standardwebhooks import Webhook

from governance.actions.models import Action
from governance.ledger import clock
from tests.support.company import LOW, MEDIUM, SECRET
from tests.support.receivers import HANG_UP, Receiver


@pytest.fixture(autouse=True)
def acts(company, receiver):
    company.connect(receiver)
    company.apply(acts={"t.hook": MEDIUM | {"connection": "hook"}})


def to_the_end(company, action):
    for _ in range(10):
        Action.objects.filter(pk=action.pk, retry_at__isnull=False).update(retry_at=clock.now())
        action = company.perform(action)
    return action


def approved(company):
    return company.approve(company.propose("t.hook", {"a": "é"}))


def test_a_webhook_is_signed_and_delivered_once(company, receiver):
    action = to_the_end(company, approved(company))
    (delivery,) = receiver.deliveries
    assert Webhook(SECRET).verify(delivery.body, delivery.headers) == {
        "type": "t.hook",
        "id": str(action.pk),
        "data": {"a": "é"},
    }
    assert (action.status, action.result) == ("succeeded", {"status": 200, "body": {"ok": True}})
    assert SECRET.removeprefix("whsec_") not in company.workspace.connections.get().encrypted_secret


@pytest.mark.parametrize(
    ("reply", "status", "deliveries"),
    [
        ((400, {}), "failed", 1),
        ((302, {}, {"location": "/other"}), "failed", 1),
        ((500, {}), "unknown", 1),
        ((503, {}), "unknown", 1),
        ((503, {}, {"retry-after": 1}), "failed", 4),
        (HANG_UP, "unknown", 1),
        ((429, {}), "failed", 4),
    ],
)
def test_each_kind_of_reply(company, receiver, reply, status, deliveries):
    receiver.default = reply
    action = to_the_end(company, approved(company))
    assert (action.status, len(receiver.deliveries)) == (status, deliveries)
    assert {delivery.headers["webhook-id"] for delivery in receiver.deliveries} == {str(action.pk)}


def test_an_uncertain_delivery_is_repeated_only_to_a_receiver_that_deduplicates(company, receiver):
    company.connect(receiver, deduplicates=True)
    receiver.replies = [HANG_UP]
    assert (to_the_end(company, approved(company)).status, len(receiver.deliveries)) == ("succeeded", 2)
    receiver.replies = [HANG_UP, (400, {})]
    assert to_the_end(company, approved(company)).status == "unknown"


def test_a_retry_waits_its_turn_and_asks_the_policy_again(company, receiver):
    receiver.replies = [(429, {}, {"retry-after": 600})]
    action = company.perform(company.perform(approved(company)))
    assert (action.status, len(receiver.deliveries)) == ("running", 1)
    company.apply(workspace={"stopped": True})
    assert (to_the_end(company, action).status, len(receiver.deliveries)) == ("blocked", 1)


@pytest.mark.parametrize(("reply", "answer", "end"), [(429, 200, "cancelled"), (500, 409, "succeeded")])
def test_a_retry_can_be_cancelled_only_if_nothing_can_have_arrived(company, receiver, reply, answer, end):
    company.connect(receiver, deduplicates=True)
    receiver.replies = [(reply, {})]
    action = company.perform(approved(company))
    assert company.api("POST", f"/actions/{action.pk}/cancel").status_code == answer
    assert to_the_end(company, action).status == end


def test_an_unlisted_private_host_is_never_contacted(company, receiver, monkeypatch):
    monkeypatch.delenv("HANDRAIL_PRIVATE_HOSTS")
    action = to_the_end(company, approved(company))
    assert (action.status, receiver.deliveries) == ("failed", [])
    assert "HANDRAIL_PRIVATE_HOSTS" in action.result["error"]


def test_an_agent_may_have_its_own_account(company, receiver):
    with Receiver() as own:
        company.connect(own, "own")
        company.apply(
            agents=[{"name": "bot", "connections": {"hook": "own"}}],
            acts={"t.hook": LOW | {"connection": "hook"}},
        )
        company.perform(company.propose("t.hook"))
        assert (len(own.deliveries), receiver.deliveries) == (1, [])


def test_whatever_a_receiver_answers_can_be_stored_and_shown(company, receiver):
    receiver.replies = [(200, b'{"a": NaN, "b": "\\u0000\\ud800"}')]
    action = to_the_end(company, approved(company))
    assert company.api("GET", f"/actions/{action.pk}").json()["status"] == "succeeded"


def test_a_secret_without_its_padding_signs_as_the_receiver_expects(company, receiver):
    company.environment["SECRET"] = unpadded = SECRET.rstrip("=")
    company.connect(receiver)
    to_the_end(company, approved(company))
    (delivery,) = receiver.deliveries
    assert Webhook(unpadded).verify(delivery.body, delivery.headers)["type"] == "t.hook"
