"""Every sample person has an authenticator app, whose code the pages show."""

from allauth.mfa.totp.internal.auth import generate_totp_secret

from governance.accounts import factors
from governance.project.demo.company import AGE, Company

ORDER = 1


def play(company: Company) -> None:
    with company.ago(days=AGE.days, minutes=-5):
        for member in company.workspace.members.select_related("user"):
            factors.add_app(member.user, generate_totp_secret(), actor=member.actor)
