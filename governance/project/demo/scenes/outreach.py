"""Sales outreach: a schedule, a trigger, a sequence with contacts along it, and a draft to hand off."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from governance.automation import automations, firing, importing, sequences, tasks, todos, waking
from governance.automation.models import Automation, Enrolment, Sequence, Step
from governance.effectors import webhook
from governance.project.demo.company import Company

ORDER = 70

INSTRUCTIONS = """Check stock against the last 30 days of orders.
Propose a reorder for anything that will run out within two weeks, and tell #stock."""

WELCOME = """Hi {{ first_name }},

Thank you for asking about tents for {{ company }}. Groups of ten or more get free delivery, \
and we are glad to lend you one to try.

Kind regards,
Sample Outfitters"""

STEPS: list[dict[str, Any]] = [
    {"channel": "email", "act": "mail.send", "subject": "Tents for {{ company }}", "text": WELCOME},
    {
        "channel": "call",
        "delay": timedelta(days=2),
        "subject": "Call {{ name }} at {{ company }}",
        "text": "Ask for the size of the group and its dates.",
    },
    {
        "channel": "email",
        "delay": timedelta(days=3),
        "act": "mail.send",
        "subject": "Shall we hold some tents for you?",
        "text": "Hi {{ first_name }},\n\nIt was good to talk. Reply, and we will set them aside for a week.",
    },
]


def play(company: Company) -> None:
    _sequence(company)
    with company.ago(days=1):
        _schedule(company)
        _trigger(company)
    with company.ago(hours=2):
        task = {
            "title": "Send Sample Scouts a signed quote",
            "notes": "They need it on paper for their committee.",
            "due": (company.today + timedelta(days=3)).date().isoformat(),
        }
        company.approve(company.propose("sales", "handrail.task.create", task, run="lead-sample-scouts"))
        draft = {
            "to": "robin@scouts.example",
            "subject": "Your quote for 24 tents",
            "body": "Hi Robin,\n\nThe signed quote goes in the post this week. It holds for 30 days.",
        }
        why = "Robin has only ever heard from you, so it should come from your own mailbox."
        company.propose("sales", "outreach.email_contact", draft, run="lead-sample-scouts", reason=why)


def _schedule(company: Company) -> None:
    owner = company.person("owner").actor
    company.apply("agents: [{name: operations, webhook: agent-runner}]")
    draft = Automation(
        workspace=company.workspace,
        agent=company.agent("operations"),
        name="Morning stock check",
        kind=Automation.Kind.SCHEDULE,
        cron="30 8 * * 1-5",
        zone="Europe/London",
        instructions=INSTRUCTIONS,
    )
    schedule = automations.save_automation(draft, actor=owner)
    waking.wake_agent(firing.run_now(schedule, "first try", actor=owner).firing.pk)


def _trigger(company: Company) -> None:
    owner = company.person("owner").actor
    draft = Automation(
        workspace=company.workspace,
        agent=company.agent("sales"),
        name="Quote requested",
        kind=Automation.Kind.TRIGGER,
        act="crm.advance_deal",
        arguments_json=json.dumps({"deal": "{{ event.deal }}", "stage": "Proposal"}, indent=2),
    )
    trigger = automations.save_automation(draft, actor=owner)
    secret, event = automations.issue_secret(trigger, actor=owner), '{"deal": "Sample Scouts summer camp"}'
    trigger.refresh_from_db()
    headers = webhook.signed_headers(secret, secrets.token_hex(8), event, datetime.now(UTC))
    action = firing.receive_event(trigger, event.encode(), headers).firing.action
    assert action is not None
    company.approve(action)


def _sequence(company: Company) -> None:
    owner = company.person("owner").actor
    with company.ago(days=9):
        sequence = sequences.create_sequence("Group enquiries", company.agent("sales"), actor=owner)
        for step in STEPS:
            sequences.save_step(Step(sequence=sequence, **step), actor=owner)
        _send(company, noor := _enrol(company, sequence, "Noor", "Sample Ramblers"))
    with company.ago(days=6.5):
        _call(company, noor)
    with company.ago(days=4):
        _send(company, ari := _enrol(company, sequence, "Ari", "Sample College"))
    with company.ago(days=3):
        _send(company, noor)
        _send(company, _enrol(company, sequence, "Jo", "Sample Climbing Club"))
    with company.ago(days=1):
        _call(company, ari)
        refused = _enrol(company, sequence, "Max", "Sample Festival")
        assert refused.action is not None
        company.reject(refused.action, "Max is already talking to Mara.")
    with company.ago(hours=1):
        _enrol(company, sequence, "Sky", "Sample Youth Centre")


def _enrol(company: Company, sequence: Sequence, name: str, group: str) -> Enrolment:
    address = f"{name.lower()}@customer.example"
    sheet = f"email,first name,last name,company,phone\n{address},{name},Sample,{group},+1 555 0100"
    importing.enrol(sequence, sheet.encode(), actor=company.person("manager").actor)
    tasks.advance_sequences()
    return sequence.enrolments.get(address=address)


def _send(company: Company, contact: Enrolment) -> None:
    tasks.advance_sequences()
    contact.refresh_from_db()
    assert contact.action is not None
    company.approve(contact.action)
    tasks.advance_sequences()


def _call(company: Company, contact: Enrolment) -> None:
    tasks.advance_sequences()
    todos.close_task(contact.tasks.get(), actor=company.person("rep").actor)
