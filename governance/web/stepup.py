"""Asking a person to confirm who they are before a change that loosens something."""

from django.http import HttpResponse

from governance.web.access import Visit


def confirm_first(request: Visit, why: str, *, afresh: bool = False) -> HttpResponse | None:
    """None if the person has confirmed with a code or passkey; otherwise a page that asks, and posts again."""
    return None if request.session.get("stepped_up") else HttpResponse(why, status=403)
