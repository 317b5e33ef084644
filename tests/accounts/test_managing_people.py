import json
import re

import pytest
from django.test import Client

from governance.accounts import factors, people
from governance.policy import Role
from tests.support.company import PASSWORD, Company
from tests.support.factors import code_for, confirmed, enrol_totp


def url(company, member=None, verb=""):
    return f"{company.root}settings/people/" + (f"{member.pk}/{verb}/" if member else "")


def link_in(reply):
    return re.search(r"<code>(http\S+)</code>", reply.text)[1]


def test_an_invitation_is_confirmed_emailed_and_works_once(company, mailoutbox):
    admin, asked = company.client("admin"), {"email": " New@Team.example ", "role": "manager"}
    assert admin.post(url(company), asked).status_code == 403
    link = link_in(confirmed(admin).post(url(company), asked))
    assert link in mailoutbox[0].body
    assert link not in admin.get(url(company)).text
    newcomer = Client()
    newcomer.post(link, {"name": "New Sample", "password": PASSWORD})
    assert newcomer.get("/").url == f"{company.root}inbox/"
    assert Client().get(link).status_code == 404
    assert "already a member" in admin.post(url(company), asked).text


def test_a_withdrawn_invitation_no_longer_works(company):
    admin = confirmed(company.client("admin"))
    link = link_in(admin.post(url(company), {"email": "new@team.example", "role": "rep"}))
    assert Client().get(link).status_code == 200
    admin.post(re.search(r'action="(\S+/withdraw/)"', admin.get(url(company)).text)[1])
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize(("role", "asks"), [("admin", True), ("auditor", True), ("rep", False)])
def test_a_wider_role_needs_a_code_and_every_change_is_recorded(company, role, asks):
    admin, path = company.client("admin"), url(company, company.member("manager"), "role")
    assert admin.post(path, {"role": role}).status_code == (403 if asks else 302)
    if asks:
        admin.post(path, {"role": role, "code": code_for(company.member("admin"))})
    entry = json.loads(company.entries()[-1].body)
    assert (entry["before"], entry["after"]) == ({"role": "manager"}, {"role": role})
    assert confirmed(admin).post(path, {"role": "manager", "was": "manager"}).status_code == 409


def test_an_admin_neither_makes_nor_touches_an_owner(company):
    owner, admin = company.member("owner"), confirmed(company.client("admin"))
    company.member("owner", "other")
    before = company.kinds()
    attempts = [url(company), url(company, company.member("admin"), "role")]
    attempts += [url(company, owner, verb) for verb in ("remove", "reset-password", "reset-factors")]
    for path in attempts:
        assert "Only an owner" in admin.post(path, {"email": "x@team.example", "role": "owner"}).text
    assert admin.post(url(company, owner, "role"), {"role": "rep"}).status_code == 403
    assert company.kinds() == before


def test_the_last_owner_stays(company):
    for verb in ("role", "remove"):
        reply = company.client("owner").post(url(company, company.member("owner"), verb), {"role": "rep"})
        assert "last owner" in reply.text


def test_a_reset_opens_no_other_workspace(company):
    rep, admin = company.member("rep"), confirmed(company.client("admin"))
    link = link_in(admin.post(url(company, rep, "reset-password")))
    assert Client().get(link).status_code == 200
    people.add_member(Company().workspace, rep.user, Role.REP, actor=rep.actor)
    assert Client().get(link).status_code == 404
    for verb in ("reset-password", "reset-factors"):
        assert "another workspace" in admin.post(url(company, rep, verb)).text


def test_a_factor_reset_asks_afresh_and_is_recorded(company):
    rep, admin = company.member("rep"), confirmed(company.client("admin"))
    enrol_totp(rep)
    assert admin.post(url(company, rep, "reset-factors")).status_code == 403
    admin.post(url(company, rep, "reset-factors"), {"code": code_for(company.member("admin"))})
    assert not factors.enrolled(rep.user).exists()
    assert company.kinds()[-1] == "factor.reset"


def test_removal_ends_access_assignments_and_the_links_they_made(company):
    leaver, theirs, action = company.member("admin"), confirmed(company.client("admin")), company.propose()
    company.workspace.actions.filter(pk=action.pk).update(assignee=leaver)
    link = link_in(theirs.post(url(company), {"email": "friend@team.example", "role": "admin"}))
    company.client("owner").post(url(company, leaver, "remove"))
    assert theirs.get(url(company)).status_code == 404
    assert Client().get(link).status_code == 404
    assert company.reload(action).assignee is None


def test_an_auditor_reads_and_changes_nothing(company):
    rep, auditor = company.member("rep"), confirmed(company.client("auditor"))
    for path in (url(company), f"{url(company)}{rep.pk}/"):
        page = auditor.get(path).text
        assert rep.email in page
        assert "<form" not in page.partition("<main")[2]
    assert auditor.post(url(company, rep, "remove")).status_code == 403
