from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    NO_VOTES = "no_votes"
    NO_OVERLAP = "no_overlap"
    NO_VARIATION = "no_variation"
    ONE_ITEM = "one_item"
    RESTS_ON_ONE_ITEM = "rests_on_one_item"


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval. Where either is missing, `reason` says why."""

    value: float | None = None
    ci: tuple[float, float] | None = None
    reason: Reason | None = None
