"""Where a person lands."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from governance.accounts.models import Member
from governance.runtime.errors import Forbidden
from governance.web.access import error_page


@require_safe
@login_required
def home(request: HttpRequest) -> HttpResponse:
    member = Member.objects.filter(user=request.user.pk).select_related("workspace").order_by("pk").first()
    if member is None:
        return error_page(request, Forbidden("You belong to no workspace. Ask an admin for an invitation."))
    return redirect("inbox:queue", member.workspace.slug)
