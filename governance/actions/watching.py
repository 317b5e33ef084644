"""Waiting for an action to move, without holding a thread or a database connection.

Each process has one listener on Postgres, so waiting works while Redis is down.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db import connections

from governance.actions.moves import CHANNEL

logger = logging.getLogger(__name__)


class Watch:
    def __init__(self) -> None:
        self.event = asyncio.Event()

    async def moved(self, seconds: float) -> None:
        """Return when the action may have moved since the last call, or after `seconds`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.event.wait()
        self.event.clear()


class _Listener:
    def __init__(self) -> None:
        self.watches: defaultdict[str, set[Watch]] = defaultdict(set)
        self.task = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        given = connections["default"].get_connection_params()
        parameters: dict[str, Any] = {
            name: value for name, value in given.items() if isinstance(value, str | int)
        }
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(autocommit=True, **parameters) as database:
                    await database.execute(f"LISTEN {CHANNEL}")
                    self._rouse(*self.watches)  # Anything could have moved while nobody was listening.
                    async for notice in database.notifies():
                        self._rouse(notice.payload)
            except psycopg.OperationalError:
                logger.warning("Lost the database; waiting agents will hear when it returns.")
                await asyncio.sleep(1)

    def _rouse(self, *action_ids: str) -> None:
        for action_id in action_ids:
            for watch in self.watches.get(action_id, ()):
                watch.event.set()


_listeners: WeakKeyDictionary[asyncio.AbstractEventLoop, _Listener] = WeakKeyDictionary()


@contextmanager
def watching(action_id: str) -> Iterator[Watch]:
    """Enter this before reading the action, so that no move falls between the read and the wait."""
    loop = asyncio.get_running_loop()
    if loop not in _listeners:
        _listeners[loop] = _Listener()
    watches, watch = _listeners[loop].watches, Watch()
    watches[action_id].add(watch)
    try:
        yield watch
    finally:
        watches[action_id].discard(watch)
        if not watches[action_id]:
            del watches[action_id]
