"""Proposing an action."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Q

from governance.accounts.models import Agent, Member
from governance.actions import artifacts, moves, runs
from governance.actions.models import Action, Run
from governance.actions.statuses import Performer, Status
from governance.gate import budgets, facts, intake
from governance.gate.facts import Ruling
from governance.ledger import actors, canonical, clock, entries
from governance.policy import FLAGS, Outcome, Role
from governance.register import rulebook, summaries
from governance.register.rulebook import Rulebook
from governance.runtime import strict_json
from governance.runtime.errors import Forbidden, Invalid
from ladder import evidence

REPEAT_WINDOW = timedelta(hours=1)
FIRST_MOVE = {
    Outcome.REFUSE: ("action.refused", Status.REFUSED),
    Outcome.SHADOW: ("action.shadowed", Status.SHADOWED),
    Outcome.HOLD: ("action.held", Status.HELD),
    Outcome.RUN: ("action.allowed", Status.READY),
}


@dataclass(frozen=True)
class Proposal:
    act: str
    arguments: dict[str, Any] = field(default_factory=dict)
    run: str | None = None
    reason: str = ""
    artifact: str | None = None
    requester: str = ""
    flags: Sequence[str] = ()
    profile: str | None = None
    expires_in: int | None = None
    origin: str = "api"
    """How it arrived. It is recorded, and has no bearing on the verdict or the charge."""
    idempotency_key: str | None = None
    claim_token: str | None = None
    """Only part of the request's identity here; the caller claims."""


@dataclass(frozen=True)
class Answer:
    action: Action
    created: bool


def propose(proposal: Proposal, *, actor: Agent | Member, book: Rulebook | None = None) -> Answer:
    """Ask the policy and record its answer, a refusal included. Bad input raises `Invalid` and records nothing."""
    book = book or rulebook.current(actor.workspace_id)
    agent = book.agents[actor.pk] if isinstance(actor, Agent) else None
    agent_id = agent.pk if agent else None
    _check(proposal, book, agent or actor)
    content = canonical.text(proposal.arguments)
    action = _draft(proposal, content, book, agent or actor)

    with transaction.atomic():
        precedent = None
        if agent:
            _take_turn(agent, action)
            if replayed := _replay(action):
                return Answer(moves.up_to_date(replayed), created=False)
            precedent = _precedent(action)
            if precedent and not precedent.overruled_at:
                return Answer(precedent, created=False)
        intake.check_arguments(book, proposal.act, agent_id, proposal.arguments)
        now = facts.circumstances(
            book,
            proposal.act,
            agent_id,
            proposal.arguments,
            run_id=action.run_id,
            flags=proposal.flags,
            profile=proposal.profile,
        )
        if agent:
            now = replace(
                now,
                credits_left=budgets.credits_left(agent),
                too_many_waiting=budgets.too_many_waiting(agent),
                repeat=precedent is not None,
            )
        ruling = facts.rule_on(book, proposal.act, agent_id, proposal.arguments, now)
        if precedent and ruling.verdict.rules == ["repeat"]:
            action.feedback = precedent.feedback
        _record(action, ruling, proposal, book, actor=actor.actor)
    return Answer(action, created=True)


def _check(proposal: Proposal, book: Rulebook, proposer: Agent | Member) -> None:
    strict_json.check(proposal.arguments, ("arguments",))
    if proposal.artifact is not None:
        artifacts.check(proposal.artifact)
    if unknown := [flag for flag in proposal.flags if flag not in FLAGS]:
        raise Invalid.field("flags", f"{unknown[0][:40]!r} is not one of {', '.join(FLAGS)}")
    if isinstance(proposer, Agent):
        if proposal.profile is not None and proposal.profile not in proposer.profiles:
            raise Invalid.field("profile", "this agent has no profile of that name")
    elif not proposer.is_at_least(Role.MANAGER):
        raise Forbidden("Only a manager, an admin or an owner can start an action as themself.")
    elif facts.performer(book, proposal.act) != Performer.WORKER:
        raise Invalid("Handrail has no connection for this act, so it cannot do it for you.")


