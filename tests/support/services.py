"""A pytest plugin that gives each process a throwaway Postgres and Redis. It must load before the settings do."""

import atexit
from contextlib import ExitStack

import pytest

from governance.project.throwaway import throwaway_services

_running = ExitStack()
_running.enter_context(throwaway_services())
atexit.register(_running.close)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish():
    from django.db import connection

    connection.close_pool()
    _running.close()
