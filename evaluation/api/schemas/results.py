"""The response bodies of the results: progress, agreement and the co-pilot's effect."""

from typing import Literal

from pydantic import BaseModel


class Figure(BaseModel):
    """A value with its 95% confidence interval. If either is null, `reason` says why."""

    value: float | None
    ci: tuple[float, float] | None
    reason: str = ""
    # Only for a measure that uses just the units that every rater rated: the number of those units.
    units: int | None = None


class RaterProgress(BaseModel):
    name: str
    kind: str
    done: int
    total: int


class TeamProgress(BaseModel):
    done: int
    total: int
    raters: list[RaterProgress]


class Pair(BaseModel):
    a: str
    b: str
    units: int
    percent: float | None
    cohen_kappa: float | None
    weighted_kappa: float | None


class Agreement(BaseModel):
    dimension: str
    level: str
    headline: str
    units: int
    items: int
    # What the intervals leave out. An item without a cluster counts as one.
    clusters: int
    raters: int
    metrics: dict[str, Figure]
    note: str | None
    pairs: list[Pair]
    distribution: dict[str, int]
    per_label: dict[str, Figure] | None
    flags: int


class Results(BaseModel):
    progress: TeamProgress
    agreement: list[Agreement]
    assisted_votes: int


class AnchoringArm(BaseModel):
    votes: int
    follows: float | None
    alpha: Figure
    distribution: dict[str, int]
    median_time_ms: float | None


class Reception(BaseModel):
    shown: int
    accepted: int
    thumbs_up: int
    thumbs_down: int


class Anchoring(BaseModel):
    effect: Figure
    verdict: Literal["too_few", "followed", "avoided", "no_sign"]
    items: int
    clusters: int
    shown: AnchoringArm
    control: AnchoringArm
    suggestions: Reception
