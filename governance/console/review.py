"""Review a change, then confirm it.

The change is first made for real and rolled back. That rehearsal gives the ledger entries it would write and
the rulebook it would leave, so what a person reviews cannot differ from what is then saved.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import render

from governance.accounts import workspaces
from governance.accounts.models import Member, Workspace
from governance.console import loosening, whatif
from governance.ledger import canonical
from governance.ledger.models import Entry
from governance.register import rulebook
from governance.register.rulebook import Rulebook
from governance.runtime.errors import Conflict
from governance.web.access import Visit
from governance.web.stepup import carried, confirm_first

Save = Callable[[Workspace], object]
"""Makes a change, given the workspace as it stands, locked. It must touch nothing but the database."""


@dataclass(frozen=True)
class Effect:
    before: Rulebook
    after: Rulebook
    entries: list[Entry]
    loosens: list[str]

    @property
    def digest(self) -> str:
        return canonical.digest(
            json.dumps([[entry.data | {"at": ""} for entry in self.entries], self.loosens])
        )

    @property
    def differences(self) -> list[tuple[Entry, list[tuple[str, str, str]]]]:
        """Each entry, with the name, old value and new value of each setting in it."""
        return [(entry, _differences(entry.data)) for entry in self.entries]


def review_then_save(
    request: Visit, save: Save, *, title: str, back: str, review: bool = True
) -> HttpResponse | None:
    """None once the change is saved. Otherwise the page to show, which posts the same fields here again.

    A change is reviewed if it loosens anything or bears on recent actions, and one that loosens needs
    step-up as well. `title` completes "You are about to …". Errors from `save` pass through, with nothing saved.
    """
    with transaction.atomic():
        rehearsed = _make(save, request.member)
        transaction.set_rollback(True)

    if review and request.POST.get("reviewed") != rehearsed.digest:
        replay = whatif.replay(rehearsed.before, rehearsed.after)
        if rehearsed.loosens or replay.total:
            return _review_page(request, rehearsed, replay, title, back)
    if rehearsed.loosens and (prompt := confirm_first(request, f"You are about to {title}.")):
        return prompt

    with transaction.atomic():
        if _make(save, request.member).digest != rehearsed.digest:
            raise Conflict("Someone else changed this at the same moment. Nothing was saved; try again.")
    return None


def _make(save: Save, member: Member) -> Effect:
    workspace = workspaces.lock(member.workspace)
    ledger = Entry.objects.filter(workspace_id=workspace.pk)
    last = ledger.aggregate(last=Max("id"))["last"] or 0
    before = rulebook.current(workspace.pk)
    save(workspace)
    after = Rulebook(Workspace.objects.get(pk=workspace.pk))
    # Parsing a definition is slow, and most are untouched.
    after.acts |= {name: act for name, act in before.acts.items() if after.acts.get(name) == act}
    written = list(ledger.filter(id__gt=last, actor=str(member.actor), action_id=None).order_by("id"))
    loosens = loosening.between(before, after, first_steps=loosening.setting_up(member))
    return Effect(before, after, written, loosens)


def _review_page(
    request: Visit, effect: Effect, replay: whatif.Replay, title: str, back: str
) -> HttpResponse:
    context = {
        "title": title,
        "back": back,
        "effect": effect,
        "replay": replay,
        "days": whatif.DAYS,
        "carried": carried(request, "reviewed"),
        "moved_on": "reviewed" in request.POST,
    }
    return render(request, "console/review.html", context)


def _differences(data: dict[str, Any]) -> list[tuple[str, str, str]]:
    before, after = data.get("before"), data.get("after")
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return []
    return [
        (name.replace("_", " ").capitalize(), plain(before.get(name)), plain(after[name])) for name in after
    ]


def plain(value: Any) -> str:
    """A setting's value, for a person."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", [], {}):
        return "not set"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
