import json
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models

from governance.ledger import kinds


def append_only() -> list[pgtrigger.Trigger]:
    """Statement-level, because TRUNCATE skips row triggers."""
    return [
        pgtrigger.Trigger(
            name="append_only",
            level=pgtrigger.Statement,
            when=pgtrigger.Before,
            operation=pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate,
            func="RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;",
        )
    ]


class Entry(models.Model):
    """One thing that happened. `body` is the record; the other columns repeat parts of it for filtering."""

    workspace_id = models.BigIntegerField()
    kind = models.TextField()
    at = models.DateTimeField()
    actor = models.TextField()
    action_id = models.UUIDField(null=True)
    agent = models.TextField(default="")
    act = models.TextField(default="")
    status = models.TextField(default="")
    body = models.TextField()

    class Meta:
        triggers = append_only()
        indexes = [
            models.Index(fields=["workspace_id", "id"], name="entry_by_workspace"),
            models.Index(fields=["action_id"], name="entry_by_action"),
        ]

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.body))

    @property
    def sentence(self) -> str:
        return kinds.sentence(self.data)


class Snapshot(models.Model):
    """Rules as they once stood, under the digest by which entries pin them."""

    workspace_id = models.BigIntegerField()
    digest = models.TextField()
    body = models.TextField()

    class Meta:
        triggers = append_only()
        constraints = [models.UniqueConstraint(fields=["workspace_id", "digest"], name="snapshot_once")]


class Leaf(models.Model):
    """An entry's place in its workspace's tree."""

    entry = models.OneToOneField(Entry, models.DO_NOTHING, primary_key=True, db_constraint=False)
    workspace_id = models.BigIntegerField()
    position = models.BigIntegerField()
    hashes = models.BinaryField()
    """Of each node that ends with this leaf, by level: two on average."""

    class Meta:
        triggers = append_only()
        constraints = [
            models.UniqueConstraint(fields=["workspace_id", "position"], name="one_leaf_per_place")
        ]


class Log(models.Model):
    """Where the sealer stands in one workspace. Written only under its lock."""

    workspace_id = models.BigIntegerField(primary_key=True)
    name = models.TextField()
    """The name in its verifier key, which never changes."""
    size = models.BigIntegerField(default=0)
    note = models.TextField()
    """The latest checkpoint, signed."""
    signed_at = models.DateTimeField()
    fault = models.TextField(default="")
    """Why the sealer refuses to go on."""

    settled = models.BigIntegerField(default=0)
    """No entry up to this id is unsealed, and none can still commit."""
    mark = models.BigIntegerField(default=0)
    writers = models.JSONField(default=list)
    """The transactions that could still commit an id up to `mark`."""