def _draft(proposal: Proposal, content: str, book: Rulebook, proposer: Agent | Member) -> Action:
    agent = proposer if isinstance(proposer, Agent) else None
    now = clock.now()
    action = Action(
        workspace=book.workspace,
        agent=agent,
        person=proposer.email if isinstance(proposer, Member) else "",
        run=runs.draft_run(agent, proposal.run, proposal.origin) if agent and proposal.run else None,
        act=proposal.act,
        origin=proposal.origin,
        performer=facts.performer(book, proposal.act),
        summary=summaries.summarise(proposal.act, book.spec(proposal.act), proposal.arguments),
        reason=proposal.reason,
        artifact=proposal.artifact or "",
        requester=proposal.requester.strip(),
        salt=secrets.token_hex(16),
        fingerprint=canonical.digest(content, f"{proposal.act}\n"),
        idempotency_key=proposal.idempotency_key,
        created_at=now,
        updated_at=now,
    )
    if proposal.idempotency_key:
        action.request_digest = canonical.digest(
            canonical.text(vars(proposal) | {"arguments": action.fingerprint})
        )
    action.revision = moves.draft_revision(action, content, 1, actor=proposer.actor)
    return action


def _take_turn(agent: Agent, action: Action) -> None:
    """Queue behind proposals that could change this one's answer: its twins, or all that share its budget."""
    budgeted = agent.credits_per_day or agent.waiting
    subject = "" if budgeted else action.idempotency_key or action.fingerprint
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"propose/{agent.pk}/{subject}"]
        )


def _replay(action: Action) -> Action | None:
    if not action.idempotency_key:
        return None
    earlier = moves.whole().filter(agent=action.agent_id, idempotency_key=action.idempotency_key).first()
    if earlier and earlier.request_digest != action.request_digest and not earlier.erased_at:
        raise Invalid.field("Idempotency-Key", "was already used for a different request")
    return earlier


def _precedent(action: Action) -> Action | None:
    """The same proposal, if a person overruled it or it is still waiting untouched."""
    recent = Q(run=action.run_id) if action.run_id else Q(overruled_at__gt=clock.now() - REPEAT_WINDOW)
    wanted = Q(overruled_at__isnull=False) & recent
    if not action.idempotency_key:
        wanted |= Q(status=Status.HELD, run=action.run_id, overruled_at=None, expires_at__gt=clock.now())
    same = Action.objects.filter(wanted, agent=action.agent_id, fingerprint=action.fingerprint)
    found = same.order_by(F("overruled_at").desc(nulls_last=True)).values_list("pk", flat=True).first()
    return moves.whole().get(pk=found) if found else None


def _record(
    action: Action, ruling: Ruling, proposal: Proposal, book: Rulebook, *, actor: actors.Actor
) -> None:
    outcome, spec = ruling.verdict.outcome, book.spec(action.act)
    kind, action.status = FIRST_MOVE[outcome]
    data = ruling.for_ledger()
    action.verdict, action.rules_digest, action.circumstances = (
        outcome,
        data["snapshot"],
        data["circumstances"],
    )
    for name, value in moves.judged(ruling.verdict).items():
        setattr(action, name, value)
    if spec and outcome != Outcome.REFUSE:
        action.cost = spec.cost if action.agent else 0
        if action.is_open:
            lasts = min(spec.ttl.total_seconds(), proposal.expires_in or float("inf"))
            action.lifetime = timedelta(seconds=lasts)
            action.expires_at = action.created_at + action.lifetime
    if outcome == Outcome.HOLD:
        action.held_at = action.created_at
    elif outcome == Outcome.RUN:
        action.authorised_by = str(actors.POLICY)

    context = canonical.text(
        {"reason": action.reason, "artifact": action.artifact, "requester": action.requester}
    )
    data |= {"origin": action.origin, "cost": action.cost, "context_digest": action.digest_of(context)}
    if action.run:
        data["run"] = action.run.name
        Run.objects.bulk_create([action.run], ignore_conflicts=True)
    action.save(force_insert=True)
    action.revision.save(force_insert=True)
    entries.record(action.workspace_id, kind, actor=actor, action=action.pk, **moves.subject(action), **data)
    if outcome == Outcome.SHADOW:
        evidence.note_shadowed(action)
    moves.wake_performer(action)
