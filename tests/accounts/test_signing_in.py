import re

import pytest
from django.test import Client

from governance.accounts import factors, people, stepup
from governance.accounts.models import Member, User
from governance.accounts.setup import setup_token
from governance.policy import Role
from tests.support.company import PASSWORD
from tests.support.factors import Passkey, code_for, enrol_totp

SECOND_STEP = "/accounts/2fa/authenticate/"
NEWCOMER = {"name": "First Sample", "email": "First@first.example", "password": PASSWORD}


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def sign_in(member, password=PASSWORD, **options):
    client = Client(**options)
    return client, client.post("/accounts/login/", {"login": member.email.upper(), "password": password})


def test_a_password_signs_in_but_confirms_nothing_and_auditors_land_on_the_audit(company):
    client, _ = sign_in(company.member("auditor", password=PASSWORD))
    assert client.get("/").url == f"{company.root}audit/"
    assert stepup.SESSION_KEY not in client.session


@pytest.mark.parametrize("kind", ["code", "passkey"])
def test_a_factor_is_asked_for_and_counts_as_a_confirmation(company, kind):
    member = company.member("rep", password=PASSWORD)
    code, passkey = code_for(member), Passkey(member)
    client, reply = sign_in(member)
    assert reply.url == SECOND_STEP
    assert client.get("/accounts/").status_code == 302
    assert client.post(SECOND_STEP, {"code": "1"}).status_code == 422
    client.post(SECOND_STEP, {kind: code if kind == "code" else passkey.sign(client)})
    assert client.get("/accounts/2fa/passkeys/add/").status_code == 200


def test_a_recovery_code_signs_in_once_and_changes_no_factor(company, settings):
    settings.ACCOUNT_RATE_LIMITS = {"code": "20/m/key"}
    member = company.member("rep", password=PASSWORD)
    app = enrol_totp(member)
    first, second, *_ = factors.issue_recovery_codes(member.user, actor=member.actor)
    client, _ = sign_in(member)
    client.post(SECOND_STEP, {"code": first})
    assert client.get("/accounts/").status_code == 200
    for path in ("passkeys/add/", "totp/activate/", f"{app.pk}/remove/", "recovery-codes/"):
        assert client.post(f"/accounts/2fa/{path}", {"code": second}).status_code == 403
    assert sign_in(member)[0].post(SECOND_STEP, {"code": first}).status_code == 422
    assert company.kinds()[-1] == "factor.recovery_used"
    client.post(f"/accounts/2fa/{app.pk}/remove/", {"code": code_for(member)})
    assert factors.recovery_codes(member.user) is None


def test_an_old_session_needs_the_password_to_enrol_a_first_factor(company):
    company.member("rep", password=PASSWORD)
    client, path = company.client("rep"), "/accounts/2fa/totp/activate/"
    assert "Scan this" not in client.post(path, {"current": "wrong"}, follow=True).text
    assert "Scan this" in client.post(path, {"current": PASSWORD}, follow=True).text


def test_five_wrong_passwords_shut_out_the_right_one(company):
    member = company.member("rep", password=PASSWORD)
    for _ in range(5):
        sign_in(member, "wrong")
    assert "Too many failed" in sign_in(member)[1].text


def test_behind_a_proxy_each_client_has_its_own_limit(company, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    settings.ACCOUNT_RATE_LIMITS = {"login_failed": "1/m/ip"}
    member = company.member("rep", password=PASSWORD)
    sign_in(member, "wrong", headers={"X-Forwarded-For": "192.0.2.1"})
    assert "Too many" in sign_in(member, headers={"X-Forwarded-For": "192.0.2.9, 192.0.2.1"})[1].text
    assert sign_in(member, headers={"X-Forwarded-For": "192.0.2.2"})[1].status_code == 302


def test_a_forgotten_password_is_reset_once_by_email_and_ends_sessions(company, mailoutbox):
    member, elsewhere = company.member("rep"), company.client("rep")
    for email in (member.email, "nobody@team.example"):
        assert Client().post("/accounts/password/reset/", {"email": email}).status_code == 302
    (message,) = mailoutbox
    link = re.search(r"/accounts/\S+", message.body)[0]
    statuses = [Client().post(link, {"password": one}).status_code for one in ("short", PASSWORD, PASSWORD)]
    assert statuses == [422, 302, 404]
    assert elsewhere.get("/accounts/").status_code == 302
    client, _ = sign_in(member)
    client.post("/accounts/password/change/", {"current": PASSWORD, "password": "another sample password"})
    assert sign_in(member, "another sample password")[1].status_code == 302


def test_nobody_signs_up_or_changes_their_address(company):
    assert {
        company.client("owner").get(f"/accounts/{path}/").status_code for path in ("signup", "email")
    } == {404}


def test_an_owner_creates_a_workspace_and_the_last_one_is_remembered(company):
    assert company.client("admin").post("/workspaces/", {"workspace": "No"}).status_code == 403
    created = company.client("owner").post("/workspaces/", {"workspace": company.slug}).url
    assert created != f"{company.root}agents/"
    assert company.client("owner").get("/").url == created.replace("agents", "inbox")
    company.client("owner").get("/", {"workspace": company.slug})
    assert company.client("owner").get("/").url == f"{company.root}inbox/"


def test_the_setup_link_works_once_and_its_owner_owns_what_a_file_made(company):
    Member.objects.filter(role=Role.OWNER).update(role=Role.ADMIN)
    link, client = f"/setup/{setup_token()}/", Client()
    assert client.post("/setup/wrong/", NEWCOMER).status_code == 404
    taken = NEWCOMER | {"email": company.member("rep").email}
    assert "already has an account" in client.post(link, taken).text
    assert client.post(link, NEWCOMER).url.endswith("/agents/")
    assert company.workspace.members.get(role="owner").email == "first@first.example"
    assert client.get(f"{company.root}settings/people/").status_code == 200
    assert Client().post(link, NEWCOMER).status_code == 404


def test_an_invitation_never_opens_an_existing_account(company):
    user = people.create_user("known@other.example", "Known Sample", PASSWORD)
    link = people.invite(company.workspace, user.email, Role.REP, actor=user.actor)
    for stranger in (Client(), company.client("admin")):
        stranger.post(link, {"name": "Someone", "password": "another sample password"})
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)
    assert not user.memberships.exists()
    client = Client()
    client.force_login(user)
    assert client.post(link).url == f"{company.root}inbox/"
