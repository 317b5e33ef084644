"""Signing approvals, with a key that is not in the database."""

import base64
from contextlib import suppress

from cryptography.exceptions import InvalidSignature

from governance.actions.models import Action
from governance.ledger import canonical, clock
from governance.register.rulebook import Rulebook
from governance.runtime import keyring
from inbox.models import Approval


def statement(book: Rulebook, action: Action, approval: Approval) -> str:
    """What the approval says, built from the action as it stands and from where it would now go."""
    connection = book.connection(action.act, action.agent_id)
    return canonical.text(
        {
            "type": "handrail.approval.v1",
            "workspace": book.workspace.slug,
            "action": str(action.pk),
            "act": action.act,
            "target": connection.target if connection else "",
            "tool": book.acts[action.act].tool if connection else "",
            "digest": action.digest_of(action.revision.content),
            "artifact": approval.artifact,
            "approver": approval.approver,
            "channel": approval.channel,
            "assurance": approval.assurance,
            "decided_at": clock.stamp(approval.decided_at),
            "expires_at": clock.stamp(approval.expires_at),
        }
    )


def sign(text: str) -> str:
    return base64.b64encode(keyring.signing_keys("approval")[0].sign(text.encode())).decode()


def verifies(text: str, signature: str) -> bool:
    for key in keyring.signing_keys("approval"):
        with suppress(InvalidSignature, ValueError):
            key.public_key().verify(base64.b64decode(signature), text.encode())
            return True
    return False
