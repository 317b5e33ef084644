from django.db import models

from governance.accounts.models import Agent, Workspace, one_of
from governance.policy import Rung


class Grant(models.Model):
    """One agent's standing for one act. With no agent, the standing that all of a workspace's agents share."""

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="grants")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="grants")
    act = models.TextField()
    rung = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "agent", "act"], nulls_distinct=False, name="one_grant"
            ),
            one_of("grant_rung", "rung", Rung),
        ]
