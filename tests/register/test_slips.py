import pytest

from governance.register import workspace_file
from governance.register.documents import Document
from governance.runtime.errors import Invalid

ACT = "acts:\n  a: {kind: read, risk: low, reversible: true, external: false, %s}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("workspace:\n\tslug: acme", "line 2: .* spaces, not tabs"),
        ("```yaml\nacts: {}\n```", "line 1: .* Remove the ```"),
        ('// Ours\n{\n"acts": {}}', "takes no comments"),
        ("workspace:\n  slug:\xa0acme\n  name: Acme", "no-break space on line 2"),
        (ACT % "target_date: 04/03/2030", "line 2: .* year-month-day.* not '04/03/2030'"),
        ("# Nothing but a comment\n", "The file is empty"),
        (ACT % "schema: {default: !!binary aGk=}", "line 2: .*binary"),
    ],
)
def test_a_slip_in_a_file_is_named(text, cause):
    with pytest.raises(Invalid, match=cause):
        workspace_file.parse(Document(text))


def test_keys_are_text_as_in_json():
    assert Document("a: &a {200: x}\nb: {<<: *a, true: y}").data["b"] == {"200": "x", "true": "y"}
