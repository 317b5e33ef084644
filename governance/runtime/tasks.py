"""Background work. Postgres holds it; a Celery message is only a wake-up, and sweeps find what was missed."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from celery import current_app, shared_task
from django.db import transaction

Function = TypeVar("Function", bound=Callable[..., None])
logger = logging.getLogger(__name__)

PAUSE_SECONDS = 2
SCHEDULE: dict[str, dict[str, Any]] = {}
_paused_until = 0.0


def task(name: str, *, every: float | None = None) -> Callable[[Function], Function]:
    """Let a worker run the function under `name`; with `every`, also once per that many seconds.

    A task must be safe to run twice, late, or at the same time as itself.
    """

    def register(function: Function) -> Function:
        shared_task(name=name)(function)
        if every:
            SCHEDULE[name] = {"task": name, "schedule": every, "options": {"expires": max(every, 5)}}
        return function

    return register


def wake(name: str, *arguments: str | int) -> None:
    """Ask a worker to run a task once this transaction commits. A dead broker never fails the caller."""
    transaction.on_commit(partial(_publish, name, arguments))


def _publish(name: str, arguments: tuple[str | int, ...]) -> None:
    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        current_app.send_task(name, arguments, retry=False, ignore_result=True)
    except Exception as error:
        _paused_until = time.monotonic() + PAUSE_SECONDS
        logger.warning("The broker is unreachable (%s); a sweep will find the work.", type(error).__name__)
