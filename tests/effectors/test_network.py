"""The guard's own judgement. Nothing here opens a connection."""

import json
from datetime import UTC, datetime

import pytest

from governance.effectors import network, webhook
from tests.support.shared import shared


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "192.168.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "::ffff:127.0.0.1",
        "64:ff9b::a00:1",
        "2002:7f00:1::",
    ],
)
def test_what_counts_as_private(address):
    assert not network.is_public(address)


def test_what_counts_as_public():
    assert network.is_public("93.184.216.34") and network.is_public("2606:2800:220:1::1")


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "2130706433", "127.1"])
def test_loopback_by_any_name_needs_listing(host, monkeypatch):
    monkeypatch.setenv("HANDRAIL_PRIVATE_HOSTS", "")
    with pytest.raises(network.PrivateHost):
        network.resolve(host, 80)
    monkeypatch.setenv("HANDRAIL_PRIVATE_HOSTS", "other.example, 127.0.0.1")
    assert network.resolve(host, 80) == ["127.0.0.1"]


def test_signatures_match_the_standard_webhooks_vector():
    vector = json.loads(shared("vectors/standard-webhooks.json").read_text())
    headers = webhook.signed_headers(
        vector["secret"], vector["id"], vector["body"], datetime.fromtimestamp(vector["timestamp"], UTC)
    )
    assert headers["webhook-signature"] == vector["signature"]
