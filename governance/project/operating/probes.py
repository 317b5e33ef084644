"""Probes and scrapers call a process by its own address, over plain HTTP, so these skip the host and TLS rules."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from governance.project import health
from governance.project.operating import metrics
from governance.web.middleware import Next

VIEWS = {"/healthz": health.alive, "/readyz": health.ready, "/metrics": metrics.scrape}


def answer_first(get_response: Next) -> Next:
    views: dict[str, Next] = {path: never_cache(require_safe(view)) for path, view in VIEWS.items()}

    def middleware(request: HttpRequest) -> HttpResponse:
        return views.get(request.path, get_response)(request)

    return middleware
