"""Calling database code from the async front."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import close_old_connections

Result = TypeVar("Result")
POOL = ThreadPoolExecutor(8, thread_name_prefix="gate")


async def in_thread(function: Callable[..., Result], *arguments: Any, **keywords: Any) -> Result:
    """Run it on the gate's threads, and give its connection back, so that a waiting caller holds neither."""

    def call() -> Result:
        try:
            return function(*arguments, **keywords)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(POOL, call)
