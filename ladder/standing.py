"""Where agents stand: the gate's one question, and the fuller answer for people."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from governance.accounts.models import Agent
from governance.ledger import clock
from governance.policy import Kind, Rung, levels
from governance.register.rulebook import Registered, Rulebook
from ladder import rungs, statistics
from ladder.models import Grant
from ladder.rules import EvidenceRules, rules_for
from ladder.statistics import Thresholds, Track


@dataclass(frozen=True)
class Position:
    rung: Rung
    ungraded: bool = False


def position(book: Rulebook, agent_id: int, act: str) -> Position:
    """Where an agent stands for an act that is not a read, in a workspace whose ladder records."""
    grants = Grant.objects.filter(
        workspace=book.workspace, agent=holder(book, book.agents[agent_id]), act=act
    )
    rung, silent_from = next(
        iter(grants.values_list("rung", "silent_from")), (book.workspace.ladder_start, None)
    )
    now = clock.now()
    return Position(
        Rung.lowest(rung, rungs.ceiling(book.spec(act), now.date()).rung),
        ungraded=silent_from is not None and silent_from < now,
    )


def holder(book: Rulebook, agent: Agent | None) -> Agent | None:
    """Whose grants the agent uses: its own, or no one's in particular."""
    return agent if book.workspace.ladder_scope == "agent" else None


def climbs(act: Registered) -> bool:
    return act.live and act.spec is not None and act.spec.kind != Kind.READ


@dataclass(frozen=True)
class Record:
    """One track of one grant."""

    track: Track
    window: str
    applies: bool
    limits: Thresholds

    @property
    def passes(self) -> int:
        return self.window.count("1")

    @property
    def lower(self) -> float:
        return statistics.lower_bound(self.window, self.limits)

    @property
    def clears(self) -> bool:
        return statistics.clears(self.window, self.limits)

    @cached_property
    def needed(self) -> int:
        return statistics.clean_runs_needed(self.window, self.limits)


@dataclass(frozen=True)
class Standing:
    """A grant, read by today's rules."""

    book: Rulebook
    grant: Grant

    @cached_property
    def rules(self) -> EvidenceRules:
        return rules_for(self.book, self.grant.act)

    @property
    def rung(self) -> Rung:
        """The rung that the policy reads."""
        return Rung.lowest(self.grant.rung, self.rules.ceiling.rung)

    @property
    def next_rung(self) -> Rung | None:
        return rungs.above(self.grant.rung, self.rules.ceiling.rung)

    @cached_property
    def records(self) -> list[Record]:
        grant, limits = self.grant, self.rules.limits
        apply = statistics.tracks_that_apply(in_shadow=grant.rung == Rung.SHADOW, attended=grant.attended)
        return [
            Record(track, getattr(grant, track)[-limits.window :], track in apply, limits) for track in Track
        ]

    @property
    def eligible(self) -> bool:
        return (
            self.next_rung is not None
            and not self.grant.silent
            and all(record.clears for record in self.records if record.applies)
        )

    @property
    def needed(self) -> int:
        """Clean runs until every track that applies clears."""
        return max(record.needed for record in self.records if record.applies)

    @property
    def phase(self) -> str:
        if self.rung == Rung.SHADOW:
            return "shadow"
        spec = self.book.spec(self.grant.act)
        alone = spec and levels.runs_unattended(
            self.rung, spec.risk, reversible=spec.reversible, external=spec.external
        )
        return "acts alone" if alone and not self.grant.silent else "asks first"

    @property
    def tone(self) -> str:
        return {"shadow": "neutral", "asks first": "info", "acts alone": "good"}[self.phase]


def standings(book: Rulebook, pairs: Iterable[tuple[Agent | None, str]]) -> list[Standing]:
    """For each agent and act, in one query. Where there is no grant yet, an unsaved one on the start rung."""
    wanted = [(holder(book, agent), act) for agent, act in pairs]
    stored = Grant.objects.filter(workspace=book.workspace, act__in={act for _, act in wanted})
    holders = {agent for agent, _ in wanted if agent}
    stored = stored.filter(agent__in=holders) if holders else stored.filter(agent=None)
    found = {(grant.agent, grant.act): grant for grant in stored.select_related("agent")}
    start = book.workspace.ladder_start
    return [
        Standing(
            book, found.get((agent, act)) or Grant(workspace=book.workspace, agent=agent, act=act, rung=start)
        )
        for agent, act in wanted
    ]


def standing_of(book: Rulebook, agent: Agent | None, act: str) -> Standing:
    return standings(book, [(agent, act)])[0]
