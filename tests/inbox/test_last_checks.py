import pytest

from governance.runtime.errors import Conflict
from inbox.editing import edit
from tests.support.company import EMAIL, MEDIUM


def test_a_draft_to_someone_since_suppressed_is_not_handed_off(company):
    company.apply(acts={"t.draft": EMAIL | {"proposal_only": True}})
    draft = company.propose("t.draft", {"to": ["dana@customer.example"]})
    company.apply(suppressed=["dana@customer.example"])
    with pytest.raises(Conflict, match="suppression list"):
        company.approve(draft)
    assert company.reload(draft).status == "held"


def test_a_form_that_names_no_revision_approves_only_what_was_never_edited(company):
    company.apply(acts={"t.medium": MEDIUM | {"editable": ["n"]}})
    plain = company.propose()
    edited = edit(company.propose(), {"n": "other"}, revision=1, actor=company.member("manager"))
    for action in (plain, edited):
        company.client("rep").post(f"{action.get_absolute_url()}approve/")
    assert [company.reload(action).status for action in (plain, edited)] == ["ready", "held"]
