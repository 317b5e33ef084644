import json

import pytest

from governance.console.applying import apply
from governance.ledger.actors import COMMAND_LINE
from governance.register import catalogues, workspace_file
from governance.register.documents import Document
from governance.runtime.errors import Invalid
from tests.support.shared import shared, shared_lines

TEXT = {"type": "string"}
SEND = {"properties": {"to": TEXT, "message_id": TEXT, "body": TEXT, "reason": TEXT | {"enum": ["a", "1e5"]}}}


def imported(document, toolkit="x"):
    return catalogues.as_workspace_file(catalogues.suggestions(document, toolkit))


@pytest.mark.parametrize(
    "catalogue",
    [
        {"tools": [{"name": "send", "inputSchema": SEND}]},
        {"jsonrpc": "2.0", "result": {"tools": [{"name": "send", "inputSchema": SEND}]}},
        [{"type": "function", "function": {"name": "send", "parameters": SEND}}],
        [{"name": "send", "parameters": SEND}],
    ],
)
def test_a_tool_is_suggested_as_held_with_only_its_prose_editable(catalogue):
    text = imported(Document(json.dumps(catalogue, indent="\t")))
    act = workspace_file.parse(Document(text)).acts["x.send"]
    assert (act.risk, act.reversible, act.external, act.editable, act.recipients) == (
        "high",
        False,
        True,
        ["body"],
        [],
    )
    assert act.arguments_schema == SEND
    assert "recipients: [to]" in text


def test_the_bounds_of_a_64_bit_integer_become_those_of_an_argument():
    schema = {"properties": {"id": {"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1}}}
    text = imported(Document(json.dumps([{"name": "get", "parameters": schema}])))
    bounded = workspace_file.parse(Document(text)).acts["x.get"].properties["id"]
    assert bounded == {"type": "integer", "minimum": 1 - 2**53, "maximum": 2**53 - 1}


def test_a_catalogue_with_a_fault_names_its_line():
    with pytest.raises(Invalid, match=r"line 2: \[1\]: `a` is listed twice"):
        imported(Document('[{"name": "a"},\n {"name": "a"}]'))


@pytest.mark.parametrize(
    "name", ["filesystem", "git", "github", "memory", "slack", "tau-airline", "tau-retail"]
)
def test_a_public_catalogue_imports_with_its_schemas_whole(name):
    path = shared(f"catalogues/{name}.json")
    acts = workspace_file.parse(Document(imported(Document.read(path)))).acts
    for tool in json.loads(path.read_text())["tools"]:
        act = acts[f"x.{tool['name']}"]
        assert act.arguments_schema == tool["inputSchema"]
        assert (act.kind == "read") == (tool.get("annotations", {}).get("readOnlyHint") is True)


def test_every_reference_retail_call_is_held(company, django_assert_max_num_queries):
    text = imported(Document.read(shared("catalogues/tau-retail.json")), "retail")
    apply(Document(text), slug=company.slug, actor=COMMAND_LINE)
    calls = shared_lines("calls/tau-retail-gold-writes.jsonl")
    for index, call in enumerate(calls):
        body = {"act": f"retail.{call['tool']}", "arguments": call["arguments"], "run": f"call-{index}"}
        assert company.api("POST", "/actions", body).json()["status"] == "held"
    assert company.workspace.actions.filter(status="held").count() == len(calls) == 946

    manager = company.client("manager")
    with django_assert_max_num_queries(40):
        assert manager.get(f"{company.root}inbox/").status_code == 200
