from copilot.models.connections import Connection, Lane, Lease
from copilot.models.exposures import Arm, Draw, Exposure
from copilot.models.prompts import Prompt
from copilot.models.runs import Job, Run, RunGroup
from copilot.models.versions import Suggestion, Version

__all__ = [
    "Arm",
    "Connection",
    "Draw",
    "Exposure",
    "Job",
    "Lane",
    "Lease",
    "Prompt",
    "Run",
    "RunGroup",
    "Suggestion",
    "Version",
]
