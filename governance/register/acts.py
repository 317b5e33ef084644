"""Changing the register."""

import json

from django.db import transaction

from governance.accounts import workspaces
from governance.accounts.models import Workspace
from governance.effectors import smtp
from governance.ledger import entries
from governance.ledger.actors import Actor
from governance.register import builtins
from governance.register.act_spec import MOST_ACTS, ActSpec
from governance.register.models import Act
from governance.runtime.errors import Invalid


@transaction.atomic
def save_act(workspace: Workspace, name: str, spec: ActSpec, *, actor: Actor) -> Act:
    """Register the act, or replace its definition."""
    if name in builtins.DEFINITIONS:
        raise Invalid(f"{name} is built in, and cannot be redefined.")
    workspaces.lock(workspace)
    if spec.connection:
        connection = workspace.connections.filter(name=spec.connection).first()
        if connection is None:
            raise Invalid.field("connection", f"there is no connection named `{spec.connection}`")
        check_against_connection(spec, connection.kind)

    after = spec.written()
    definition = json.dumps(after, ensure_ascii=False)
    act = workspace.acts.filter(name=name).first()
    if act is None:
        if workspace.acts.count() >= MOST_ACTS:
            raise Invalid(f"The workspace would pass the limit of {MOST_ACTS:,} acts.")
        entries.record(workspace.pk, "act.created", actor=actor, act=name, after=after)
        return Act.objects.create(workspace=workspace, name=name, definition=definition)
    if entries.record_change(workspace.pk, "act.changed", act.written, after, actor=actor, act=name):
        act.definition = definition
        act.save(update_fields=["definition"])
    return act


def check_against_connection(spec: ActSpec, kind: str) -> None:
    if kind != "smtp":
        return
    needed = [field for field in smtp.ADDRESS_FIELDS if field in spec.properties] or ["to"]
    if not set(needed) <= set(spec.recipients) <= set(smtp.ADDRESS_FIELDS):
        raise Invalid.field(
            "recipients", f"an act that sends email must list its address fields: {', '.join(needed)}"
        )
