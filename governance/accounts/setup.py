"""The link that creates an installation's first owner."""

from django.conf import settings
from django.utils.crypto import salted_hmac

from governance.accounts.models import Member
from governance.policy import Role


def setup_token() -> str | None:
    """None once any workspace has an owner, which is what makes the link work only once."""
    if Member.objects.filter(role=Role.OWNER).exists():
        return None
    return salted_hmac("handrail.setup", "first owner", algorithm="sha256").hexdigest()


def setup_link() -> str | None:
    token = setup_token()
    return token and f"{settings.HANDRAIL_URL}/setup/{token}/"
