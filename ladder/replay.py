"""Checking a change of rung again, from its entry and the snapshot that it pinned, and nothing else."""

from collections.abc import Mapping
from typing import Any

from governance.ledger import snapshots
from governance.ledger.models import Entry, Snapshot
from governance.policy import Rung
from ladder import rungs, statistics
from ladder.statistics import Thresholds

KINDS = ("earned", "override", "bootstrap", "demoted", "demotion_held")
Data = Mapping[str, Any]
Result = tuple[bool, str]


def replay(entry: Entry) -> Result:
    """Whether the rules of that day lead to what was recorded, and a sentence that says how."""
    check = {"earned": _earned, "override": _override, "bootstrap": _bootstrap}.get(entry.kind, _demotion)
    try:
        return check(entry.data, snapshots.load(entry.workspace_id, entry.data["snapshot"]))
    except Snapshot.DoesNotExist:
        return False, "The rules that this entry pinned are missing."
    except (KeyError, TypeError, ValueError):
        return False, "The entry, or the rules that it pinned, cannot be read."


def _earned(data: Data, rules: Data) -> Result:
    limits = Thresholds(**rules["thresholds"])
    if not data["actor"].startswith("person:"):
        return False, "Only a person may promote, and no person did."
    if data["rung"] != rungs.above(data["was"], rules["ceiling"]):
        return False, f"No promotion leads from {data['was']} to {data['rung']} for this act."
    tracks = statistics.tracks_that_apply(in_shadow=data["was"] == Rung.SHADOW, attended=data["attended"])
    windows = {track: data["windows"][track] for track in tracks}
    scores = " and ".join(
        f"{statistics.lower_bound(window, limits):.3f} on {track} ({window.count('1')} of {len(window)})"
        for track, window in windows.items()
    )
    agrees = all(statistics.clears(window, limits) for window in windows.values())
    bar = f"the bar of {limits.promote_bound} on at least {limits.promote_min} samples"
    return agrees, f"The lower bound was {scores}, which {'clears' if agrees else 'does not clear'} {bar}."


def _override(data: Data, rules: Data) -> Result:
    if not data["actor"].startswith("person:"):
        return False, "Only a person may override, and no person did."
    if not Rung(rules["ceiling"]).at_least(data["rung"]):
        return False, f"This act stopped at {rules['ceiling']}, below {data['rung']}."
    return True, f"A person chose {data['rung']}, which this act allowed. An override needs no evidence."


def _bootstrap(data: Data, rules: Data) -> Result:
    if data["actor"].startswith(("agent:", "grader:")):
        return False, "No agent or grader may choose where a grant starts."
    capped = "" if Rung(rules["ceiling"]).at_least(data["rung"]) else f" It counted as {rules['ceiling']}."
    return True, f"A workspace file chose {data['rung']}. A bootstrap needs no evidence.{capped}"


def _demotion(data: Data, rules: Data) -> Result:
    limits, window = Thresholds(**rules["thresholds"]), data["windows"][data["track"]]
    record = f"{window.count('0')} failures in {len(window)} {data['track']} samples"
    if not statistics.condemns(window, limits):
        return False, f"{record} do not show a pass rate below {limits.demote_floor}."
    lower = rungs.below(data["was"], rules["start"])
    if lower is None:
        return False, f"There was no rung below {data['was']} to fall to."
    rung = Rung.highest(lower, data["floor"])
    agrees = rung == data["rung"] and (rung == data["was"]) == (data["kind"] == "demotion_held")
    leads = f"leads to {rung}" if rung == lower else f"leads to {lower}, but the floor was {rung}"
    return agrees, f"{record} show a pass rate below {limits.demote_floor}. That {leads}."
