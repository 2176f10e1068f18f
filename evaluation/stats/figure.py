from dataclasses import dataclass
from enum import StrEnum

# A narrower interval is a rounding error.
NO_WIDTH = 1e-9


class Reason(StrEnum):
    NO_VOTES = "no_votes"
    NO_OVERLAP = "no_overlap"
    NO_VARIATION = "no_variation"
    ONE_ITEM = "one_item"
    RESTS_ON_ONE_ITEM = "rests_on_one_item"
    # These two, and `ARM_IN_ONE_CLUSTER`, replace the reasons about items if the study has clusters.
    SINGLE_CLUSTER = "single_cluster"
    RESTS_ON_SINGLE_CLUSTER = "rests_on_single_cluster"
    # Measures that need complete data: fewer than two units were rated by every rater.
    TOO_FEW_COMPLETE = "too_few_complete"
    # Intraclass correlation: the units' means differ too little, compared with the error variance.
    UNITS_TOO_ALIKE = "units_too_alike"
    # Computing the exact figure or its interval would make the page too slow.
    TOO_LARGE = "too_large"
    # Anchoring: one of the two groups has no votes, or has all its votes in one item.
    EMPTY_ARM = "empty_arm"
    ARM_IN_ONE_ITEM = "arm_in_one_item"
    ARM_IN_ONE_CLUSTER = "arm_in_one_cluster"
    # The alternative annotator test.
    NO_MODEL_VOTES = "no_model_votes"
    TOO_FEW_UNITS = "too_few_units"
    # Comparing prompts: no unit is settled, or a run has reached too few of those that are.
    NO_GOLD = "no_gold"
    NOT_REACHED = "not_reached"
    # Bradley-Terry strength.
    NO_DUELS = "no_duels"
    UNBEATEN = "unbeaten"
    NEVER_WON = "never_won"
    NOT_CONNECTED = "not_connected"
    # The difference of two sources.
    NO_SCORE = "no_score"
    ONE_CLUSTER = "one_cluster"
    RESTS_ON_ONE_CLUSTER = "rests_on_one_cluster"
    SAME_DIFFERENCE = "same_difference"
    NO_DIFFERENCE = "no_difference"
    SIGN_TEST = "sign_test"
    # A model as judge.
    NOTHING_IN_COMMON = "nothing_in_common"
    TOO_FEW_SOURCES = "too_few_sources"
    SOURCES_APART = "sources_apart"
    SOURCES_TIED = "sources_tied"
    TOO_FEW_TO_RESAMPLE = "too_few_to_resample"
    SAME_LENGTH = "same_length"
    SCALE_HAS_NO_POSITION = "scale_has_no_position"
    NO_MODEL_POSITIONS = "no_model_positions"
    NO_PEOPLE_POSITIONS = "no_people_positions"
    NO_OWN_TEXTS = "no_own_texts"
    OWN_NOT_COMPARED = "own_not_compared"
    ONE_ORDER = "one_order"
    # Estimates for a corpus.
    NO_SAMPLED_VOTES = "no_sampled_votes"
    SAMPLE_TOO_SMALL = "sample_too_small"
    MODEL_UNFINISHED = "model_unfinished"


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval. Where either is missing, `reason` says why."""

    value: float | None = None
    ci: tuple[float, float] | None = None
    reason: Reason | None = None

    @property
    def has_zero_width(self) -> bool:
        """Whether the interval is one point, which comes from data without variation and proves nothing."""
        return self.ci is not None and self.ci[1] - self.ci[0] <= NO_WIDTH
