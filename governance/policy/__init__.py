"""The pure decision: `decide(facts) -> verdict`, with no clock, database or framework."""

from governance.policy.decision import decide
from governance.policy.facts import ActRules, AgentRules, Circumstances, Facts, Rules, WorkspaceRules
from governance.policy.terms import FLAGS, Assurance, Kind, Level, Mode, Outcome, Risk, Role, Rung
from governance.policy.verdicts import Reason, Verdict

__all__ = [
    "FLAGS",
    "ActRules",
    "AgentRules",
    "Assurance",
    "Circumstances",
    "Facts",
    "Kind",
    "Level",
    "Mode",
    "Outcome",
    "Reason",
    "Risk",
    "Role",
    "Rules",
    "Rung",
    "Verdict",
    "WorkspaceRules",
    "decide",
]
