"""What 500 long-polling agents cost proposals and the inbox."""

import argparse
import socket
import time
from contextlib import contextmanager

from django.db import connection

from tests.bench import load
from tests.support.stack import LiveStack

AGENTS = 500


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    busy, patient = load.shop(), load.shop()
    held = [patient.propose("shop.refund", load.arguments()) for _ in range(AGENTS)]
    with LiveStack(HANDRAIL_WEB_PROCESSES="2") as live:
        manager = load.signed_in(live, patient, "manager")

        def measure(actions):
            with polling(live.port, patient.key, actions):
                connections = backends()
                inbox = load.page_time(manager, f"{patient.root}inbox/", 15)
                return (
                    load.rate(live.port, load.proposal(busy.key, "shop.refund"), b'"held"', 3),
                    inbox,
                    connections,
                )

        figures = load.interleave(
            {"none waiting": lambda: measure([]), f"{AGENTS} waiting": lambda: measure(held)}, rounds
        )
    for index, (label, unit) in enumerate(
        [("Proposals", "/s"), ("The inbox", "ms"), ("Database connections", "  ")]
    ):
        part = {f"{label}, {name}": [row[index] for row in rows] for name, rows in figures.items()}
        load.report(part, against=f"{label}, none waiting", unit=unit)


@contextmanager
def polling(port, key, actions):
    sockets = [socket.create_connection(("127.0.0.1", port)) for _ in actions]
    for agent, action in zip(sockets, actions, strict=True):
        agent.sendall(load.request("GET", f"/api/v1/actions/{action.pk}?wait=9", key))
    time.sleep(3)  # Until every poll has had its first look and is waiting.
    yield
    for agent in sockets:
        with agent:
            assert agent.recv(12) == b"HTTP/1.1 200"


def backends():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        return cursor.fetchone()[0]
