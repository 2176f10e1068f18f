"""The response bodies of the leaderboard."""

from typing import Literal

from pydantic import BaseModel

from evaluation.api.schemas.results import Figure


class RankedSource(BaseModel):
    source: str
    score: Figure
    # The best and the worst rank that the tests leave possible.
    rank: tuple[int, int]


class SourceDifference(BaseModel):
    """The score of `a` minus that of `b`. If `p` is null, the difference's `reason` says why."""

    a: str
    b: str
    difference: Figure
    p: float | None
    p_holm: float | None
    # "sign" where the difference has no standard error.
    test: Literal["jackknife", "sign"] | None


class Leaderboard(BaseModel):
    dimension: str
    sources: list[RankedSource]
    differences: list[SourceDifference]
    # Why there are no differences.
    reason: str = ""


class Leaderboards(BaseModel):
    results: list[Leaderboard]
    # Why there are no results.
    reason: str = ""
