"""The oversight report."""

from django.http import HttpResponseBase
from django.shortcuts import render

from governance.audit import downloads, indexing, measures, oversight
from governance.policy import Role
from governance.runtime.errors import Invalid
from governance.web.access import Visit, page

PERIODS = ("7", "30", "90", "365")
COLUMNS: downloads.Columns = {
    "person": lambda row: row[0],
    "approved": lambda row: row[1].counts["approved"],
    "approved_after_an_edit": lambda row: row[1].counts["edited"],
    "rejected": lambda row: row[1].counts["rejected"],
    "approvals_with_a_known_opening": lambda row: row[1].counts["timed"],
    "approved_within_seconds": lambda row: row[1].counts["hasty"],
    "mean_wait_seconds": lambda row: round(row[1].mean_wait),
    "signs": lambda row: "; ".join(row[1].signs),
}


@page(read=Role.MANAGER)
def report(request: Visit) -> HttpResponseBase:
    days = request.GET.get("days", "30")
    if days not in PERIODS:
        raise Invalid.field("days", f"must be one of {', '.join(PERIODS)}")
    current = indexing.freshen(request.workspace.pk)
    found = oversight.Report(request.workspace.pk, int(days))
    if "format" in request.GET:
        return downloads.download(
            f"{request.workspace.slug}-oversight", request.GET["format"], COLUMNS, found.people
        )
    context = {
        "report": found,
        "days": days,
        "periods": PERIODS,
        "current": current,
        "hasty": measures.HASTY,
        "hasty_share": oversight.HASTY_SHARE,
        "fewest_timed": oversight.FEWEST_TIMED,
        "fewest_decisions": oversight.FEWEST_DECISIONS,
    }
    return render(request, "audit/oversight.html", context)
