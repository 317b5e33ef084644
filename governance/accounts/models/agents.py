from typing import Any

from django.db import models

from governance.accounts.models.workspaces import Workspace, changes_the_rules, one_of
from governance.ledger import clock
from governance.ledger.actors import Actor
from governance.policy import FLAGS, Mode


def every_flag() -> list[str]:
    return list(FLAGS)


class Agent(models.Model):
    RULES = ("mode", "profiles", "roles", "pins", "escalate_on", "paused")
    LIMITS = ("credits_per_day", "waiting", "requests_per_minute")
    SETTINGS = ("description", *RULES, "connections", "webhook", *LIMITS)

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="agents")
    name = models.CharField(max_length=100)
    description = models.TextField(default="", blank=True)
    created_at = models.DateTimeField(default=clock.now)

    mode = models.TextField(default=Mode.ASSISTANT.value, choices=Mode.choices())
    profiles = models.JSONField(default=dict, blank=True)
    roles = models.JSONField(default=list, blank=True)
    pins = models.JSONField(default=list, blank=True)
    escalate_on = models.JSONField(default=every_flag, blank=True)
    paused = models.BooleanField(default=False)

    connections = models.JSONField(default=dict, blank=True)
    """An act's connection, and the one that this agent uses in its place."""
    webhook = models.TextField(default="", blank=True)
    """The webhook connection on which the agent is woken and told of decisions."""

    # Zero is no limit.
    credits_per_day = models.PositiveIntegerField(default=0)
    waiting = models.PositiveIntegerField(default=1000)
    requests_per_minute = models.PositiveIntegerField(default=6000)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="agent_name"),
            one_of("agent_mode", "mode", Mode),
        ]
        triggers = [changes_the_rules()]

    def __str__(self) -> str:
        return self.name

    @property
    def actor(self) -> Actor:
        return Actor("agent", self.name)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SETTINGS}


class Grader(models.Model):
    """Grades work from outside. It has keys of its own, and is never an agent."""

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="graders")
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="grader_name")]
        triggers = [changes_the_rules()]

    def __str__(self) -> str:
        return self.name

    @property
    def actor(self) -> Actor:
        return Actor("grader", self.name)


class Key(models.Model):
    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="keys")
    grader = models.ForeignKey(Grader, models.PROTECT, null=True, related_name="keys")
    digest = models.TextField(unique=True)
    hint = models.TextField()
    """Its last four characters, to tell keys apart."""
    created_at = models.DateTimeField(default=clock.now)
    ends_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="key_has_one_holder", condition=models.Q(agent=None) ^ models.Q(grader=None)
            )
        ]

    @property
    def holder(self) -> Agent | Grader:
        holder = self.agent or self.grader
        assert holder is not None
        return holder
