"""The whole way through: the official client, the gateway, the real mcp-server-git, and people in a browser."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_usable
from tests.support.company import HIGH, READ
from tests.support.upstreams import McpAgent, about, said

MESSAGE = {"type": "object", "properties": {"repo_path": {"type": "string"}, "message": {"type": "string"}}}


@pytest.fixture
def git(tmp_path, staffed):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    git("init", "--quiet")
    git("config", "user.name", "Sample Author")
    git("config", "user.email", "author@sample.example")
    git("commit", "--quiet", "--allow-empty", "--message", "Begin")
    staffed.apply(
        connections=[
            {"name": "git", "kind": "mcp", "command": ["mcp-server-git", "--repository", str(tmp_path)]}
        ],
        acts={
            "git.git_status": READ | {"connection": "git"},
            "git.git_commit": HIGH | {"connection": "git", "schema": MESSAGE, "editable": ["message"]},
        },
    )
    return git


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_commit_waits_is_edited_and_lands_once(live, staffed, git, tmp_path, open_page, mode, version):
    async def spoken(client):
        return client.protocol_version

    agent, repository = McpAgent(live, staffed, mode), str(tmp_path)
    assert agent.run(spoken) == version
    (tmp_path / "notes.txt").write_text("sample")
    git("add", "notes.txt")
    assert "notes.txt" in said(agent.call("git.git_status", repo_path=repository))

    held = agent.call("git.git_commit", repo_path=repository, message="stuff")
    assert held.is_error and git("log", "--format=%s") == "Begin\n"
    card = open_page(about(held)["url"], staffed.member("manager"))
    card.locator('[data-key="e"]').click()
    card.get_by_label("Message", exact=True).fill("Add the notes")
    card.locator("[data-approve]").click()

    done = agent.call("handrail_status", id=about(held)["id"], wait=50)
    assert not done.is_error and "committed" in said(done) and "Add the notes" in said(done)
    assert git("log", "--format=%s") == "Add the notes\nBegin\n"


def test_the_pages_are_usable_on_a_phone(live, staffed, git, open_page):
    page = open_page(f"{live.url}{staffed.root}register/upstreams/git/", staffed.member("admin"), width=PHONE)
    page.get_by_label("Tick all").check()
    expect(page.get_by_label("git_add", exact=True)).to_be_checked()
    assert_usable(page)
    for address in (f"{staffed.root}agents/bot/connect/", "/api/docs/"):
        page.goto(live.url + address)
        assert_usable(page)
