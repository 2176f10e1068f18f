from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    NO_VOTES = "no_votes"
    NO_OVERLAP = "no_overlap"
    NO_VARIATION = "no_variation"
    ONE_ITEM = "one_item"
    RESTS_ON_ONE_ITEM = "rests_on_one_item"
    # Measures that compare whole columns: under two units that every rater rated.
    TOO_FEW_COMPLETE = "too_few_complete"
    # Intraclass correlation: the units' means differ too little, against the raters' noise.
    UNITS_TOO_ALIKE = "units_too_alike"
    # The exact figure, or its interval, would hold up the page.
    TOO_LARGE = "too_large"
    # Anchoring: one arm has no votes, or has them all in one item.
    EMPTY_ARM = "empty_arm"
    ARM_IN_ONE_ITEM = "arm_in_one_item"
    # The alternative annotator test.
    NO_MODEL_VOTES = "no_model_votes"
    TOO_FEW_UNITS = "too_few_units"
    # Bradley-Terry strength.
    NO_DUELS = "no_duels"
    UNBEATEN = "unbeaten"
    NEVER_WON = "never_won"
    NOT_CONNECTED = "not_connected"


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval. Where either is missing, `reason` says why."""

    value: float | None = None
    ci: tuple[float, float] | None = None
    reason: Reason | None = None
