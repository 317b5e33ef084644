"""Enrolling and suppressing people from a sheet. Good rows go in, and the rest are reported by number."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Manager

from governance.accounts.models import Workspace
from governance.automation import sheets, steps
from governance.automation.enrolments import lock_sequence
from governance.automation.models import Enrolment, Sequence
from governance.automation.sheets import Row
from governance.ledger import clock, entries
from governance.ledger.actors import Actor
from governance.register.models import Suppression
from governance.runtime.errors import Invalid

CONTACT_COLUMNS = {name.replace("_", ""): name for name in steps.SAMPLE_CONTACT} | {
    "fullname": "name",
    "givenname": "first_name",
    "surname": "last_name",
    "familyname": "last_name",
    "companyname": "company",
    "organisation": "company",
    "organization": "company",
    "jobtitle": "title",
    "phonenumber": "phone",
}
SUPPRESSION_COLUMNS = {"reason": "reason"}


@dataclass(frozen=True)
class Report:
    added: int
    already: list[int]
    """Rows whose address was there before, or higher up in the file."""
    problems: list[tuple[int, str]]
    unread_columns: list[str]


def enrol(sequence: Sequence, content: bytes, *, actor: Actor) -> Report:
    sheet = sheets.read(content, CONTACT_COLUMNS)
    keys = [row.address.key for row in sheet.rows]
    with transaction.atomic():
        sequence = lock_sequence(sequence.pk)
        path = list(sequence.steps.all())
        if not path:
            raise Invalid("This sequence has no steps yet.")
        needed = set().union(*map(steps.fields_used, path)) - {"email"}
        present = _addresses(sequence.enrolments, keys)
        suppressed = _addresses(sequence.workspace.suppressions, keys)
        due_at = clock.database_now() + path[0].delay
        new, already = [], []
        for row in sheet.rows:
            key, details = row.address.key, _details(row)
            if key in suppressed:
                sheet.problems[row.number] = "is on the suppression list"
            elif key in present:
                already.append(row.number)
            elif missing := sorted(needed - details.keys()):
                sheet.problems[row.number] = f"has no {' or '.join(missing)}, which this sequence's steps use"
            else:
                present.add(key)
                new.append(
                    Enrolment(sequence=sequence, address=key, details=details, step=path[0], due_at=due_at)
                )
        if Enrolment.objects.bulk_create(new, batch_size=1000):
            entries.record(
                sequence.workspace_id,
                "sequence.enrolled",
                actor=actor,
                sequence=sequence.name,
                count=len(new),
            )
    return Report(len(new), already, sorted(sheet.problems.items()), sheet.unread_columns)


def suppress_all(workspace: Workspace, content: bytes, *, actor: Actor) -> Report:
    sheet = sheets.read(content, SUPPRESSION_COLUMNS)
    present = _addresses(workspace.suppressions, [row.address.key for row in sheet.rows])
    new, already = [], []
    for row in sheet.rows:
        if (key := row.address.key) in present:
            already.append(row.number)
        else:
            present.add(key)
            reason = row.values.get("reason", "")
            new.append(Suppression(workspace=workspace, address=key, reason=reason, added_by=str(actor)))
    new.sort(key=lambda suppression: suppression.address)  # So that two imports at once cannot deadlock.
    with transaction.atomic():
        if Suppression.objects.bulk_create(new, batch_size=1000, ignore_conflicts=True):
            entries.record(workspace.pk, "suppression.imported", actor=actor, count=len(new))
    return Report(len(new), already, sorted(sheet.problems.items()), sheet.unread_columns)


def _addresses(people: Manager[Enrolment] | Manager[Suppression], keys: list[str]) -> set[str]:
    return set(people.filter(address__in=keys).values_list("address", flat=True))


def _details(row: Row) -> dict[str, str]:
    """A whole name is put together from its parts. It is never split: which part comes first varies."""
    parts = " ".join(filter(None, [row.values.get("first_name"), row.values.get("last_name")]))
    name = parts or row.address.name
    return ({"name": name} if name else {}) | row.values
