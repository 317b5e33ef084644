from ladder.models.evidence import Awaits, Cause, Grade, Sample, Work
from ladder.models.grants import Event, Grant
from ladder.models.settings import THRESHOLD_ACT, Judge, ThresholdSet

__all__ = [
    "THRESHOLD_ACT",
    "Awaits",
    "Cause",
    "Event",
    "Grade",
    "Grant",
    "Judge",
    "Sample",
    "ThresholdSet",
    "Work",
]
