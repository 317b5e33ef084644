"""People whom nothing may be sent to."""

from collections.abc import Iterable

from django.db import transaction

from governance.accounts.models import Workspace
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.policy import addresses
from governance.register.models import Suppression
from governance.runtime.errors import Invalid


def normalise(text: str) -> str:
    """The mailbox that `text` names, whatever its letter case, spacing or display name."""
    try:
        found = addresses.parse(text)
    except addresses.BadAddress as error:
        raise Invalid(f"{error}.") from None
    if len(found) != 1:
        raise Invalid(f"{text[:80]!r} is not one email address.")
    return found[0].key


def any_suppressed(workspace_id: int, recipients: Iterable[addresses.Address]) -> bool:
    keys = [address.key for address in recipients]
    return bool(keys) and Suppression.objects.filter(workspace_id=workspace_id, address__in=keys).exists()


@transaction.atomic
def suppress(workspace: Workspace, text: str, reason: str = "", *, actor: Actor) -> bool:
    """Returns whether the address was new to the list."""
    address = normalise(text)
    _, created = Suppression.objects.get_or_create(
        workspace=workspace, address=address, defaults={"reason": reason, "added_by": str(actor)}
    )
    if created:
        entries.record(workspace.pk, "suppression.added", actor=actor, address=_masked(address))
    return created


@transaction.atomic
def lift_suppression(suppression: Suppression, *, actor: Actor) -> None:
    if Suppression.objects.filter(pk=suppression.pk).delete()[0]:
        address = _masked(suppression.address)
        entries.record(suppression.workspace_id, "suppression.removed", actor=actor, address=address)


def _masked(address: str) -> str:
    """The ledger is forever, and this person asked to be left alone."""
    return f"{address[0]}…@{address.rpartition('@')[2]}"
