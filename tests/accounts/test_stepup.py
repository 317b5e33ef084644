import json
from datetime import timedelta

import pytest
import time_machine
from django.template.loader import render_to_string
from django.test import RequestFactory

from governance.accounts import factors, stepup
from governance.ledger import clock
from governance.policy import Assurance
from governance.runtime import keyring
from governance.runtime.errors import Invalid
from governance.web.stepup import confirm_first
from tests.support.factors import Passkey, code_for, confirmed, enrol_totp


class Desk:
    """One member's browser session."""

    def __init__(self, company, role="manager"):
        self.member, self.client = company.member(role), company.client(role)

    def request(self, **posted):
        request = RequestFactory().post(f"/w/{self.member.workspace.slug}/settings/?tab=1", posted)
        request.user, request.session = self.member.user, self.client.session
        request.member, request.workspace = self.member, self.member.workspace
        return request

    def confirm(self, needed=Assurance.CODE, binding="", afresh=False, **posted):
        request = self.request(**posted)
        reached = stepup.confirm(request, needed=needed, binding=binding, afresh=afresh)
        request.session.save()
        return reached

    def prompt(self, needed="code", **context):
        return render_to_string("stepup/_prompt.html", {"needed": needed, **context}, self.request()).strip()


@pytest.fixture
def desk(company):
    return Desk(company)


def test_a_code_confirms_for_the_workspaces_minutes_unless_asked_afresh(desk):
    assert desk.confirm() == Assurance.SESSION
    code = code_for(desk.member)
    assert desk.confirm(code=f" {code[:3]} {code[3:]} ") == Assurance.CODE
    assert desk.confirm() == Assurance.CODE
    assert desk.confirm(afresh=True) == Assurance.SESSION
    with time_machine.travel(clock.now() + timedelta(minutes=6)):
        assert desk.confirm() == Assurance.SESSION
        desk.member.workspace.step_up_minutes = 10
        assert desk.confirm() == Assurance.CODE


def test_a_code_works_once_in_any_session(company, desk):
    code = code_for(desk.member)
    desk.confirm(code=code)
    with pytest.raises(Invalid, match="has been used"):
        Desk(company).confirm(code=code)


def test_five_wrong_codes_shut_out_the_right_one_for_a_while(desk):
    enrol_totp(desk.member)
    for wrong in ("12345", "abcdef", "١٢٣٤٥٦", "\x00", "9" * 5000):
        with pytest.raises(Invalid, match="not right"):
            desk.confirm(code=wrong)
    with pytest.raises(Invalid, match="Too many"):
        desk.confirm(code=code_for(desk.member))
    with time_machine.travel(clock.now() + timedelta(minutes=6)):
        assert desk.confirm(code=code_for(desk.member)) == Assurance.CODE


def test_a_recovery_code_is_refused_and_stays_unspent(desk):
    enrol_totp(desk.member)
    code = factors.issue_recovery_codes(desk.member.user, actor=desk.member.actor)[0]
    with pytest.raises(Invalid, match="recovery code only signs you in"):
        desk.confirm(code=code)
    assert code in factors.recovery_codes(desk.member.user).get_unused_codes()


def test_a_confirmation_ends_with_its_factor(desk):
    confirmed(desk.client)
    assert desk.confirm() == Assurance.CODE
    factors.reset(desk.member.user, actor=desk.member.actor)
    enrol_totp(desk.member)
    assert desk.confirm() == Assurance.SESSION


def test_a_passkey_signs_once_for_one_thing_and_then_counts_as_a_code(desk):
    answer = Passkey(desk.member).sign(desk.client, "revision 1")
    assert desk.confirm(Assurance.PASSKEY, "revision 1", passkey=answer) == Assurance.PASSKEY
    assert desk.confirm(Assurance.PASSKEY, "revision 1") == Assurance.CODE
    with pytest.raises(Invalid, match="has been used"):
        desk.confirm(Assurance.PASSKEY, "revision 1", passkey=answer)


def test_a_passkey_bound_to_nothing_is_only_a_code(desk):
    assert desk.confirm(Assurance.PASSKEY, passkey=Passkey(desk.member).sign(desk.client)) == Assurance.CODE


def test_a_code_does_not_stand_in_for_a_passkey(desk):
    with pytest.raises(Invalid, match="needs a passkey"):
        desk.confirm(Assurance.PASSKEY, "revision 1", code=code_for(desk.member))


def test_a_passkey_is_refused_unless_everything_about_it_holds(company, desk):
    passkey = Passkey(desk.member)
    late = passkey.sign(desk.client, "a")
    desk.member.user.challenges.update(expires_at=clock.now() - timedelta(seconds=1))
    with pytest.raises(Invalid, match="too late"):
        desk.confirm(binding="a", passkey=late)
    with pytest.raises(Invalid, match="something else"):
        desk.confirm(binding="b", passkey=passkey.sign(desk.client, "a"))

    altered = json.loads(passkey.sign(desk.client, "a"))
    altered["response"]["signature"] = json.loads(late)["response"]["signature"]
    for answer in (
        passkey.sign(desk.client, "a", verified=False),
        passkey.sign(desk.client, "a", origin="http://localhost:1"),
        Passkey(company.member("rep")).sign(desk.client, "a"),
        json.dumps(altered),
        *("{", "[]", "null", "7", '{"response": {}}', "[" * 5000),
    ):
        with pytest.raises(Invalid, match="not accepted"):
            desk.confirm(binding="a", passkey=answer)
    assert desk.confirm() == Assurance.SESSION


def test_secrets_are_stored_encrypted_and_can_be_encrypted_again(desk):
    app = enrol_totp(desk.member)
    stored = app.data["secret"]
    assert keyring.decrypt(stored) not in json.dumps(app.data)
    factors.encrypt_again()
    app.refresh_from_db()
    assert app.data["secret"] != stored
    assert keyring.decrypt(app.data["secret"]) == keyring.decrypt(stored)


def test_the_prompt_asks_only_for_what_is_missing(desk):
    assert desk.prompt("session") == ""
    assert 'target="_blank"' in desk.prompt()
    enrol_totp(desk.member)
    assert 'name="code"' in desk.prompt()
    assert "you have none yet" in desk.prompt("passkey")
    confirmed(desk.client)
    assert desk.prompt() == ""
    assert 'name="code"' in desk.prompt(afresh=True)
    Passkey(desk.member)
    assert 'data-binding="abc"' in desk.prompt("passkey", binding="abc")
    assert 'name="code"' not in desk.prompt("passkey")


def test_only_the_demos_sample_people_are_shown_their_code(desk, settings):
    code = code_for(desk.member)
    settings.DEMO = {"password": "sample"}
    assert code not in desk.prompt()
    desk.member.user.email = "manager@sample.example"
    with time_machine.travel(clock.now(), tick=False):
        code = code_for(desk.member)
        assert code in desk.prompt()
        desk.confirm(code=code)
        assert code not in desk.prompt(afresh=True)
        settings.DEMO = None
        assert "data-sample-code" not in desk.prompt(afresh=True)


def test_the_confirmation_page_carries_every_field_through_a_wrong_code(desk):
    enrol_totp(desk.member)
    page = confirm_first(desk.request(act=["a", 'b"<'], code="1"), "This loosens a rule.").content.decode()
    assert 'name="act" value="a"' in page
    assert 'name="act" value="b&quot;&lt;"' in page
    assert "settings/?tab=1" in page
    assert "not right" in page
    assert confirm_first(desk.request(act="a", code=code_for(desk.member)), "This loosens a rule.") is None
