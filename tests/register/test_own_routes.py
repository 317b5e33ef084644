"""Handrail passes the check that it offers to others."""

from pathlib import Path

import pytest
from django.http import HttpResponse
from django.urls import get_resolver, include, path
from ninja import NinjaAPI

from governance.ledger import clock
from governance.policy import Role
from governance.register import checks, workspace_file
from governance.register.documents import Document
from governance.web.access import page
from tests.support.routes import changing_routes

MAPPING = Path(__file__).with_name("own_routes.yaml")


def problems(routes):
    file = workspace_file.parse(Document.read(MAPPING))
    findings = [*checks.of_file(file, clock.now().date()), *checks.of_operations(file, routes)]
    return {f"{finding.at[-1]}: {finding.problem}" for finding in findings}


def view(request):
    return HttpResponse()


def api_routes():
    api = NinjaAPI(urls_namespace="unmapped")
    api.post("/new/", include_in_schema=False)(view)
    return [route for route in api.urls[0] if str(route.pattern) == "new/"]


def test_every_route_that_changes_something_is_accounted_for():
    found = problems(changing_routes())
    assert not found, "\n".join([f"Bring {MAPPING.name} up to date:", *sorted(found)])


@pytest.mark.parametrize(
    "added",
    [lambda: [path("new/", page(write=Role.ADMIN)(view))], lambda: [path("new/", view)], api_routes],
    ids=["page", "plain view", "API"],
)
def test_an_unmapped_post_route_fails(added):
    routes = changing_routes([*get_resolver().url_patterns, path("x/<int:id>/", include(added()))])
    assert problems(routes) - problems(changing_routes()) == {
        "operations: `POST /x/{id}/new/` is not mapped to an act, an exclusion or dated debt"
    }
