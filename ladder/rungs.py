"""Where a grant can go from where it stands."""

from dataclasses import dataclass
from datetime import date

from governance.policy import Kind, Risk, Rung
from governance.register.act_spec import ActSpec


@dataclass(frozen=True)
class Ceiling:
    rung: Rung
    why: str = ""


def ceiling(spec: ActSpec | None, today: date) -> Ceiling:
    """The highest rung on which the act can stand."""
    why = _stops_at_manual(spec, today) if spec else "It is not in the register."
    return Ceiling(Rung.MANUAL, why) if why else Ceiling(Rung.AUTONOMOUS)


def _stops_at_manual(spec: ActSpec, today: date) -> str:
    if not spec.reversible:
        return "It cannot be undone."
    if spec.reserved_for_human or spec.kind == Kind.GOVERN:
        return "It is reserved for a person."
    if spec.risk == Risk.CRITICAL:
        return "Its risk is critical."
    if spec.proposal_only:
        return "The agent only ever drafts it."
    if not spec.note and not (spec.undo and spec.undo.rehearsed(today)):
        return "Its undo has not been rehearsed in the last year."
    return ""


def above(rung: str, top: str) -> Rung | None:
    """The next rung, if there is one within `top`."""
    return None if Rung(rung).at_least(top) else list(Rung)[Rung(rung).rank + 1]


def below(rung: str, start: str) -> Rung | None:
    """Where a demotion leads, if anywhere, before any floor is considered."""
    if Rung(rung).at_least(Rung.ASSISTED):
        return Rung.MANUAL
    return Rung.SHADOW if rung == Rung.MANUAL and start == Rung.SHADOW else None
