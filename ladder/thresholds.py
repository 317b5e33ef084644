"""The nine thresholds: what each may be, which are in force, and the one way to change them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from governance.accounts import workspaces
from governance.accounts.models import Workspace
from governance.actions.models import Action
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.policy import Kind
from governance.register import rulebook
from governance.register.rulebook import Rulebook
from governance.runtime.errors import Invalid
from ladder.models import ThresholdSet
from ladder.statistics import Thresholds, clears, condemns, lower_bound

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Range:
    label: str
    least: float
    most: float
    meaning: str

    @property
    def whole(self) -> bool:
        return isinstance(self.least, int)


RANGES = {
    "window": Range("Window", 1, 500, "How many recent samples each track remembers."),
    "promote_min": Range("Samples to go up", 1, 500, "The fewest samples on which a promotion can rest."),
    "promote_bound": Range("Bar to go up", 0.01, 0.999, "What the lower bound on the pass rate must reach."),
    "promote_z": Range("Caution (z)", 0.5, 5.0, "How far the bound sits below the raw rate. 1.96 is 95%."),
    "demote_min": Range("Samples to come down", 1, 500, "The fewest samples on which a demotion can rest."),
    "demote_floor": Range(
        "Rate to come down", 0.01, 0.99, "Demote on evidence that the pass rate is below this."
    ),
    "judge_confidence": Range("Grader's confidence", 0.0, 1.0, "A less confident grade is no sample."),
    "pass_score": Range("Pass score", 0.01, 1.0, "The lowest grade that passes."),
    "edit_limit": Range(
        "Edit limit", 1, 2_000, "An edit of this many characters fails. A smaller one passes."
    ),
}


def own_values(workspace: Workspace) -> Mapping[str, Values]:
    """What has been set, by act; the workspace's own are under the empty name."""
    return _own_values(workspace.pk, workspace.rules_version)


@lru_cache(maxsize=64)
def _own_values(workspace_id: int, _version: UUID) -> Mapping[str, Values]:
    latest = ThresholdSet.objects.filter(workspace=workspace_id).order_by("act", "-id").distinct("act")
    return {row.act: row.chosen for row in latest}


def resolve(own: Mapping[str, Values], act: str) -> Thresholds:
    return Thresholds(**{**own.get("", {}), **own.get(act, {})})


def in_force(workspace: Workspace, act: str) -> Thresholds:
    return resolve(own_values(workspace), act)


def check(book: Rulebook, act: str, values: Values) -> dict[str, Values]:
    """Everything that would be set after this change. Refuses a change that leaves any set impossible to meet."""
    spec = book.spec(act)
    if act and (spec is None or spec.kind == Kind.READ):
        raise Invalid.field("act", "names no act that climbs the ladder")
    own = {**own_values(book.workspace), act: values}
    for name in [act] if act else sorted(own):
        if why := _never_met(resolve(own, name)):
            whose = f"With the values that {name} has of its own, this" if name != act else "This"
            raise Invalid(f"{whose} set can never be met: {why}")
    return own


def _never_met(limits: Thresholds) -> str:
    size, perfect = limits.window, "1" * limits.window
    for direction, needed in (("go up", limits.promote_min), ("come down", limits.demote_min)):
        if needed > size:
            return f"it takes {needed} samples to {direction}, and the window holds {size}."
    if not clears(perfect, limits):
        return (
            f"{size} passes out of {size} score {lower_bound(perfect, limits):.3f},"
            f" under the bar of {limits.promote_bound}. Lengthen the window or lower the bar."
        )
    if not condemns("0" * size, limits):
        return f"even {size} failures in a row would demote no one."
    return ""


def update(action: Action, *, actor: Actor) -> Thresholds:
    """Carry out a running `policy.threshold.update`. Its values replace those that its scope had."""
    workspaces.lock(action.workspace)
    book = rulebook.current(action.workspace_id)
    act = action.arguments.get("act", "")
    values = {name: value for name, value in action.arguments.items() if name != "act"}
    before, after = in_force(book.workspace, act), resolve(check(book, act, values), act)
    ThresholdSet(workspace=book.workspace, act=act, chosen=values, action=action).save()
    entries.record(
        action.workspace_id,
        "thresholds.changed",
        actor=actor,
        action=action.pk,
        scope=act or "the workspace",
        before=vars(before),
        after=vars(after),
    )
    return after
