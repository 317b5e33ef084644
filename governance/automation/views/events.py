"""Where a trigger's events arrive. The signature is the only credential."""

from http import HTTPStatus
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from governance.automation import firing
from governance.automation.models import Automation, Firing
from governance.gate.rates import TooFast
from governance.runtime.errors import HandrailError
from governance.runtime.strict_json import LARGEST_REQUEST

HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


@csrf_exempt
@require_POST
def receive(request: HttpRequest, automation_id: UUID) -> HttpResponse:
    headers = {name: request.headers.get(name, "") for name in HEADERS}
    try:
        automation = Automation.objects.get(pk=automation_id, kind=Automation.Kind.TRIGGER)
        fired = firing.receive_event(automation, request.read(LARGEST_REQUEST + 1), headers)
    except Automation.DoesNotExist:
        return _problem(404, "There is no such trigger.")
    except TooFast as error:
        return _problem(error.status, str(error), {"Retry-After": str(error.retry_after)})
    except HandrailError as error:
        return _problem(error.status, str(error))
    if fired.firing.state == Firing.State.UNFIT:
        return _problem(422, f"Nothing was proposed. {fired.firing.note}")
    reply = {"run": fired.firing.run.name, "action": fired.firing.action_id, "duplicate": not fired.created}
    return JsonResponse(reply, status=202 if fired.created else 200)


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> HttpResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JsonResponse(body, status=status, content_type="application/problem+json", headers=headers)
