"""Checks: items with known answers that are mixed into the raters' queues, and the pause after failures."""

from labeling.checks.pausing import resume
from labeling.checks.results import Checks, checks_of

__all__ = ["Checks", "checks_of", "resume"]
