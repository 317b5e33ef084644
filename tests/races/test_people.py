import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection

from governance.accounts import codes, people, setup, workspaces
from governance.accounts.models import Member
from governance.ledger.actors import COMMAND_LINE
from governance.runtime.errors import HandrailError
from tests.support.factors import code_for


def winners(attempt, arguments):
    def run(argument):
        try:
            with suppress(HandrailError):
                attempt(argument)
                return 1
            return 0
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return sum(pool.map(run, arguments))


def meet_after(monkeypatch, module, name, patience):
    """Hold a thread after its check until the other has checked too, which a lock never lets it."""
    barrier, check = threading.Barrier(2), getattr(module, name)

    def checked(*arguments):
        result = check(*arguments)
        with suppress(threading.BrokenBarrierError):
            barrier.wait(patience)
        return result

    monkeypatch.setattr(module, name, checked)


@pytest.mark.parametrize(("locked", "left"), [(False, 0), (True, 1)])
def test_two_owners_cannot_both_leave(committed, company, monkeypatch, locked, left):
    owners = [company.member("owner", name) for name in ("one", "two")]
    meet_after(monkeypatch, people, "_keep_an_owner", 0.5 if locked else 60)
    if not locked:
        monkeypatch.setattr(workspaces, "lock", lambda workspace: workspace)
    winners(lambda owner: people.remove_member(owner, actor=COMMAND_LINE), owners)
    assert company.workspace.members.count() == left


def test_the_setup_link_makes_one_owner(committed, company, monkeypatch):
    Member.objects.filter(role="owner").update(role="admin")
    meet_after(monkeypatch, setup, "setup_token", 0.5)

    def claim(name):
        setup.create_first_owner(f"{name}@{company.slug}.example", name, None, "", actor=COMMAND_LINE)

    assert winners(claim, ["one", "two"]) == 1
    assert company.workspace.members.filter(role="owner").count() == 1


def test_one_code_confirms_one_of_many_requests(committed, company):
    member = company.member("rep")
    assert winners(lambda code: codes.spend(member.user, code), [code_for(member)] * 6) == 1
