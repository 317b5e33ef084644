"""Setting Claude Code up: the acts for its built-in tools, and the settings that point it at the hook."""

from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from governance.accounts import workspaces
from governance.accounts.models import Workspace
from governance.gateway.claude_hook import AFTER, AFTER_FAILURE, BEFORE
from governance.ledger.actors import Actor
from governance.register import acts, workspace_file
from governance.register.act_spec import ActSpec
from governance.register.documents import Document

FILE = Path(__file__).with_suffix(".yaml")
WAIT_SECONDS, TIMEOUT_SECONDS = 280, 300
MATCHER = "^(?!mcp__handrail__).*"
"""Every tool but those of Handrail's own gateway, which pass the gate there."""


@cache
def definitions() -> dict[str, ActSpec]:
    return workspace_file.parse(Document.from_bytes(FILE.read_bytes())).acts


def missing(workspace: Workspace) -> list[str]:
    present = set(workspace.acts.filter(name__in=definitions()).values_list("name", flat=True))
    return [name for name in definitions() if name not in present]


@transaction.atomic
def add_acts(workspace: Workspace, *, actor: Actor) -> list[str]:
    """Register those that the workspace lacks. One that a person has changed stays as it is."""
    workspaces.lock(workspace)
    names = missing(workspace)
    acts.save_acts(workspace, {name: definitions()[name] for name in names}, actor=actor)
    return names


def hook_settings() -> dict[str, Any]:
    hook = {
        "type": "http",
        "url": f"{settings.HANDRAIL_URL}/hooks/claude",
        "headers": {"Authorization": "Bearer $HANDRAIL_KEY"},
        "allowedEnvVars": ["HANDRAIL_KEY"],
    }
    gate = hook | {
        "url": f"{hook['url']}?wait={WAIT_SECONDS}",
        "timeout": TIMEOUT_SECONDS,
        "onFailure": "block",
    }
    events = {BEFORE: gate, AFTER: hook, AFTER_FAILURE: hook}
    return {"hooks": {event: [{"matcher": MATCHER, "hooks": [handler]}] for event, handler in events.items()}}
