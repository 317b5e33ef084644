from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from governance.accounts.models import Member
from governance.accounts.people import may_give
from governance.policy import Role

ROLES = {
    Role.REP: "Decides low and medium risk actions.",
    Role.MANAGER: "Also decides high risk and reserved actions.",
    Role.ADMIN: "Also manages agents, the register, settings and people.",
    Role.OWNER: "Also confirms changes of policy, and makes other owners.",
    Role.AUDITOR: "Reads everything and changes nothing.",
}


class Address(forms.EmailField):
    def __init__(self) -> None:
        super().__init__(label="Email", max_length=254)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


class AddressForm(forms.Form):
    email = Address()


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        initial=Role.REP.value, choices=[(role.value, role.capitalize()) for role in ROLES]
    )

    def offered_by(self, member: Member) -> "RoleForm":
        """Only tidies the menu: a role that is posted anyway is refused with its reason."""
        widget = self.fields["role"].widget
        widget.choices = [choice for choice in widget.choices if may_give(member.role, choice[0])]
        return self


class InvitationForm(RoleForm, AddressForm):
    pass


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="New password",
        help_text="At least 10 characters.",
        strip=False,
        max_length=1000,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )


class CurrentPasswordForm(forms.Form):
    current = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


class ChangePasswordForm(PasswordForm, CurrentPasswordForm):
    pass


class NewcomerForm(PasswordForm):
    name = forms.CharField(label="Your name", max_length=100)
    field_order = ["name", "email"]


class WorkspaceForm(forms.Form):
    workspace = forms.CharField(
        label="Workspace name", max_length=100, help_text="Usually your company or team."
    )


class SetupForm(WorkspaceForm, NewcomerForm, AddressForm):
    pass
