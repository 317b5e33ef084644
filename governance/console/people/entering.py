"""Signing in: single sign-on, and the second step."""

from typing import Any

from allauth.account.internal.decorators import login_stage_required
from allauth.account.stages import LoginStageController
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from requests import RequestException

from governance.accounts import factors, passkeys, sso, stepup
from governance.accounts.signin import SecondFactor
from governance.runtime.errors import Invalid

LONGEST_BINDING = 500


@never_cache
@require_http_methods(["GET", "POST"])
@login_stage_required(stage=SecondFactor.key, redirect_urlname="account_login")
def second_factor(request: HttpRequest) -> Any:
    stage = LoginStageController.enter(request, SecondFactor.key)
    user, problem = stage.login.user, ""
    if request.method == "POST":
        try:
            if factor := stepup.confirm_sign_in(request, user):
                stepup.remember(request, factor)
            return stage.exit()
        except Invalid as error:
            problem = str(error)
    kinds = {factor.type for factor in factors.enrolled(user)}
    context = {"problem": problem, "has_app": factors.APP in kinds, "has_passkey": factors.PASSKEY in kinds}
    return render(request, "mfa/authenticate.html", context, status=422 if problem else 200)


@require_POST
def passkey_challenge(request: HttpRequest) -> HttpResponse:
    """For someone signed in, or halfway there. Whoever takes the answer checks the binding against their own."""
    stage = LoginStageController.enter(request, SecondFactor.key)
    user = request.user if request.user.is_authenticated else stage and stage.login.user
    binding = request.POST.get("binding", "")
    if not user or len(binding) > LONGEST_BINDING or "\x00" in binding:
        return HttpResponseForbidden()
    return JsonResponse(passkeys.ask_to_sign(user, binding))


@require_safe
def single_sign_on(request: HttpRequest, provider_id: str, returning: bool = False) -> Any:
    try:
        return (oidc.callback if returning else oidc.login)(request, provider_id)
    except RequestException:
        messages.error(request, sso.FAILED)
        return redirect("account_login")
