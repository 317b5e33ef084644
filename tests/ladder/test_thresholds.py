import pytest
from django.db import DatabaseError, transaction

from governance.policy import Assurance
from governance.register import rulebook
from governance.runtime.errors import Forbidden
from inbox.decisions import NeedsStepUp
from ladder import thresholds
from ladder.models import ThresholdSet
from tests.support.ladder import Ladder


def in_force(company, act):
    return thresholds.in_force(rulebook.current(company.workspace.pk).workspace, act)


def test_an_acts_own_values_come_first_then_the_workspaces(company):
    ladder = Ladder(company, limits={"window": 100, "edit_limit": 10})
    ladder.set_thresholds(act="t.note", edit_limit=5)
    own = in_force(company, "t.note")
    assert (own.edit_limit, own.window, own.promote_min, in_force(company, "t.low").edit_limit) == (
        5,
        100,
        20,
        10,
    )


def test_a_set_that_can_never_be_met_is_refused(company):
    ladder = Ladder(company, limits={"act": "t.note", "promote_min": 45})
    for values, why in (
        ({"window": 30}, "30 passes out of 30 score 0.886"),
        ({"promote_min": 51}, "51 samples to go up"),
        ({"demote_min": 51}, "51 samples to come down"),
        ({"demote_floor": 0.01}, "would demote no one"),
        ({"window": 40}, "t.note has of its own"),
        ({"act": "t.read"}, "names no act"),
    ):
        assert why in ladder.set_thresholds(**values).result["error"]
    assert in_force(company, "t.low").window == 50


def test_any_other_write_is_refused(company):
    ladder = Ladder(company)
    row = ThresholdSet(workspace=company.workspace, chosen={"promote_min": 1}, action=ladder.run())
    with pytest.raises(Forbidden, match="only through the act"):
        row.save()
    for attempt in (
        lambda: ThresholdSet.objects.bulk_create([row]),
        lambda: ThresholdSet.objects.update(chosen={}),
        lambda: ThresholdSet.objects.all().delete(),
    ):
        with pytest.raises(DatabaseError, match=r"only through the act|append-only"), transaction.atomic():
            attempt()


def test_the_form_tries_a_set_and_an_owner_confirms_it_with_a_code(company):
    ladder = Ladder(company, "assisted")
    for _ in range(3):
        ladder.run(0.8)
    url = f"{company.root}ladder/thresholds/?act=t.note"
    ((_, present, tried),) = company.client("manager").get(f"{url}&try=&pass_score=0.9").context["rows"]
    assert (present.eligible_now, present.demotions, tried.eligible_now, tried.demotions) == (
        True,
        0,
        False,
        1,
    )
    assert "can never be met" in company.client("owner").post(url, {"window": 2}).text
    assert company.client("admin").post(url, {"pass_score": 0.9}).status_code == 403

    card = company.client("owner").post(url, {"pass_score": 0.9}).url
    action = company.workspace.actions.get(pk=card.split("/")[-2])
    with pytest.raises(Forbidden):
        company.approve(action, "admin")
    with pytest.raises(NeedsStepUp):
        company.approve(action, "owner", assurance=Assurance.SESSION)
    assert in_force(company, "t.note").pass_score == 0.7
    company.perform(company.approve(action, "owner"))
    assert in_force(company, "t.note").pass_score == 0.9
