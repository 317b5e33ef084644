"""Put an agent's tools behind Handrail. Names and modules that start with an underscore may change."""

from handrail._actions import Action, Claim, Details, context
from handrail._errors import BadRequest, HandrailError, NotDone, Pending, Unavailable
from handrail._gates import AsyncGate, Gate

__all__ = [
    "Action",
    "AsyncGate",
    "BadRequest",
    "Claim",
    "Details",
    "Gate",
    "HandrailError",
    "NotDone",
    "Pending",
    "Unavailable",
    "context",
]
