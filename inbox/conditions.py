"""The six conditions that an action once held must meet at the moment of its effect."""

from dataclasses import dataclass
from datetime import datetime

from governance.accounts.models import Member
from governance.actions import moves
from governance.actions.models import Action
from governance.policy import Assurance, Verdict
from governance.register.rulebook import Rulebook
from inbox import signatures
from inbox.models import INTERFACE, Approval, Use

WORDING = {
    "approved": "Approved by enough current members, in the role that the policy requires",
    "interface": "Decided by a signed-in person, in the interface",
    "assurance": "Confirmed as strongly as the act requires",
    "unexpired": "The approval has not expired",
    "signature": "The signature covers exactly this content and destination",
    "unused": "The approval has not been used before",
}


@dataclass(frozen=True)
class Review:
    approvals: list[Approval]
    """Those that count."""
    met: dict[str, bool]

    @property
    def unmet(self) -> list[str]:
        return [name for name, met in self.met.items() if not met]


def counting(action: Action, role: str) -> list[Approval]:
    """Approvals of the current revision, by people who hold `role` today."""
    approvals = list(action.approvals.filter(revision=action.revision_id, voided_at=None).order_by("pk"))
    members = Member.objects.filter(
        workspace=action.workspace_id,
        user__is_active=True,
        user__email__in=[item.approver for item in approvals],
    )
    entitled = {member.email for member in members.select_related("user") if member.is_at_least(role)}
    return [approval for approval in approvals if approval.approver in entitled]


def review(book: Rulebook, action: Action, verdict: Verdict, now: datetime) -> Review:
    needs = moves.judged(verdict, action)
    approvals = counting(action, needs["role"])
    met = {
        "approved": len(approvals) >= needs["quorum"],
        "interface": all(item.channel == INTERFACE for item in approvals),
        "assurance": all(Assurance(item.assurance).at_least(needs["assurance"]) for item in approvals),
        "unexpired": all(item.expires_at > now for item in approvals),
        "signature": all(
            signatures.verifies(signatures.statement(book, action, item), item.signature)
            for item in approvals
        ),
        "unused": not Use.objects.filter(approval__in=approvals).exists(),
    }
    return Review(approvals, met)
