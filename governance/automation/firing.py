"""Starting an automation's run. A schedule, an event and "run now" all end in `_fire`."""

import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from standardwebhooks import WebhookVerificationError

from governance.actions import runs
from governance.automation import automations, cron, placeholders
from governance.automation.models import Automation, Firing
from governance.effectors import webhook
from governance.gate import rates
from governance.gate.callers import Unidentified
from governance.gate.proposals import Proposal, propose
from governance.ledger import actors, clock, entries
from governance.ledger.actors import Actor
from governance.runtime import keyring, strict_json
from governance.runtime.errors import Conflict, Invalid, TooLarge
from governance.runtime.tasks import wake

TRIGGER = Actor("system", "trigger")
LONGEST_OCCASION = 255


@dataclass(frozen=True)
class Fired:
    firing: Firing
    created: bool


@transaction.atomic
def fire_if_due(automation_id: UUID) -> None:
    """However many times were missed, it fires once, and the next time is counted from now."""
    now = clock.database_now()
    due = Automation.objects.select_for_update(no_key=True, skip_locked=True)
    automation = due.filter(pk=automation_id, next_at__lte=now).first()
    if automation is None or automation.next_at is None:
        return
    # Wake-ups would otherwise pile up behind the stop switch, and all arrive when it is lifted.
    if not automation.firings.filter(origin="schedule", due_at__isnull=False).exists():
        _fire(automation, "schedule", clock.stamp(automation.next_at), None, actor=actors.CLOCK)
    automation.next_at = cron.next_time(automation.cron, automation.zone, now)
    automation.save(update_fields=["next_at"])


@transaction.atomic
def run_now(automation: Automation, occasion: str, event: Any = None, *, actor: Actor) -> Fired:
    """Works on a paused automation too. The person is the action's requester."""
    return _fire(automations.lock(automation), "run_now", occasion, event, actor=actor)


def receive_event(automation: Automation, body: bytes, headers: dict[str, str]) -> Fired:
    """One delivery of a Standard Webhook. Nothing in it is read until its signature holds."""
    if len(body) > strict_json.LARGEST_REQUEST:
        raise TooLarge("The request is larger than the limit of 1 MiB.")
    if not automation.encrypted_secret:
        raise Unidentified("This trigger has no signing secret yet.")
    try:
        webhook.signer(keyring.decrypt(automation.encrypted_secret)).verify(body, headers, json_parse=False)
    except WebhookVerificationError as error:
        raise Unidentified(f"The Standard Webhooks signature does not hold: {str(error).lower()}.") from None
    rates.count_request(automation.agent)
    event = strict_json.loads(body)
    with transaction.atomic():
        return _fire(automations.lock(automation), "trigger", headers["webhook-id"], event, actor=TRIGGER)


def _fire(automation: Automation, origin: str, occasion: str, event: Any, *, actor: Actor) -> Fired:
    """Takes a locked automation."""
    if not (0 < len(occasion) <= LONGEST_OCCASION and occasion.isprintable()):
        raise Invalid(f"The id must have from 1 to {LONGEST_OCCASION} printable characters.")
    if earlier := automation.firings.filter(origin=origin, occasion=occasion).first():
        return Fired(earlier, created=False)
    if automation.paused and origin == "trigger":
        raise Conflict("This trigger is paused. Send the event again once it is resumed.")
    firing = Firing(
        automation=automation, origin=origin, occasion=occasion, at=clock.now(), started_by=str(actor)
    )
    name = f"{automation.name} {firing.at:%Y-%m-%d} {firing.pk.hex[-10:]}"
    firing.run = runs.start_run(automation.agent, name, origin, actor=actor)
    if automation.act:
        _propose(firing, event, actor=actor)
    else:
        _queue_wake_up(firing, event)
    firing.save(force_insert=True)
    return Fired(firing, created=True)


def _propose(firing: Firing, event: Any, *, actor: Actor) -> None:
    automation = firing.automation
    try:
        proposal = Proposal(
            automation.act,
            placeholders.fill(automation.arguments, {"event": event}),
            run=firing.run.name,
            reason=f"The fixed action of the {automation.kind} “{automation}”.",
            requester=actor.name if actor.kind == "person" else "",
            origin=firing.origin,
            idempotency_key=f"firing:{firing.pk}",
        )
        firing.action = propose(proposal, actor=automation.agent).action
        firing.state = Firing.State.PROPOSED
    except Invalid as error:
        firing.state, firing.note = Firing.State.UNFIT, str(error)
        record(firing, "automation.failed", actor=actor)


def _queue_wake_up(firing: Firing, event: Any) -> None:
    automation = firing.automation
    data = {
        "run": firing.run.name,
        "agent": automation.agent.name,
        "automation": automation.name,
        "origin": firing.origin,
        "instructions": automation.instructions,
        "event": event,
    }
    payload = {"type": "run.started", "id": str(firing.pk), "timestamp": clock.stamp(firing.at), "data": data}
    firing.payload_json = json.dumps(payload)
    firing.state, firing.due_at = Firing.State.WAITING, clock.database_now()
    wake("automation.wake", str(firing.pk))


def record(firing: Firing, kind: str, *, actor: Actor) -> None:
    automation = firing.automation
    entries.record(
        automation.workspace_id,
        kind,
        actor=actor,
        automation=automation.name,
        agent=firing.run.agent.name,
        run=firing.run.name,
    )
