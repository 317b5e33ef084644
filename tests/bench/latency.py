"""From the click on Approve to the effect at a local receiver, and to a waiting agent hearing of it."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.bench import load
from tests.support.company import MEDIUM
from tests.support.receivers import Receiver
from tests.support.stack import LiveStack, answers, eventually


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=60)
    clicks = parser.parse_args().clicks
    company, arrivals = load.shop(), []
    with (
        Receiver() as receiver,
        LiveStack(HANDRAIL_WEB_PROCESSES="2") as live,
        ThreadPoolExecutor(1) as waiter,
    ):
        receiver.default = lambda _: arrivals.append(time.perf_counter()) or (200, {})
        company.connect(receiver)
        company.apply(acts={"shop.send": MEDIUM | {"connection": "hook"}})
        eventually(lambda: answers(f"{live.url}/readyz"))
        agent, manager = live.agent(company.key), load.signed_in(live, company, "manager")

        def click(act):
            """Milliseconds to the agent hearing, and to the effect if there is one."""
            action = agent.post("/actions", json={"act": act, "arguments": load.arguments()}).json()
            page = manager.get(action["url"])
            heard = waiter.submit(
                lambda: (agent.get(f"/actions/{action['id']}?wait=60"), time.perf_counter())
            )
            time.sleep(0.1)
            started = time.perf_counter()
            manager.submit(page, "/approve/")
            reply, at = heard.result()
            assert reply.json()["status"] in ("ready", "succeeded")
            return [1000 * (moment - started) for moment in (at, arrivals.pop() if arrivals else at)]

        def round_trip():
            started = time.perf_counter()
            direct.post(receiver.url, json={})
            return 1000 * (arrivals.pop() - started)

        direct = httpx.Client()
        rows = [(round_trip(), *click("shop.send"), click("shop.refund")[0]) for _ in range(clicks + 5)][5:]

    floor = statistics.median(row[0] for row in rows)
    labels = (
        "A bare POST to the receiver",
        "Click to the agent hearing the result",
        "Click to the effect",
        "Click to the agent hearing it may claim",
    )
    for label, column in zip(labels, zip(*rows, strict=True), strict=True):
        median, tail = statistics.median(column), statistics.quantiles(column, n=20)[-1]
        print(f"{label:<44}median {median:6.1f} ms   95th {tail:6.1f} ms   x {median / floor:.0f}")
