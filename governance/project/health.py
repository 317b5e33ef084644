"""Whether this installation can do its job."""

from django.db import Error
from django.http import HttpRequest, JsonResponse

from governance.project.operating import keys, vitals
from governance.runtime.errors import HandrailError


def parts() -> dict[str, bool]:
    found = {"database": True, "broker": vitals.broker_answers(), "worker": False, "keys": False}
    try:
        found["worker"] = vitals.pulse("worker").alive
        found["keys"] = not keys.missing()
    except Error:
        found["database"] = False
    except (HandrailError, OSError):
        pass  # The key file cannot be read.
    return found


def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"alive": True})


def ready(request: HttpRequest) -> JsonResponse:
    found = parts()
    return JsonResponse(found, status=200 if all(found.values()) else 503)
