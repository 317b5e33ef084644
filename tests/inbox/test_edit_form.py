import pytest

from inbox.editing import edit
from tests.support.cards import Reader
from tests.support.company import MEDIUM

ITEM = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "count": {"type": "integer", "minimum": 1}},
}
ORDER = MEDIUM | {
    "editable": ["note", "items", "rush", "size", "on", "tip", "extra"],
    "rules": [{"when": "has(args.tip) && args.tip > 5000", "refuse": True, "reason": "Too generous."}],
    "schema": {
        "properties": {
            "note": {"type": "string"},
            "items": {"type": "array", "items": ITEM},
            "rush": {"type": "boolean"},
            "size": {"enum": [1, "1", "large"]},
            "on": {"type": "string", "format": "date"},
            "tip": {"type": "number"},
            "extra": {"type": "object"},
            "timeout": {"type": "integer"},
        }
    },
}
ITEMS = [{"name": "Tent", "count": 2}, {"name": "Pole", "count": 5}]
PROPOSED = {"note": "\r\nOne\r\nTwo ", "items": ITEMS, "size": 1, "tip": 3, "timeout": 600000}


@pytest.fixture
def action(company):
    company.apply(acts={"t.order": ORDER})
    return company.propose("t.order", PROPOSED)


@pytest.fixture
def reader(company, action):
    return Reader(company, action)


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ({}, {}),
        ({"tip": " 3.00 "}, {}),
        ({"timeout": "1"}, {}),
        ({"note": "Uno\r\nDos"}, {"note": "Uno\r\nDos"}),
        ({"tip": " 1,240.50"}, {"tip": 1240.5}),
        (
            {"rush": "true", "size": '"1"', "on": "2027-01-08"},
            {"rush": True, "size": "1", "on": "2027-01-08"},
        ),
        ({"items/1/count": "7"}, {"items": [ITEMS[0], {"name": "Pole", "count": 7}]}),
        ({"items/0:remove": "on", "items/2/name": "Peg"}, {"items": [ITEMS[1], {"name": "Peg"}]}),
        ({"extra": '{"a": [null]}'}, {"extra": {"a": [None]}}),
    ],
)
def test_each_control_keeps_its_type_and_the_rest_is_untouched(company, action, reader, typed, changed):
    assert reader.edit(typed).status == 200
    after = company.reload(action)
    assert (after.arguments, after.edited) == (PROPOSED | changed, bool(changed))
    assert '"timeout":600000' in after.revision.content


def test_emptying_a_number_removes_it(company, action, reader):
    reader.edit({"tip": ""})
    assert "tip" not in company.reload(action).arguments


@pytest.mark.parametrize(
    ("typed", "marked"),
    [
        ({"tip": "12,5"}, ["edit/tip"]),
        ({"tip": "1e999"}, ["edit/tip"]),
        ({"size": '"huge"'}, ["edit/size"]),
        ({"extra": "{"}, ["edit/extra"]),
        ({"items/0:remove": "on", "items/1/count": "0"}, ["edit/items/1/count"]),
        ({"tip": "9000"}, []),
    ],
)
@pytest.mark.parametrize("verb", ["edit", "approve"])
def test_an_invalid_edit_keeps_the_text_and_marks_the_field(company, action, reader, typed, marked, verb):
    typed |= {"note": "My careful words"}
    page = reader.edit(typed, verb)
    assert (page.status, page.invalid) == (422, marked)
    assert ("Correct what is marked" if marked else "Too generous.") in page.text
    kept = page.form("approve")
    assert all(
        kept[f"edit/{path}"] == text
        for path, text in typed.items()
        if "remove" not in path and path != "size"
    )
    assert company.kinds(action) == ["action.held"]


def test_an_edit_shows_its_diff_and_its_revisions(reader):
    reader.edit({"items/1/count": "7"})
    page = reader.edit({"note": "\nOne\nThree "})
    assert "<del>Two</del><ins>Three</ins>" in page.html
    assert "Items, 2, Count 5 7" in page.text
    assert "Revision 2, by" in page.text
    assert "Approve edited version" in page.text


def test_one_field_is_reset_and_nothing_is_saved_until_asked(company, action, reader):
    reader.edit({"items/0:remove": "on", "tip": "4"})
    fields = reader.edit({"tip": "5", "items/0/count": "9"}, reset="items").form("approve")
    assert (fields["edit/items/0/count"], fields["edit/tip"]) == ("2", "5")
    assert company.reload(action).revision.number == 2
    reader.post("edit", fields)
    assert company.reload(action).arguments == PROPOSED | {"tip": 5}


def test_approving_from_the_form_approves_what_was_typed(company, action, reader):
    reader.edit({"tip": "4"}, "approve")
    assert action.approvals.get().revision.arguments["tip"] == 4
    assert company.reload(action).status == "ready"


def test_a_stale_form_shows_the_new_revision_and_what_was_typed(company, action, reader):
    fields = reader.open("?edit").form("approve")
    edit(action, {"tip": 77}, revision=1, actor=company.member("owner"))
    page = reader.post("approve", fields | {"edit/note": "My careful words"})
    assert page.status == 409
    assert "Note My careful words" in page.text
    assert "Tip 77" in page.text
    assert company.kinds(action) == ["action.held", "action.edited"]


def test_hidden_characters_show_while_editing(company, action):
    assert (
        "payU+202Eroll"
        in Reader(company, company.propose("t.order", {"note": "pay\u202eroll"})).open("?edit").text
    )


def test_a_very_long_list_is_edited_as_json(company, action):
    fields = Reader(company, company.propose("t.order", {"items": ITEMS * 500})).open("?edit").form("approve")
    assert fields["edit/items"].count("Tent") == 500
