"""A load generator light enough to share two cores with the server that it measures."""

import asyncio
import json
import re
import secrets
import statistics
import time
from itertools import count

from tests.support.company import LOW, MEDIUM, Company
from tests.support.installation import Person

CLIENTS = 8
SCHEMA = {
    "type": "object",
    "required": ["order_id", "amount"],
    "properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}, "note": {"type": "string"}},
}
_serial = count()


def shop():
    """A workspace in which `shop.refund` is held and `shop.note` runs, for an agent without limits."""
    company = Company()
    company.apply(
        agents=[{"name": "bot", "limits": {"waiting": 0, "requests_per_minute": 0}}],
        acts={"shop.refund": MEDIUM | {"schema": SCHEMA}, "shop.note": LOW | {"schema": SCHEMA}},
    )
    return company


def arguments():
    return {"order_id": f"A-{next(_serial)}", "amount": 84.5, "note": "Refund for the damaged tent pole."}


def request(method, path, token, body=None):
    content = json.dumps(body).encode() if body else b""
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    return (
        f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content
    )


def proposal(key, act):
    return lambda: request(
        "POST", "/api/v1/actions", key, {"act": act, "arguments": arguments(), "run": run_name()}
    )


def run_name():
    """One of 256 runs."""
    return f"run-{secrets.token_hex(1)}"


async def read_reply(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head, re.IGNORECASE)[1]))
    assert head[9:10] == b"2", head + body
    return body


def rate(port, make_request, expected, seconds):
    """Replies a second to CLIENTS callers, each sending as soon as it is answered. Every reply holds `expected`."""

    async def caller(deadline):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        done = 0
        while time.perf_counter() < deadline:
            writer.write(make_request())
            reply = await read_reply(reader)
            assert expected in reply, reply
            done += 1
        writer.close()
        return done

    async def everyone():
        started = time.perf_counter()
        counts = await asyncio.gather(*(caller(started + seconds) for _ in range(CLIENTS)))
        return sum(counts) / (time.perf_counter() - started)

    return asyncio.run(everyone())


def interleave(contenders, rounds):
    """Each contender's figure in each round. They take turns, after one turn to warm up."""
    figures = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, measure in contenders.items():
            figures[name].append(measure())
    return {name: values[1:] for name, values in figures.items()}


def ratio(figures, name, against):
    ratios = [ours / theirs for ours, theirs in zip(figures[name], figures[against], strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def report(figures, against, unit="/s"):
    for name, values in figures.items():
        print(f"{name:<44}{statistics.median(values):>9,.1f} {unit}   x {ratio(figures, name, against)}")


def signed_in(live, company, role):
    session = company.client(role).cookies["sessionid"].value
    return Person(
        base_url=live.url, cookies={"sessionid": session, "csrftoken": secrets.token_hex(16)}, timeout=60
    )


def page_time(person, path, times=7):
    """The median, in milliseconds."""

    def once():
        started = time.perf_counter()
        person.get(path).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(times))
