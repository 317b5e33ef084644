from datetime import timedelta

from governance.audit import witnesses
from governance.audit.models import Witness
from governance.effectors import webhook
from governance.ledger import clock, sealing
from governance.ledger.models import Log
from governance.ledger.proofs import notes, tree
from tests.support.audits import key_of
from tests.support.company import SECRET
from tests.support.factors import confirmed


def test_checkpoints_go_out_with_a_proof_that_each_extends_the_last(company, receiver, monkeypatch):
    company.connect(receiver)
    witnesses.set_witness("hook", actor=company.member("owner"))
    start, client = clock.now(), company.client("auditor")

    def deliveries_at(minutes):
        monkeypatch.setattr(clock, "now", lambda: start + timedelta(minutes=minutes))
        sealing.seal(company.workspace.pk)
        witnesses.deliver(company.workspace.pk)
        return len(receiver.deliveries)

    assert [deliveries_at(0), deliveries_at(5)] == [1, 1]
    company.propose()
    receiver.replies.append((500, {}))
    assert [deliveries_at(6), deliveries_at(6.5)] == [2, 2]
    assert "The receiver answered 500" in client.get(f"{company.root}audit/ledger/").text
    assert [deliveries_at(8), deliveries_at(30), deliveries_at(68)] == [3, 3, 4]

    first, _, second, _ = (
        webhook.signer(SECRET).verify(delivery.body, delivery.headers)["data"]
        for delivery in receiver.deliveries
    )
    old, new = (notes.Checkpoint.open(data["checkpoint"], [key_of(company)]) for data in (first, second))
    assert second["since"] == old.size < new.size
    assert tree.extends(
        old.size, old.root, new.size, new.root, [notes.decode(node) for node in second["proof"]]
    )


def test_leaving_a_witness_needs_an_owners_step_up(company, receiver):
    company.connect(receiver)
    url, owner = f"{company.root}audit/ledger/witness/", company.client("owner")
    assert company.client("admin").post(url, {"connection": "hook"}).status_code == 403
    assert owner.post(url, {"connection": "missing"}).status_code == 422
    assert owner.post(url, {"connection": "hook"}).status_code == 302
    assert owner.post(url, {"connection": ""}).status_code == 403
    assert confirmed(owner).post(url, {"connection": ""}).status_code == 302
    assert not Witness.objects.filter(pk=company.workspace.pk)
    assert company.kinds().count("witness.changed") == 2


def test_the_health_page_shows_a_late_or_halted_sealer(company, monkeypatch):
    client, url = company.client("auditor"), f"{company.root}audit/ledger/"
    assert "Sealing is up to date" in client.get(url).text
    later = company.propose().created_at + timedelta(minutes=1)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert "Sealing is behind" in client.get(url).text
    Log.objects.filter(pk=company.workspace.pk).update(size=1)
    assert "treat this as tampering" in client.get(url).text
    assert "not yet shown here" in client.get(f"{company.root}audit/").text
    assert client.get(f"{url}checkpoint/").status_code == 409
