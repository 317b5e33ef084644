"""For commands that need the database, whether or not `handrail up` is running."""

from collections.abc import Iterator
from contextlib import contextmanager

from governance.runtime import postgres
from governance.runtime.errors import HandrailError

MIGRATION_LOCK = 0x68616E64


@contextmanager
def database(*, migrate: bool = True) -> Iterator[None]:
    """Django, set up on a running and migrated database. Import models only inside it."""
    import django
    from django.db import OperationalError, connection

    with postgres.running():
        django.setup()
        try:
            _check_reachable()
            if migrate:
                _migrate()
            yield
        except OperationalError as error:
            raise HandrailError(f"The database failed: {str(error).splitlines()[0]}") from error
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]


def _check_reachable() -> None:
    """Directly, because the pool would only say that it timed out."""
    import psycopg
    from django.db import connection

    try:
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        raise HandrailError(f"Cannot reach the database: {str(error).splitlines()[0]}") from error


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
