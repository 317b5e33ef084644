from governance.automation.models.automations import Automation, Firing
from governance.automation.models.sequences import Channel, Enrolment, Sequence, Standing, Step, Task

__all__ = ["Automation", "Channel", "Enrolment", "Firing", "Sequence", "Standing", "Step", "Task"]
