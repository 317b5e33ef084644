"""An agent's limits are exact however many proposals come at once."""

import pytest

from governance.gate import rates
from tests.support.company import MEDIUM
from tests.support.together import at_once, propose_out_of_turn


def held_after(company, count, **limits):
    """How many of that many proposals at once, at 3 credits each, get past the limits."""
    company.apply(
        agents=[{"name": "bot", "limits": {"waiting": 0, **limits}}], acts={"t.dear": MEDIUM | {"cost": 3}}
    )
    return [action.status for action in at_once(count, lambda _: company.propose("t.dear"))].count("held")


@pytest.mark.parametrize("limits", [{"credits_per_day": 3}, {"waiting": 1}])
def test_without_taking_turns_a_limit_would_be_overshot(committed, company, monkeypatch, limits):
    propose_out_of_turn(company, monkeypatch)
    assert held_after(company, 2, **limits) == 2


@pytest.mark.parametrize("limits", [{"credits_per_day": 17}, {"waiting": 5}])
def test_a_limit_is_met_exactly(committed, company, limits):
    assert held_after(company, 16, **limits) == 5
    assert sum(company.workspace.actions.values_list("cost", flat=True)) == 15


def test_the_request_rate_is_met_exactly(committed, company):
    company.apply(agents=[{"name": "bot", "limits": {"requests_per_minute": 5}}])
    statuses = at_once(12, lambda _: company.api("GET", "/acts").status_code)
    assert sorted(statuses) == [200] * 5 + [rates.TooFast.status] * 7
