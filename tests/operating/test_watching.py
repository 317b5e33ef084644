"""The status page, the metrics and the readiness probe."""

from datetime import timedelta

import pytest
from django.core.cache import cache
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from governance.ledger import clock, sealing
from governance.project.operating import vitals
from tests.support.company import MEDIUM, Company

TOKEN = "a-sample-metrics-token"


def scrape(token=TOKEN):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


def figures(company):
    families = text_string_to_metric_families(scrape().text)
    samples = [
        one for family in families for one in family.samples if one.labels.get("workspace") == company.slug
    ]
    return {one.labels.get("status", one.name.removeprefix("handrail_")): one.value for one in samples}


@pytest.fixture
def untaken(company, receiver, monkeypatch):
    """An action that was approved a minute ago, and that no worker has taken."""
    company.connect(receiver)
    company.apply(acts={"t.hook": MEDIUM | {"connection": "hook"}})
    action = company.approve(company.propose("t.hook"))
    later = clock.database_now() + timedelta(minutes=1)
    monkeypatch.setattr(clock, "database_now", lambda: later)
    return action


def test_metrics_need_the_token(settings):
    assert scrape("").status_code == 404
    settings.METRICS_TOKEN = TOKEN
    assert [scrape(token).status_code for token in ("", "wrong", "é")] == [401] * 3


def test_metrics_count_open_work_and_sealing(company, untaken, settings):
    settings.METRICS_TOKEN = TOKEN
    company.propose("t.high")
    found = figures(company)
    assert (found["held"], found["ready"], found["running"], found["stuck_actions"]) == (1, 1, 0, 1)
    assert found["unsealed_entries"] == len(company.entries()) and found["sealing_lag_seconds"] >= 60
    sealing.seal(company.workspace.pk)
    found = figures(company)
    assert (found["sealed_entries_total"], found["sealing_lag_seconds"]) == (len(company.entries()), 0)


def test_the_status_page_lists_only_its_own_stuck_work(company, untaken):
    page = company.client("manager").get(f"{company.root}settings/status/").text
    assert str(untaken.pk) in page and "The oldest unsealed entry has waited" in page
    other = Company()
    assert "Nothing is stuck" in other.client("auditor").get(f"{other.root}settings/status/").text


def test_a_silent_scheduler_is_told_from_a_silent_worker(company):
    cache.delete("pulse/scheduler")
    vitals.beat("worker")
    page = company.client("manager").get(f"{company.root}settings/status/").text
    assert "handrail scheduler" in page and "handrail worker" not in page


def test_a_broker_address_that_means_nothing_is_not_ready(db, settings):
    settings.BROKER_URL = "redis://localhost:port"
    reply = Client().get("/readyz")
    assert (reply.status_code, reply.json()["broker"]) == (503, False)
