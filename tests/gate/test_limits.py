from django.db import connection

from tests.support.automation import Clock
from tests.support.company import LOW


def limit(company, **limits):
    company.apply(agents=[{"name": "bot", "limits": limits}], acts={"t.dear": LOW | {"cost": 4}})


def test_credits_are_charged_at_proposal_and_renew_at_midnight(company, monkeypatch):
    clock = Clock(monkeypatch, "2031-03-03T23:59Z")
    limit(company, credits_per_day=5)
    actions = [company.propose(act) for act in ("t.dear", "t.dear", "t.medium", "t.low")]
    assert [(action.status, action.cost) for action in actions] == [
        ("ready", 4),
        ("refused", 0),
        ("held", 1),
        ("refused", 0),
    ]
    assert actions[1].rules == ["budget"]
    clock.forward(minutes=1)
    assert company.propose("t.dear").status == "ready"


def test_a_replay_is_not_charged_again(company):
    limit(company, credits_per_day=5)
    for _ in range(3):
        company.propose("t.dear", {}, idempotency_key="k")
    assert company.propose("t.low").status == "ready"


def test_a_decision_makes_room_under_the_waiting_limit(company):
    limit(company, waiting=2)
    first, _, third = (company.propose() for _ in range(3))
    assert (third.status, third.rules) == ("refused", ["budget"])
    company.reject(first)
    assert company.propose().status == "held"


def test_past_the_request_rate_is_429_with_retry_after_until_the_minute_ends(company):
    limit(company, requests_per_minute=2)
    replies = [company.api("POST", "/actions", {"act": "t.low", "arguments": {}}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert 1 <= int(replies[2]["Retry-After"]) <= 60
    assert company.workspace.actions.count() == 2
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE gate_requests SET since = since - interval '1 minute' WHERE agent_id = %s",
            [company.agent().pk],
        )
    assert company.api("GET", "/acts").status_code == 200
