import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection, transaction

from governance.ledger import actors, entries, exporting, logs, sealing
from governance.ledger.models import Leaf, Log
from tests.support.ledgers import verify

DOOMED_SEALER = """
import os, signal, sys, django
django.setup()
from governance.ledger import logs, sealing
sealing.BATCH, publish = 4, logs.publish
def publish_and_die(log, origin, frontier):
    publish(log, origin, frontier)
    if frontier.size == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
logs.publish = publish_and_die
sealing.seal(int(sys.argv[1]))
"""


@transaction.atomic
def write(company):
    return entries.record(company.workspace.pk, "run.started", actor=actors.CLOCK, run="sample")


def on_own_connection(function, *arguments):
    try:
        return function(*arguments)
    finally:
        connection.close()


@contextmanager
def late_commit(company):
    """An entry that has its id throughout the block, and commits at its end."""
    written, go_on = threading.Event(), threading.Event()

    @transaction.atomic
    def dawdle():
        write(company)
        written.set()
        go_on.wait()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(on_own_connection, dawdle)
        try:
            assert written.wait(60)
            yield
        finally:
            go_on.set()


def sealed(company):
    leaves = Leaf.objects.filter(workspace_id=company.workspace.pk).order_by("position")
    assert [leaf.position for leaf in leaves] == list(range(len(leaves)))
    return [leaf.pk for leaf in leaves]


def assert_each_sealed_once(company, folder):
    log = exporting.export(company.workspace.pk, folder).log
    assert sorted(sealed(company)) == [entry.pk for entry in company.entries()]
    assert verify(folder, logs.verifier_keys(log)[0]).startswith("Verified")


def overtake_a_late_commit(company):
    with late_commit(company):
        for _ in range(3):
            write(company)
            sealing.seal(company.workspace.pk)
    return sealing.seal(company.workspace.pk)


def test_a_sealer_blind_to_open_transactions_would_skip_a_late_commit(committed, company, monkeypatch):
    monkeypatch.setattr(sealing, "WRITERS", "SELECT '' WHERE false")
    overtake_a_late_commit(company)
    assert len(sealed(company)) == len(company.entries()) - 1


def test_a_late_commit_is_sealed_after_those_that_overtook_it(committed, company, tmp_path):
    overtake_a_late_commit(company)
    assert sealed(company)[-1] < sealed(company)[-2]
    assert_each_sealed_once(company, tmp_path)


def test_the_floor_rises_although_someone_is_always_writing(committed, company):
    first = write(company)
    for _ in range(2):
        with late_commit(company):
            log = sealing.seal(company.workspace.pk)
    assert log.settled >= first.pk


def test_many_writers_and_sealers(committed, company, tmp_path, monkeypatch):
    monkeypatch.setattr(sealing, "BATCH", 7)
    done = threading.Event()

    def writer():
        for number in range(40):
            with transaction.atomic():
                write(company)
                connection.cursor().execute("SELECT pg_sleep(random() / 100)")
                transaction.set_rollback(number % 7 == 0)

    def sealer(seal):
        while not done.wait(0.002):
            seal(company.workspace.pk)

    with ThreadPoolExecutor(8) as pool:
        sealers = [
            pool.submit(on_own_connection, sealer, one) for one in (sealing.seal, sealing.seal_unless_busy)
        ]
        try:
            for future in [pool.submit(on_own_connection, writer) for _ in range(6)]:
                future.result()
        finally:
            done.set()
        for future in sealers:
            future.result()
    assert_each_sealed_once(company, tmp_path)


def test_a_sealer_killed_midway_leaves_whole_batches(committed, company, tmp_path):
    for _ in range(10):
        write(company)
    died = subprocess.run([sys.executable, "-c", DOOMED_SEALER, str(company.workspace.pk), "12"])
    assert died.returncode == -9
    assert len(sealed(company)) == Log.objects.get(pk=company.workspace.pk).size == 8
    assert_each_sealed_once(company, tmp_path)
