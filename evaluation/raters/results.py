"""A rater as the API sends them. The raters table has the same values, flat."""

from typing import Any

from evaluation.api.results import figure_of
from evaluation.raters.review import Review
from evaluation.raters.standing import RaterStanding
from scenarios.tasktypes.dimensions import Dimension


def standing_of(standing: RaterStanding) -> dict[str, Any]:
    rater, training, checks = standing
    return {
        "id": rater.pk,
        "name": rater.name,
        "kind": rater.kind,
        "excluded": rater.is_excluded,
        "reason": rater.exclusion_reason,
        "training": training
        and {"state": training.state, "attempts": training.attempts, "score": training.score},
        "checks": {"passed": checks.passed, "failed": checks.failed},
        "paused": checks.is_paused,
    }


def measure_of(dimension: Dimension) -> str:
    return "distance" if dimension.is_scale else "agreement"


def row_of(review: Review, rater: int) -> dict[str, Any]:
    dimensions = review.dimensions
    hints = review.hints_for(rater, dimensions)
    return standing_of(review.standings[rater]) | {
        "decisions": review.timeline.decisions.get(rater, 0),
        "median_time_ms": review.timeline.medians.get(rater),
        "with_others": [_with_others(review, rater, one) for one in dimensions],
        "hints": [{"kind": one.kind, "dimension": one.dimension, "text": one.text} for one in hints],
    }


def _with_others(review: Review, rater: int, dimension: Dimension) -> dict[str, Any]:
    found = review.on(dimension).of(rater)
    return {
        "dimension": dimension.id,
        "measure": measure_of(dimension),
        "own": figure_of(found.figure),
        "team": found.team,
        "units": found.shared,
        "alone": found.alone,
        "trend": [{"decisions": run.decisions, "own": run.own, "team": run.team} for run in found.trend],
    }
