"""Every test makes a workspace of its own, so none needs the database emptied (the ledger would refuse)."""

import os

import pytest
from django.core.management import call_command
from hypothesis import HealthCheck, settings

from tests.support.company import Company
from tests.support.receivers import Mailbox, Receiver
from tests.support.stack import LiveStack

pytest_plugins = ["tests.support.browser"]

settings.register_profile(
    "handrail", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("handrail")


def pytest_configure():
    if "handrail-test-" not in os.environ.get("HANDRAIL_HOME", ""):
        pytest.exit("Run the tests with bin/handrail test, which starts a throwaway Postgres and Redis.")
    os.environ["HANDRAIL_PRIVATE_HOSTS"] = "127.0.0.1,localhost"
    os.environ["HANDRAIL_OUTBOUND"] = "open"
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop on the test's thread.


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0)


@pytest.fixture
def committed(django_db_setup, django_db_blocker):
    """The database with real commits, for tests with threads or other processes."""
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def company(request):
    """A workspace. Rolled back afterwards, unless the test also asks for `committed` or `live`."""
    request.getfixturevalue("committed" if {"committed", "live"} & set(request.fixturenames) else "db")
    return Company()


@pytest.fixture(scope="module")
def live(django_db_setup):
    """A real web server, worker and scheduler on the test database."""
    with LiveStack() as stack:
        yield stack


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server
