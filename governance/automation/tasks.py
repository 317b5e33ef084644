import logging
from collections.abc import Callable, Iterable
from typing import TypeVar
from uuid import UUID

from django.db import InterfaceError, OperationalError

from governance.automation import advancing, firing, waking
from governance.automation.models import Automation
from governance.ledger import clock
from governance.runtime.tasks import task, wake

Item = TypeVar("Item")
logger = logging.getLogger(__name__)
BATCH = 100


@task("automation.schedules", every=2)
def fire_schedules() -> None:
    due = Automation.objects.filter(next_at__lte=clock.database_now()).order_by("next_at")
    _each(due.values_list("pk", flat=True)[:BATCH], firing.fire_if_due)


@task("automation.wake")
def wake_agent(firing_id: str) -> None:
    waking.wake_agent(UUID(firing_id))


@task("automation.wake_ups", every=2)
def find_wake_ups() -> None:
    for firing_id in waking.due().order_by("due_at").values_list("pk", flat=True)[:BATCH]:
        wake("automation.wake", str(firing_id))


@task("automation.sequences", every=5)
def advance_sequences() -> None:
    for enrolments in (advancing.suppressed(), advancing.answered()):
        _each(enrolments[:BATCH], advancing.advance)
    _each(advancing.due()[:BATCH], advancing.advance)


def _each(items: Iterable[Item], work: Callable[[Item], None]) -> None:
    """One item that cannot be done must not hold up those behind it, which may be another workspace's."""
    for item in items:
        try:
            work(item)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("%s failed for %s.", work.__name__, getattr(item, "pk", item))
