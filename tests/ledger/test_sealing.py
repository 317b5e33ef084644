from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction

from governance.ledger import actors, clock, exporting, logs, sealing
from governance.ledger.models import Leaf, Log
from tests.support import bulk
from tests.support.ledgers import verify


def behind_the_guards(*statements):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        for statement in statements:
            cursor.execute(statement)


@pytest.mark.parametrize("table", ["ledger_entry", "ledger_leaf", "ledger_snapshot"])
@pytest.mark.parametrize(
    "statement", ["UPDATE {} SET workspace_id = 0", "DELETE FROM {}", "TRUNCATE {} CASCADE"]
)
def test_sql_cannot_change_the_record(db, table, statement):
    with (
        pytest.raises(DatabaseError, match="append-only"),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(statement.format(table))


def test_a_backlog_is_sealed_in_order_across_batches(company, tmp_path, monkeypatch):
    monkeypatch.setattr(sealing, "BATCH", 64)
    bulk.seed(company, actions=100, waiting=5)
    sealing.seal_unless_busy(company.workspace.pk, batches=2)
    assert Log.objects.get(pk=company.workspace.pk).size == 128
    log = exporting.export(company.workspace.pk, tmp_path).log
    leaves = Leaf.objects.filter(workspace_id=log.pk).order_by("position")
    assert [leaf.pk for leaf in leaves] == [entry.pk for entry in company.entries()]
    assert verify(tmp_path, logs.verifier_keys(log)[0]).startswith(f"Verified {len(leaves)} entries")


def test_an_idle_log_rests_but_is_signed_within_the_hour(company):
    log = sealing.seal(company.workspace.pk)
    assert log in sealing.at_rest()
    Log.objects.filter(pk=log.pk).update(signed_at=clock.now() - timedelta(minutes=59))
    assert log not in sealing.at_rest()
    assert sealing.seal(log.pk) in sealing.at_rest()
    company.propose()
    assert log not in sealing.at_rest()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE ledger_leaf SET hashes = sha256(hashes) || hashes WHERE workspace_id = {}",
        "DELETE FROM ledger_leaf WHERE workspace_id = {}",
        "UPDATE ledger_log SET note = replace(note, 'handrail', 'other') WHERE workspace_id = {}",
        "UPDATE ledger_log SET size = size - 1 WHERE workspace_id = {}",
    ],
)
def test_a_tree_changed_in_the_database_is_never_signed(company, statement):
    log = sealing.seal(company.workspace.pk)
    behind_the_guards(statement.format(log.pk))
    note = Log.objects.get(pk=log.pk).note
    company.propose()
    with pytest.raises(sealing.Halted):
        sealing.seal(log.pk)
    assert Log.objects.get(pk=log.pk).note == note


def test_a_database_that_went_back_in_time_resumes_under_a_new_origin(committed, company, tmp_path):
    backup = exporting.export(company.workspace.pk, tmp_path / "kept").log
    key = logs.verifier_keys(backup)[0]
    company.propose("t.low")
    lost = exporting.export(backup.pk, tmp_path / "lost").log
    behind_the_guards(
        f"DELETE FROM ledger_entry WHERE workspace_id = {backup.pk} AND id > {backup.mark}",
        f"DELETE FROM ledger_leaf WHERE workspace_id = {backup.pk} AND position >= {backup.size}",
    )
    backup.save()
    with pytest.raises(sealing.Halted, match="no longer holds"):
        sealing.seal(backup.pk)

    (resumed,) = sealing.resume_after_restore(backup.pk, actor=actors.COMMAND_LINE)
    assert logs.latest(resumed).origin != logs.latest(lost).origin
    exporting.export(backup.pk, tmp_path / "now")
    said = verify(tmp_path / "now", key, "--since", tmp_path / "kept/checkpoint")
    assert said.startswith("Verified") and "ledger.resumed: 1" in said
    assert "History was rewritten" in verify(tmp_path / "now", key, "--since", tmp_path / "lost/checkpoint")
