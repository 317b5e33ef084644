"""What stands between a `ready` row and its effect."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction

from governance.actions.models import Action, Revision
from governance.ledger import clock
from governance.runtime.errors import Conflict
from inbox.models import Approval, Use
from tests.support.company import LOW, MEDIUM

MOVED = {"name": "hook", "kind": "webhook", "url": "http://127.0.0.1/elsewhere", "secret_env": "SECRET"}


@pytest.fixture(autouse=True)
def acts(company, receiver):
    company.connect(receiver)
    company.apply(acts={"t.held": MEDIUM | {"connection": "hook"}, "t.free": LOW | {"connection": "hook"}})


def test_arguments_changed_in_sql_are_blocked_even_with_a_matching_digest(company, receiver):
    for action in (company.approve(company.propose("t.held")), company.propose("t.free")):
        forged = '{"n":"other"}'
        Revision.objects.filter(action=action).update(content=forged, digest=action.digest_of(forged))
        assert company.perform(action).status == "blocked"
        assert company.entries(action)[-1].data["cause"] == "altered"
    assert receiver.deliveries == []


def test_a_status_flipped_to_ready_in_sql_is_blocked(company, receiver):
    done = company.perform(company.propose("t.free"))
    for action in (company.reject(company.propose("t.held")), company.propose("t.held"), done):
        Action.objects.filter(pk=action.pk).update(status="ready", held_at=None, verdict="run")
        assert company.perform(action).status == "blocked"
        assert company.kinds(action)[-1] == "action.blocked"
    assert len(receiver.deliveries) == 1


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"acts": {"t.held": MEDIUM | {"connection": "hook", "status": "retired"}}}, "unknown_act"),
        ({"workspace": {"stopped": True}}, "stopped"),
        ({"acts": {"t.held": MEDIUM}}, "rerouted"),
        ({"connections": [MOVED]}, "signature"),
    ],
)
def test_a_change_after_approval_blocks(company, receiver, change, rule):
    action = company.approve(company.propose("t.held"))
    company.apply(**change)
    action = company.perform(action)
    assert (action.status, action.rules, receiver.deliveries) == ("blocked", [rule], [])


def test_an_allowed_action_that_would_now_be_held_goes_to_the_inbox(company, receiver):
    action = company.propose("t.free")
    company.apply(workspace={"level": "manual"})
    action = company.perform(action)
    assert (action.status, action.rules, receiver.deliveries) == ("held", ["level"], [])
    assert company.perform(company.approve(action)).status == "succeeded"


def test_loosening_the_rules_releases_nothing_that_was_held_or_rejected(company, receiver):
    held, rejected = company.propose("t.held"), company.reject(company.propose("t.held"))
    company.apply(workspace={"level": "autonomous"})
    assert [company.perform(held).status, company.perform(rejected).status] == ["held", "rejected"]
    assert receiver.deliveries == []


def test_a_late_click_is_recorded_as_an_expiry(company):
    action = company.propose("t.held")
    Action.objects.filter(pk=action.pk).update(expires_at=clock.now() - timedelta(milliseconds=1))
    with pytest.raises(Conflict, match="expired"):
        company.approve(action)
    assert company.kinds(action) == ["action.held", "action.expired"]
    assert company.api("GET", f"/actions/{action.pk}").json()["status"] == "expired"


def test_the_database_refuses_a_second_use_and_a_placeholder(company):
    approval = company.perform(company.approve(company.propose("t.held"))).approvals.get()
    with pytest.raises(IntegrityError), transaction.atomic():
        Use.objects.create(approval=approval, at=clock.now())
    for pointer in ("", "TBD", "ticket:Various", "ticket: n/a"):
        with pytest.raises(IntegrityError, match="points_at_something"), transaction.atomic():
            Approval.objects.filter(pk=approval.pk).update(artifact=pointer)
