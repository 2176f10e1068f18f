"""The replies of the raters route, for the OpenAPI schema."""

from typing import Literal

from pydantic import BaseModel

from evaluation.api.schemas.results import Figure


class TrainingOfRater(BaseModel):
    # "failed" means that no attempts are left.
    state: Literal["open", "passed", "failed"]
    attempts: int
    score: float | None


class ChecksOfRater(BaseModel):
    passed: int
    failed: int


class RaterStanding(BaseModel):
    id: int
    name: str
    kind: str
    excluded: bool
    reason: str
    # Null if the study has no training, or the rater takes no part in it.
    training: TrainingOfRater | None
    checks: ChecksOfRater
    paused: bool


class ChangedRater(RaterStanding):
    warnings: list[str]


class RunOfDecisions(BaseModel):
    decisions: int
    own: float | None
    team: float | None


class WithOthers(BaseModel):
    """The share of the other people's votes that equal the rater's, or on a scale their mean distance."""

    dimension: str
    measure: Literal["agreement", "distance"]
    own: Figure
    team: float | None
    units: int
    alone: int
    trend: list[RunOfDecisions]


class RaterHint(BaseModel):
    kind: Literal["fast", "one_answer", "near_chance", "drifts"]
    dimension: str | None
    text: str


class RaterRow(RaterStanding):
    decisions: int
    median_time_ms: float | None
    with_others: list[WithOthers]
    hints: list[RaterHint]
