"""Adding an agent, and changing one."""

from typing import Any

from django import forms

from governance.accounts import agents
from governance.accounts.models import Agent, Workspace
from governance.console.forms import ListField, SpecForm, checked, explained
from governance.ledger.actors import Actor
from governance.policy import FLAGS, Mode
from governance.register import connections
from governance.register.rulebook import Rulebook
from governance.register.workspace_file import AgentSpec
from governance.runtime.errors import Invalid

MODES = {
    Mode.ASSISTANT: ("Assistant", "It reads freely, and asks before it changes anything."),
    Mode.SEMI_AUTO: ("Semi-auto", "It reads and takes notes freely, and asks before anything else."),
    Mode.AUTO: ("Auto", "It asks only when the workspace's level or another rule says so."),
}


class _Basics(SpecForm):
    description = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2}), help_text="Optional. What it does, in a sentence."
    )
    mode = forms.CharField(
        widget=forms.RadioSelect(choices=explained(MODES)),
        help_text="A mode only adds caution. Nothing runs that the workspace's level would hold.",
    )

    def clean_description(self) -> str:
        return str(self.cleaned_data["description"]).replace("\r\n", "\n")


class NewAgentForm(_Basics):
    name = forms.CharField(
        help_text="Letters, digits, dots and dashes, such as support. It cannot change later."
    )
    field_order = ("name",)

    def __init__(self, data: Any) -> None:
        super().__init__(data, {"mode": Mode.ASSISTANT.value})

    def save(self, workspace: Workspace, *, actor: Actor) -> None:
        spec = checked(AgentSpec, {name: self.cleaned_data[name] for name in ("name", "description", "mode")})
        if workspace.agents.filter(name=spec.name).exists():
            raise Invalid.field("name", "there is already an agent of this name")
        agents.save_agent(workspace, spec.name, spec.settings(), actor=actor)


class ProfilesField(ListField):
    def prepare_value(self, value: Any) -> Any:
        return (
            "\n".join(f"{name}: {mode}" for name, mode in value.items()) if isinstance(value, dict) else value
        )

    def clean(self, value: Any) -> Any:
        profiles: dict[str, str] = {}
        for line in super().clean(value):
            name, _, mode = (part.strip() for part in line.rpartition(":"))
            if not name:
                raise forms.ValidationError(f"Write “{line[:40]}” as a name, a colon and a mode.")
            if name in profiles:
                raise forms.ValidationError(f"“{name[:40]}” is listed twice.")
            profiles[name] = mode
        return profiles


class AgentForm(_Basics):
    """Pins and the pause have buttons of their own."""

    SETTINGS = ("description", "mode", "profiles", "roles", "escalate_on", "webhook")

    roles = ListField(
        required=False,
        help_text="An act can be kept to agents with certain roles. Separate them with commas.",
    )
    profiles = ProfilesField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Stricter modes that the agent can ask for by name. One a line, such as “new-customer: assistant”.",
    )
    escalate_on = forms.MultipleChoiceField(
        label="Wait for a person when the agent flags an action as",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[(flag, words.capitalize()) for flag, words in FLAGS.items()],
    )
    webhook = forms.CharField(
        required=False, help_text="The webhook connection on which the agent is woken and told of decisions."
    )
    credits_per_day = forms.IntegerField(
        label="Credits a day", help_text="Each action spends its act's cost. They renew at midnight UTC."
    )
    waiting = forms.IntegerField(
        label="Actions waiting at once", help_text="Past this, new ones are refused until people catch up."
    )
    requests_per_minute = forms.IntegerField(
        label="Requests a minute", help_text="Past this, the agent is told to slow down."
    )

    def __init__(self, data: Any, book: Rulebook, agent: Agent) -> None:
        super().__init__(data, self.values(agent))
        self.agent = agent
        kinds = {name: book.connections[name].kind for name in sorted(book.connections)}
        hooks = [(name, name) for name, kind in kinds.items() if kind == "webhook"]
        self.fields["webhook"].widget = forms.Select(choices=[("", "None"), *hooks])
        self.accounts: dict[str, str] = {}
        for usual, kind in kinds.items():
            if others := [(name, name) for name in kinds if kinds[name] == kind and name != usual]:
                field = self.accounts[usual] = f"own-{usual}"
                choices = forms.Select(choices=[("", f"{usual} itself"), *others])
                self.fields[field] = forms.CharField(
                    label=f"In place of {usual}", required=False, widget=choices
                )
                self.initial[field] = agent.connections.get(usual)

    @property
    def account_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self.accounts.values()]

    def values(self, agent: Agent) -> dict[str, Any]:
        values = {name: getattr(agent, name) for name in (*self.SETTINGS, "connections", *Agent.LIMITS)}
        flags = [flag for flag in FLAGS if flag in agent.escalate_on]
        return values | {"escalate_on": flags, "description": agent.description.strip()}

    def save(self, workspace: Workspace, *, actor: Actor) -> None:
        typed = self.cleaned_data
        written = {name: typed[name] for name in self.SETTINGS} | {
            "name": self.agent.name,
            "connections": {usual: typed[field] for usual, field in self.accounts.items() if typed[field]},
            "limits": {name: typed[name] for name in Agent.LIMITS},
        }
        mine = checked(AgentSpec, written).settings()
        connections.check_agent(Rulebook(workspace), mine)
        current = self.values(workspace.agents.get(pk=self.agent.pk))
        agents.save_agent(workspace, self.agent.name, self.changes(mine, current), actor=actor)
