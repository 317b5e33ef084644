from django.db import models

from governance.accounts.models import one_of
from governance.actions import artifacts
from governance.actions.models import Action, Revision
from governance.ledger.models import append_only
from governance.policy import Assurance

INTERFACE = "interface"


class Approval(models.Model):
    """One person's signed yes to one revision of one action."""

    action = models.ForeignKey(Action, models.PROTECT, related_name="approvals")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+", db_index=False)
    approver = models.TextField()
    """Their address."""
    artifact = models.TextField()
    channel = models.TextField()
    assurance = models.TextField()
    decided_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    voided_at = models.DateTimeField(null=True)

    statement = models.TextField()
    """What was signed, kept for receipts. Release never trusts it: it builds the statement afresh."""
    signature = models.TextField()

    class Meta:
        constraints = [
            artifacts.constraint("approval_points_at_something"),
            one_of("approval_assurance", "assurance", Assurance),
            models.UniqueConstraint(
                fields=["revision", "approver"],
                condition=models.Q(voided_at=None),
                name="a_person_counts_once",
            ),
        ]


class Use(models.Model):
    """An approval, spent. Its primary key is what makes an approval single-use."""

    approval = models.OneToOneField(Approval, models.PROTECT, primary_key=True, related_name="use")
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class Viewing(models.Model):
    """When a person first opened a card. The oversight report compares it with when they decided."""

    action = models.ForeignKey(Action, models.PROTECT, related_name="viewings", db_index=False)
    person = models.TextField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["action", "person"], name="first_viewing")]
