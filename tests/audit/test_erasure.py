from datetime import timedelta

import pytest
from django.db import connection

from governance.actions.models import Action
from governance.audit import erasure, indexing, retention
from governance.ledger import actors, clock, exporting
from governance.policy import Assurance
from governance.runtime.errors import Forbidden, Invalid
from inbox.decisions import NeedsStepUp
from tests.support.audits import key_of, receipt_of, saved, whole_life
from tests.support.company import Company
from tests.support.factors import confirmed
from tests.support.ledgers import verify

WORDS = "zelda|quince|marmalade|chutney|kumquats|gooseberry|yorick|rhubarb"


def tables_holding(pattern, company, action):
    """Every table is searched, so that one added later cannot keep a copy unnoticed."""
    entry_ids = "|".join(rf"^\({entry.pk}," for entry in company.entries(action))
    with connection.cursor() as cursor:
        found = set()
        for table in connection.introspection.table_names():
            cursor.execute(
                f"SELECT 1 FROM {table} row WHERE row::text ~ %s AND row::text ~* %s LIMIT 1",
                [f"{action.pk}|{entry_ids}", pattern],
            )
            found |= {table} if cursor.fetchone() else set()
    return found


def test_an_owners_order_erases_every_copy_and_every_proof_stays_valid(company, tmp_path):
    action = whole_life(company, run="r", idempotency_key="once")
    pattern = f"{WORDS}|{action.salt}|{action.fingerprint}|{action.request_digest}"
    client, key, old_receipt = company.client("owner"), key_of(company), receipt_of(company, action)
    indexing.catch_up(company.workspace.pk)
    exporting.export(company.workspace.pk, tmp_path / "before")
    assert {"actions_action", "actions_revision", "inbox_approval", "audit_line"} <= tables_holding(
        pattern, company, action
    )

    url = f"{company.root}audit/retention/erase/?q=zelda"
    assert client.get(url).context["actions"] == [action]
    card = client.post(url, {"action": action.pk, "why": "Request 12"}).url
    order = Action.objects.get(pk=card.split("/")[-2])
    assert (order.status, order.role, company.reload(action).erased_at) == ("held", "owner", None)
    with pytest.raises(NeedsStepUp):
        company.approve(order, "owner", assurance=Assurance.SESSION)
    assert company.perform(company.approve(order, "owner")).result == {"erased": 1, "skipped": 0}
    indexing.catch_up(company.workspace.pk)

    assert tables_holding(pattern, company, action) == set()
    assert company.entries(action)[-1].data["order"] == str(order.pk)
    exporting.export(company.workspace.pk, tmp_path / "after")
    assert "They begin with" in verify(tmp_path / "after", key, "--since", tmp_path / "before/checkpoint")
    assert "The content matches" in verify(saved(old_receipt, tmp_path), key)
    assert "Its content was erased" in verify(saved(receipt_of(company, action), tmp_path), key)


def test_pages_and_replies_work_on_erased_actions(company):
    actions = [
        whole_life(company, run="r"),
        company.propose("t.made_up", run="r", idempotency_key="once"),
        company.reject(company.propose(run="r"), "No."),
    ]
    assert erasure.erase(company.workspace.pk, [action.pk for action in actions], actor=actors.CLOCK) == 3
    client = company.client("owner")
    for action in actions:
        reply = company.api("GET", f"/actions/{action.pk}").json()
        assert (reply["status"], reply["arguments"], reply["rules"]) == (action.status, {}, action.rules)
        for path in (f"inbox/{action.pk}/", f"audit/actions/{action.pk}/"):
            assert "The content was erased" in client.get(company.root + path).text
    for path in ("audit/", "audit/approvals/", "runs/actions/", f"runs/{actions[0].run_id}/"):
        assert "(content erased)" in client.get(company.root + path).text
    assert company.propose("t.made_up", run="r", idempotency_key="once") == actions[1]


def test_only_an_owner_orders_it_and_only_for_actions_that_are_over(company):
    over, owner = company.propose("t.made_up"), company.member("owner")
    with pytest.raises(Forbidden):
        erasure.order([over.pk], "why", actor=company.member("admin"))
    for other in (company.propose(), Company().propose("t.made_up")):
        with pytest.raises(Invalid):
            erasure.order([over.pk, other.pk], "why", actor=owner)
        assert erasure.erase(company.workspace.pk, [other.pk], actor=actors.CLOCK) == 0
    assert company.propose(erasure.ACT, {"actions": [str(over.pk)], "why": "tidy"}).rules == ["standing"]


def test_shortening_retention_needs_an_owners_step_up(company):
    url, workspace_id = f"{company.root}audit/retention/", company.workspace.pk
    assert confirmed(company.client("admin")).post(url, {"days": 30}).status_code == 403
    assert company.client("owner").post(url, {"days": 30}).status_code == 403
    assert confirmed(company.client("owner")).post(url, {"days": 0}).status_code == 422
    assert retention.days_kept(workspace_id) is None
    confirmed(company.client("owner")).post(url, {"days": 30})
    for days, kept in ((29, 30), (60, 60), ("", None)):
        company.client("owner").post(url, {"days": days})
        assert retention.days_kept(workspace_id) == kept
    assert company.kinds().count("retention.changed") == 3


def test_the_sweep_erases_what_ended_long_enough_ago_and_comes_back_for_the_rest(company, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    start = clock.now()

    def sweep_on(day):
        monkeypatch.setattr(clock, "now", lambda: start + timedelta(days=day))
        retention.sweep(company.workspace.pk)
        return set(company.workspace.actions.exclude(erased_at=None))

    slow = company.propose("t.low")
    old = {company.propose("t.made_up") for _ in range(3)}
    retention.set_retention(10, actor=company.member("owner"))
    assert sweep_on(9) == set()
    assert sweep_on(11) == old
    company.api("POST", f"/actions/{slow.pk}/cancel")
    assert sweep_on(20) == old
    assert sweep_on(22) == old | {slow}
    assert [entry.data["count"] for entry in company.entries() if entry.kind == "retention.swept"] == [
        2,
        1,
        1,
    ]


def test_a_task_that_an_action_made_is_erased_with_it(company):
    company.apply(workspace={"level": "autonomous"})
    action = company.perform(company.propose("handrail.task.create", {"title": "Call Zelda"}))
    assert "automation_task" in tables_holding(WORDS, company, action)
    erasure.erase(company.workspace.pk, [action.pk], actor=actors.CLOCK)
    assert tables_holding(WORDS, company, action) == set()
