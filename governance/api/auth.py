"""Keys on API requests."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from governance.gate import callers

COUNTED = "handrail.counted"
"""Set on a long poll's later looks, which are one request to its caller. No header can spell it."""


class KeyedRequest(HttpRequest):
    auth: callers.Caller


class Key(HttpBearer):
    def __call__(self, request: HttpRequest) -> callers.Caller:
        return self.authenticate(request, request.META.get("HTTP_AUTHORIZATION", ""))

    def authenticate(self, request: HttpRequest, token: str) -> callers.Caller:
        return callers.identify(token, counted=request.META.get(COUNTED, False))
