from copilot.models.connections import Connection, Lane
from copilot.models.exposures import Arm, Draw, Exposure
from copilot.models.versions import Job, Suggestion, Version

__all__ = ["Arm", "Connection", "Draw", "Exposure", "Job", "Lane", "Suggestion", "Version"]
