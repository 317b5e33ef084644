"""The fake gate behaves as the real one does."""

import asyncio
import re
from contextlib import suppress

import pytest

from handrail import BadRequest, Gate, NotDone, Pending
from handrail.testing import FakeGate
from tests.support.frameworks import PydanticAI

gate = Gate()


@gate.guard("shop.refund", wait=0)
def refund(order, amount):
    return amount


def story(decide):
    """What a caller sees of one held call, from its proposal to a second resume."""
    with pytest.raises(Pending) as caught:
        refund("A", 10)
    held = caught.value.action
    decide(held)
    seen = []
    for _ in range(2):
        try:
            seen.append(gate.resume(refund, held))
        except NotDone as error:
            seen.append((type(error), re.split("[.:]", str(error))[0]))
    with suppress(BadRequest):
        gate.cancel(held)
    last = gate.wait(held, 0)
    return seen, last.status, last.verdict, last.arguments, last.edited, last.result


@pytest.mark.parametrize(
    ("really", "pretend"),
    [
        (lambda desk, _: desk.approve(), lambda fake, _: fake.approve("shop.refund")),
        (
            lambda desk, _: desk.approve({"amount": 4}),
            lambda fake, _: fake.approve("shop.refund", {"amount": 4}),
        ),
        (lambda desk, _: desk.reject("No."), lambda fake, _: fake.reject("shop.refund", "No.")),
        (lambda _, held: gate.cancel(held),) * 2,
        (lambda *_: None,) * 2,
    ],
    ids=["approved", "edited", "rejected", "cancelled", "undecided"],
)
def test_the_fake_tells_the_same_story_as_the_server(desk, really, pretend):
    with FakeGate() as fake:
        fake.hold("shop.refund")
        pretended = story(lambda held: pretend(fake, held))
    assert desk.actions() == []
    assert story(lambda held: really(desk, held)) == pretended


def test_it_needs_no_settings_and_allows_until_told_otherwise(monkeypatch):
    monkeypatch.delenv("HANDRAIL_KEY", raising=False)

    @gate.guard
    async def note(text):
        return text

    with FakeGate() as fake:
        assert asyncio.run(note("hello")) == "hello"
        for decide, word in [(fake.refuse, "Refused"), (fake.expire, "expired")]:
            decide("note")
            with pytest.raises(NotDone, match=word):
                asyncio.run(note("hello"))
    assert [action.status for action in fake.actions] == ["succeeded", "refused", "expired"]


def test_it_stands_behind_an_adapter_too():
    agent = PydanticAI({"a": {"order": "A", "amount": 10}}, wait=0)
    with FakeGate() as fake:
        fake.hold("shop.refund")
        stop = agent.start()
        fake.approve("shop.refund", {"amount": 4})
        assert "amount became 4" in agent.resume(stop).told["a"]
    assert (agent.ran, len(fake.actions)) == ([("A", 4)], 1)
