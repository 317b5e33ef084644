"""The one place that knows whether a change loosens anything.

Each table says when a setting's new value is at least as strict as its old. A change to a setting that no
table lists counts as loosening, so a new setting is guarded until someone says that it need not be.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from governance.accounts.models import Member
from governance.policy import Assurance, Kind, Level, Mode, Risk, Role
from governance.policy.terms import Ranked
from governance.register.rulebook import Registered, Rulebook
from governance.register.vocabulary import duration

AsStrict = Callable[[Any, Any], bool]
CAUTION = {Kind.READ: 0, Kind.MUTATE: 1, Kind.EMIT: 1, Kind.DESTROY: 2, Kind.GOVERN: 3}


def _any(old: Any, new: Any) -> bool:
    return True


def _up(old: Any, new: Any) -> bool:
    return bool(new >= old)


def _down(old: Any, new: Any) -> bool:
    return bool(new <= old)


def _more(old: list[Any], new: list[Any]) -> bool:
    return all(item in new for item in old)


def _fewer(old: list[Any], new: list[Any]) -> bool:
    return _more(new, old)


def _lower(terms: type[Ranked]) -> AsStrict:
    return lambda old, new: terms(old).at_least(new)


def _limit(old: int, new: int) -> bool:
    return (new or math.inf) <= (old or math.inf)


def _approval(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    # With no minimum, the policy asks for a session or a code, depending on the action.
    assured = old["min_assurance"] == new["min_assurance"] or Assurance(
        new["min_assurance"] or Assurance.SESSION
    ).at_least(old["min_assurance"] or Assurance.CODE)
    return assured and new["quorum"] >= old["quorum"] and duration(new["ttl"]) <= duration(old["ttl"])


WORKSPACE: dict[str, AsStrict] = {
    "name": _any,
    "level": _lower(Level),
    "team_domains": _fewer,
    "stopped": _up,
    "allow_self_approval": _down,
    "step_up_minutes": _down,
    "chat_connection": lambda old, new: not new,
    "ladder_record": _up,
    "ladder_enforce": _up,
}
AGENT: dict[str, AsStrict] = {
    "description": _any,
    "mode": _lower(Mode),
    # A profile only ever restricts the agent's own mode, so a new one loosens nothing.
    "profiles": lambda old, new: all(Mode(old[name]).at_least(new[name]) for name in old.keys() & new.keys()),
    "roles": _fewer,
    "pins": _more,
    "escalate_on": _more,
    "paused": _up,
    "webhook": lambda old, new: not new,
    **dict.fromkeys(("credits_per_day", "waiting", "requests_per_minute"), _limit),
}
ACT: dict[str, AsStrict] = {
    **dict.fromkeys(("title", "description", "summary", "preview", "blast"), _any),
    **dict.fromkeys(("target_date", "defects", "canary"), _any),
    **dict.fromkeys(("reversible", "note"), _down),
    **dict.fromkeys(("external", "proposal_only", "reserved_for_human", "requires_approval"), _up),
    "kind": lambda old, new: CAUTION[Kind(new)] >= CAUTION[Kind(old)],
    "risk": lambda old, new: Risk(new).at_least(old),
    "recipients": _more,
    "editable": _fewer,
    "proposers": lambda old, new: not old or (bool(new) and _fewer(old, new)),
    "requires_read": lambda old, new: not old,
    "approval": _approval,
    "rules": _more,
    "cost": _up,
    "status": lambda old, new: new != "live",
    "unreviewed": _up,
}


def setting_up(member: Member) -> bool:
    """An owner's first steps, before any action: adding acts and a first key then needs no second factor."""
    return member.role == Role.OWNER and not member.workspace.actions.exists()


def between(before: Rulebook, after: Rulebook, *, first_steps: bool = False) -> list[str]:
    """What the change loosens, each as a phrase. Empty if it is at least as strict in every way.

    A new agent or connection loosens nothing by itself: the one needs a key, and the other an act.
    """
    found = list(_looser(WORKSPACE, before.workspace.settings(), after.workspace.settings(), "the workspace"))
    for pk, agent in before.agents.items():
        found += _looser(AGENT, agent.settings(), after.agents[pk].settings(), f"the agent {agent.name}")
    for name, new in after.connections.items():
        old = before.connections.get(name)
        if old and (old.config, old.encrypted_secret) != (new.config, new.encrypted_secret):
            found.append(f"where or how the connection {name} delivers")
    for name, act in after.acts.items():
        was = before.acts.get(name)
        if was and (was.definition, was.unreviewed) == (act.definition, act.unreviewed):
            continue
        if was and was.spec:
            found += _looser(ACT, _act_settings(was), _act_settings(act), name)
        elif act.live and not first_steps:
            found.append(f"the new act {name}, which was refused until now")
    for agent_id, toolkit in after.allowances.keys() - before.allowances.keys():
        found.append(f"the allowance of {toolkit} for {after.agents[agent_id].name}")
    return found


def _act_settings(act: Registered) -> dict[str, Any]:
    return (act.spec.model_dump(mode="json") if act.spec else {}) | {"unreviewed": act.unreviewed}


def _looser(
    table: Mapping[str, AsStrict], old: Mapping[str, Any], new: Mapping[str, Any], whose: str
) -> Iterator[str]:
    for name, value in new.items():
        if value != old[name] and not (name in table and table[name](old[name], value)):
            yield f"“{name.replace('_', ' ')}” of {whose}"
