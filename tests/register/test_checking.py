import json
import os
import subprocess
from datetime import date

import pytest

from governance.execution.handlers import HANDLERS
from governance.project.stack import own_command
from governance.register import builtins, checks, operations, workspace_file
from governance.register.documents import Document
from governance.runtime.errors import Invalid
from tests.support.company import EMAIL, HIGH, LOW, READ

TODAY = date(2030, 6, 1)
REFUND = HIGH | {
    "proposers": ["support"],
    "schema": {"properties": {"amount": {"type": "number"}}},
    "rules": [{"when": "args.amount > 500", "risk": "critical"}],
}
OPENAPI = {
    "paths": {
        "/orders": {"parameters": [], "get": {"operationId": "listOrders"}, "post": {"x-largest": 2**63 - 1}},
        "/orders/{id}": {"$ref": "#/components/pathItems/order"},
    },
    "components": {"pathItems": {"order": {"delete": {}}}},
}
MAPPED = {
    "listOrders": {"excluded": "Public."},
    "post /orders": {"act": "a"},
    "DELETE /orders/{id}": {"debt": "Needs an act.", "until": "2030-06-01"},
}


def findings(openapi=None, **sections):
    file = workspace_file.parse(Document(json.dumps(sections)))
    found = list(checks.of_file(file, TODAY))
    if openapi:
        found += checks.of_operations(file, operations.from_openapi(Document(json.dumps(openapi))))
    return [f"{'error' if one.fails else 'warning'}: {one.problem}" for one in found]


def canary(act, expect, **arguments):
    return act | {"canary": {"arguments": arguments, "expect": expect}}


@pytest.mark.parametrize(
    "act",
    [
        READ,
        LOW | {"note": True},
        LOW | {"undo": {"drill_date": "2029-06-01"}},
        HIGH | {"status": "stub", "target_date": "2030-06-01"},
        canary(REFUND, "refuse", amount=900),
        canary(REFUND, "hold", amount=5),
        canary(EMAIL, "run", to=["a@team.example"]),
        canary(EMAIL, "hold", to=["a@elsewhere.example"]),
    ],
)
def test_a_sound_act_passes(act):
    assert findings(workspace={"team_domains": ["team.example"]}, acts={"a": act}) == []


@pytest.mark.parametrize(
    ("acts", "expected"),
    [
        (
            {"a": HIGH | {"status": "stub", "target_date": "2030-05-31"}},
            "error: this stub was due on 2030-05-31",
        ),
        ({"a": HIGH | {"status": "stub"}}, "error: a stub needs"),
        (
            {"a": canary(REFUND, "refuse", amount=5)},
            "error: expects `refuse`, but at the loosest settings gets `hold`",
        ),
        (
            {"a": canary(HIGH | {"risk": "medium"}, "hold")},
            "error: expects `hold`, but at the loosest settings gets `run`",
        ),
        ({"a": canary(REFUND, "refuse", amount="900")}, "error: its arguments fail the schema"),
        ({"a.b": READ, "A.b": READ}, "error: is a duplicate of `a.b`"),
        ({"handrail.no.such": READ}, "error: is named as a built-in act"),
        ({"handrail.task.create": READ}, "error: is built in"),
        ({"a": LOW}, "warning: a reversible write with no rehearsed undo"),
        ({"a": LOW | {"undo": {"drill_date": "2029-05-01"}}}, "warning: a reversible write"),
        ({"a": LOW | {"undo": {"drill_date": "2031-01-01"}}}, "warning: a reversible write"),
        ({"a": READ | {"connection": "crm"}}, "warning: `crm` is not in this file"),
    ],
)
def test_each_fault_is_one_finding(acts, expected):
    [found] = findings(acts=acts)
    assert found.startswith(expected)


def test_names_that_differ_only_in_spaces_are_duplicates():
    with pytest.raises(Invalid, match="is listed twice"):
        findings(acts={"a": HIGH, "a ": READ})


def test_every_built_in_act_has_a_handler_of_its_own():
    first, second, *_ = builtins.DEFINITIONS
    assert list(checks.of_handlers(HANDLERS)) == []
    [missing] = checks.of_handlers({name: HANDLERS[name] for name in HANDLERS if name != first})
    assert missing.problem == f"the built-in act `{first}` has no handler"
    assert len(list(checks.of_handlers(HANDLERS | {first: HANDLERS[second]}))) == 2


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, None),
        ({"listOrders": None}, "`GET /orders` is not mapped"),
        ({"DELETE /orders/{id}": None}, "`DELETE /orders/{id}` is not mapped"),
        ({"DELETE /orders/{id}": {"debt": "Later.", "until": "2030-05-31"}}, "this debt was due"),
        ({"post /orders": {"act": "b"}}, "there is no act named `b`"),
        ({"PUT /gone": {"excluded": "Old."}}, "the application has no such operation"),
        ({"GET /orders": {"act": "a"}}, "maps the same operation"),
    ],
)
def test_operations_and_their_mapping_must_agree(change, expected):
    mapped = {key: account for key, account in (MAPPED | change).items() if account}
    found = findings(OPENAPI, acts={"a": HIGH}, operations=mapped)
    assert [problem.startswith(f"error: {expected}") for problem in found] == ([True] if expected else [])


@pytest.mark.parametrize(
    "account", [{}, {"excluded": " "}, {"debt": "Later."}, {"act": "a", "excluded": "No."}]
)
def test_an_operation_needs_exactly_one_full_account(account):
    with pytest.raises(Invalid, match=r"operations\.POST /x"):
        findings(operations={"POST /x": account})


@pytest.mark.parametrize("openapi", [{"info": {}}, {"paths": {"/a": {"$ref": "other.yaml#/a"}}}])
def test_operations_that_cannot_be_read_are_never_passed_over(openapi):
    with pytest.raises(Invalid):
        findings(openapi)


def test_apply_accepts_the_mapping(company):
    assert company.apply(operations=MAPPED).changes == []


def test_the_command_needs_no_services_and_leaves_nothing(tmp_path):
    (tmp_path / "w.yaml").write_text(
        "acts:\n  a: {kind: mutate, risk: Low, reversible: true, external: false}\n"
    )
    (tmp_path / "api.json").write_text(json.dumps(OPENAPI))

    def check(*more):
        environment = os.environ | {"HANDRAIL_HOME": str(tmp_path / "home")}
        command = [*own_command(), "register", "check", "w.yaml", *more]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    warned, failed = check(), check("--openapi", "api.json")
    assert (warned.returncode, failed.returncode) == (0, 1)
    assert warned.stdout.startswith("warning: line 2: acts.a.undo: a reversible write")
    assert failed.stdout.count("is not mapped") == 3
    assert not (tmp_path / "home").exists()
