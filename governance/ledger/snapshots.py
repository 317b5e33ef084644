"""Pinning the rules that a decision was made under."""

import json
from dataclasses import dataclass
from typing import Any, Self

from django.db import transaction

from governance.ledger import canonical
from governance.ledger.models import Snapshot


@dataclass
class Pin:
    workspace_id: int
    body: str
    digest: str
    stored: bool = False

    @classmethod
    def of(cls, workspace_id: int, rules: Any) -> Self:
        body = canonical.text(rules)
        return cls(workspace_id, body, canonical.digest(body))

    def keep(self) -> str:
        """Make sure that the snapshot is stored, and return its digest."""
        if not self.stored:
            snapshot = Snapshot(workspace_id=self.workspace_id, digest=self.digest, body=self.body)
            Snapshot.objects.bulk_create([snapshot], ignore_conflicts=True)
            transaction.on_commit(lambda: setattr(self, "stored", True))
        return self.digest


def load(workspace_id: int, digest: str) -> Any:
    """A snapshot that no longer matches its digest counts as missing."""
    body = Snapshot.objects.get(workspace_id=workspace_id, digest=digest).body
    if canonical.digest(body) != digest:
        raise Snapshot.DoesNotExist
    return json.loads(body)
