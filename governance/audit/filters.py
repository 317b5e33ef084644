"""The filters of the lists. They live in the URL."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import QueryDict
from django.utils import timezone

from governance.accounts.models import Workspace
from governance.actions.statuses import LABELS
from governance.audit import terms
from governance.audit.finding import Query
from governance.ledger import kinds

MOST_SUGGESTED = 300


def kind_label(kind: str) -> str:
    return kind.replace(".", " ").replace("_", " ").capitalize()


def _day(label: str) -> forms.DateField:
    bounds: list[Any] = [MinValueValidator(date(1970, 1, 2)), MaxValueValidator(date(2999, 1, 1))]
    return forms.DateField(
        label=label, required=False, validators=bounds, widget=forms.DateInput({"type": "date"})
    )


def _name(name: str) -> forms.CharField:
    """Free text with suggestions, because history outlives people and agents can name any act."""
    widget = forms.TextInput({"list": f"{name}-names", "placeholder": "Any", "autocomplete": "off"})
    return forms.CharField(required=False, max_length=terms.LONGEST_VALUE, widget=widget)


def _choices(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [("", "Any"), *sorted(pairs, key=lambda pair: pair[1])]


class Filters(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "A name, an order number, a run, an action's id"}),
    )
    since = _day("From")
    until = _day("To")
    agent = _name("agent")
    person = _name("person")
    act = _name("act")
    kind = forms.ChoiceField(required=False)
    outcome = forms.ChoiceField(
        required=False, choices=_choices((status.value, label) for status, (label, _) in LABELS.items())
    )
    run = forms.ChoiceField(required=False, choices=_choices([("none", "No run")]))
    before = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)

    def __init__(
        self, workspace: Workspace, data: QueryDict, *, without: Collection[str], only_kinds: Collection[str]
    ) -> None:
        super().__init__(data)
        self.workspace = workspace
        offered = _choices((kind, kind_label(kind)) for kind in only_kinds or kinds.WORDING)
        self.fields["kind"] = forms.ChoiceField(required=False, choices=offered)
        for name in without:
            del self.fields[name]

    @property
    def narrowed(self) -> bool:
        """Whether any filter but the search is set."""
        return any(field.value() for field in self.visible_fields() if field.name != "q")

    def suggestions(self) -> dict[str, Iterable[str]]:
        sources = {
            "agent": self.workspace.agents.values_list("name", flat=True).order_by("name"),
            "person": self.workspace.members.values_list("user__email", flat=True).order_by("user__email"),
            "act": self.workspace.acts.values_list("name", flat=True).order_by("name"),
        }
        return {name: values[:MOST_SUGGESTED] for name, values in sources.items() if name in self.fields}

    def query(self, *fixed: str) -> Query:
        chosen = self.cleaned_data
        named = {name: chosen.get(name) for name in ("agent", "act", "kind", "run")}
        named |= {"status": chosen.get("outcome"), "person": chosen.get("person", "").lower()}
        wanted = {terms.term(name, value) for name, value in named.items() if value}
        if chosen["q"]:
            # A search with no word in it matches nothing, rather than everything.
            wanted |= terms.words(chosen["q"]) or {""}
        until = chosen["until"] and chosen["until"] + timedelta(days=1)
        return Query(self.workspace.pk, wanted | set(fixed), _midnight(chosen["since"]), _midnight(until))


def _midnight(day: date | None) -> datetime | None:
    """In the reader's zone."""
    return timezone.make_aware(datetime.combine(day, time())) if day else None
