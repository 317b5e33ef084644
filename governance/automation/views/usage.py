"""Credits and limits."""

from django.db.models import Count
from django.http import HttpResponse

from governance.actions.statuses import Status
from governance.automation import usage
from governance.automation.views.pages import show
from governance.policy import Role
from governance.web.access import Visit, page
from governance.web.charts import Chart, Series

WAYS = {"Direct": "accent", "Schedules and triggers": "good", "Sequences": "neutral"}
WAY_OF = dict.fromkeys(["schedule", "trigger", "run_now"], "Schedules and triggers") | {
    "sequence": "Sequences"
}


@page(read=Role.REP)
def index(request: Visit) -> HttpResponse:
    days = usage.by_day(request.workspace)
    held = request.workspace.actions.filter(status=Status.HELD)
    waiting = dict(held.values_list("agent").annotate(Count("pk")))
    agents, chosen = [], None
    for agent in request.workspace.agents.order_by("name"):
        spent = [sum(item.credits for item in day if item.agent_id == agent.pk) for day in days.values()]
        agents.append(
            {"agent": agent, "today": spent[-1], "total": sum(spent), "waiting": waiting.get(agent.pk, 0)}
        )
        if agent.name == request.GET.get("agent"):
            chosen = agent

    shown = [[item for item in day if not chosen or item.agent_id == chosen.pk] for day in days.values()]
    series = [
        Series(
            way, [sum(i.credits for i in day if WAY_OF.get(i.origin, "Direct") == way) for day in shown], tone
        )
        for way, tone in WAYS.items()
    ]
    chart = Chart(
        f"Credits that {chosen} spent each day" if chosen else "Credits spent each day",
        [f"{day.day} {day:%b}" for day in days],
        series,
        thresholds=[(chosen.credits_per_day, "Daily allowance")] if chosen and chosen.credits_per_day else [],
    )
    return show(request, "usage", agents=agents, chosen=chosen, chart=chart, days=usage.DAYS)
