"""Bringing a backup into an empty installation, without repeating what happened after it was taken."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import DataError, IntegrityError, OperationalError, ProgrammingError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from governance.accounts.models import User, Workspace
from governance.actions import moves
from governance.actions.models import Action
from governance.actions.statuses import OPEN, Status
from governance.automation import automations, sequences
from governance.automation.models import Automation, Sequence
from governance.automation.models.sequences import ENDED
from governance.ledger import clock, entries, sealing
from governance.ledger.actors import Actor
from governance.project.database import MIGRATION_LOCK, PATIENCE_SECONDS
from governance.project.operating import backups, keys
from governance.project.operating.backups import Backup, Migration
from governance.runtime import keyring
from governance.runtime.errors import HandrailError

MAY_HAVE_RUN = "It was unfinished in the backup that was restored, and may have run after that was taken."
MAY_BE_DECIDED = {
    "rule": "restored",
    "sentence": "This was restored from a backup. Check that it was not approved and done after that was taken.",
}


@dataclass
class Restored:
    workspaces: int = 0
    waiting: int = 0
    stranded: int = 0
    paused_sequences: int = 0


def restore(backup: Backup, *, keep_present_keys: bool, actor: Actor) -> Restored:
    """One transaction, so no worker ever sees the restored work before it has been made safe."""
    _insist_on_empty()
    try:
        with _using(backup.keys, keep_present=keep_present_keys), transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
            _lock_every_table()
            _insist_on_empty()
            _make_tables(backup.manifest.migrations)
            backup.load_tables()
            connection.check_constraints()
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
            keys.mark_as_ours()
            return _make_safe(backup, actor)
    except (DataError, IntegrityError, ProgrammingError) as error:
        cause = str(error).splitlines()[0]
        raise HandrailError(f"The backup could not be loaded ({cause}). Nothing was changed.") from error


def _lock_every_table() -> None:
    """All or none, since taking them one by one would deadlock with a running worker that reads two."""
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while tables:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {tables} NOWAIT")
            return
        except OperationalError as error:
            if time.monotonic() > deadline:
                raise HandrailError(
                    "Something else keeps using the database. Stop it and restore again. Nothing was changed."
                ) from error
        time.sleep(0.05)


def _insist_on_empty() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model.objects.exists() for model in (Workspace, User)):
        raise HandrailError(
            "This installation is not empty, and a restore never overwrites one. "
            "Set HANDRAIL_HOME to a new folder, or DATABASE_URL to a new database."
        )


@contextmanager
def _using(restored: dict[str, list[str]], *, keep_present: bool) -> Iterator[None]:
    present = keyring.read()
    if all(set(restored[purpose]) <= set(present[purpose]) for purpose in keyring.PURPOSES):
        yield  # The same file, or a later one, whose rotations must not be undone.
        return
    aside = keyring.path().with_suffix(f".replaced-{secrets.token_hex(4)}")
    if keep_present:  # They may be another database's only copy.
        keyring.write(present, aside)
    keyring.write(restored)
    try:
        yield
    except BaseException:
        keyring.write(present)
        aside.unlink(missing_ok=True)
        raise


def _make_tables(migrations: list[Migration]) -> None:
    """Empty tables, as they were when the backup was taken."""
    loader = MigrationExecutor(connection).loader
    backups.insist_on_known(migrations, loader, "The backup")
    if set(loader.applied_migrations) - set(migrations):
        MigrationExecutor(connection).migrate([(app, None) for app in sorted(loader.migrated_apps)])
    last_of_each_app = dict(sorted(migrations))
    MigrationExecutor(connection).migrate(list(last_of_each_app.items()))


def _make_safe(backup: Backup, actor: Actor) -> Restored:
    restored = Restored()
    for workspace_id in Workspace.objects.values_list("pk", flat=True):
        entries.record(workspace_id, "backup.restored", actor=actor, taken_at=backup.manifest.taken_at)
        restored.workspaces += 1
    for workspace_id, action_id in Action.objects.filter(status__in=OPEN).values_list("workspace_id", "pk"):
        action = moves.lock(workspace_id, action_id)
        if action.status == Status.HELD:
            reasons = [*(reason for reason in action.reasons if reason != MAY_BE_DECIDED), MAY_BE_DECIDED]
            moves.move(action, "action.restored", {"reasons": reasons}, actor=actor)
            restored.waiting += 1
        else:
            result = moves.result_text({"error": MAY_HAVE_RUN})
            moves.move(action, "action.stranded", {"result_json": result}, actor=actor)
            restored.stranded += 1
    for schedule in Automation.objects.filter(next_at__lte=clock.database_now()):
        for paused in (
            True,
            False,
        ):  # Resuming counts from now, which passes over a time that may have fired.
            automations.set_paused(schedule, paused, actor=actor)
    for sequence in Sequence.objects.filter(paused=False):
        if sequence.enrolments.exclude(standing__in=ENDED).exists():
            sequences.set_paused(sequence, True, actor=actor)
            restored.paused_sequences += 1
    sealing.resume_after_restore(actor=actor)
    return restored
