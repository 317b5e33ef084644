"""Whether this installation can do its job."""

import redis
from django.conf import settings
from django.core.cache import cache
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from governance.project.celery import app

HEARTBEAT = "heartbeat/worker"


@require_safe
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"alive": True})


@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    parts = {"database": True, "broker": _broker_answers(), "worker": False}
    try:
        parts["worker"] = cache.get(HEARTBEAT) is not None
    except Error:
        parts["database"] = False
    if parts["broker"] and not parts["worker"]:
        app.send_task("project.heartbeat", expires=5)
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)


def _broker_answers() -> bool:
    url = settings.BROKER_URL.replace("redis+socket://", "unix://")
    try:
        with redis.Redis.from_url(url, socket_timeout=0.5, socket_connect_timeout=0.5, retry=None) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
