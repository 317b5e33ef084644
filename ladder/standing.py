"""What the gate asks of the ladder."""

from dataclasses import dataclass

from governance.policy import Rung
from governance.register.rulebook import Rulebook
from ladder.models import Grant


@dataclass(frozen=True)
class Position:
    rung: Rung
    ungraded: bool = False


def position(book: Rulebook, agent_id: int, act: str) -> Position:
    """Where an agent stands for an act that is not a read, in a workspace whose ladder records."""
    holder = agent_id if book.workspace.ladder_scope == "agent" else None
    grant = Grant.objects.filter(workspace=book.workspace, agent=holder, act=act).first()
    return Position(Rung(grant.rung if grant else book.workspace.ladder_start))
