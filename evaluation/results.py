"""Progress and agreement of a scenario: the body of `stats`, from which the page and the command draw."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from evaluation.matrices import Matrix, matrices_of
from evaluation.selection import Selection
from evaluation.stats.alpha import alpha_interval, alpha_masi, alpha_nominal, alpha_ordinal
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.pairs import pairs
from evaluation.stats.percent import percent
from labeling.progress import progress_by_rater
from scenarios.models import Scenario

ALPHAS = {"nominal": alpha_nominal, "ordinal": alpha_ordinal, "interval": alpha_interval}
REASONS = {
    Reason.NO_VOTES: _("These raters have given no label yet, so there is no overlap to compare."),
    Reason.NO_OVERLAP: _("No overlap: no unit has labels from two raters yet."),
    Reason.NO_VARIATION: _(
        "No variation: on the units that they share, all raters always chose the same label, "
        "so agreement cannot be told from chance."
    ),
    Reason.ONE_ITEM: _("An interval needs at least two items with labels from two raters."),
    Reason.RESTS_ON_ONE_ITEM: _("There is no interval, because all the variation lies in one item."),
}
RARE_CATEGORIES = _(
    "The raters mostly agree, and yet alpha is low. When one label dominates, they would often agree by "
    "chance too, so the few disagreements on the rare labels weigh heavily."
)


def results_of(scenario: Scenario, selection: Selection) -> dict[str, Any]:
    raters = list(selection.raters_in(scenario))
    names = {rater.pk: rater.name for rater in raters}
    return {
        "progress": _progress(scenario),
        "agreement": [
            _agreement(matrix, names) for matrix in matrices_of(scenario, selection.votes_in(scenario))
        ],
    }


def _progress(scenario: Scenario) -> dict[str, Any]:
    everyone = progress_by_rater([scenario])
    return {
        "done": sum(one.done for one in everyone),
        "total": sum(one.total for one in everyone),
        "raters": [
            {"name": one.rater.name, "kind": one.rater.kind, "done": one.done, "total": one.total}
            for one in everyone
        ],
    }


def _agreement(matrix: Matrix, names: dict[int, str]) -> dict[str, Any]:
    ratings = matrix.ratings
    alphas, agreeing = _alphas(matrix), percent(ratings)
    headline, alpha = next(iter(alphas.items()))
    return {
        "dimension": matrix.dimension.id,
        "level": matrix.dimension.level,
        "headline": headline,
        "units": ratings.pairable.unit_count,
        "items": ratings.pairable.item_count,
        "raters": ratings.pairable.rater_count,
        "metrics": {name: _figure(figure) for name, figure in (alphas | {"percent": agreeing}).items()},
        "note": str(RARE_CATEGORIES) if _rare_categories_weigh(alpha, agreeing) else None,
        "pairs": _pairs(matrix, names),
        "distribution": {
            str(one.id): int(n) for one, n in zip(matrix.categories, matrix.counts(), strict=True)
        },
        "per_label": _per_label(matrix),
        "flags": matrix.flags,
    }


def _alphas(matrix: Matrix) -> dict[str, Figure]:
    """The headline first."""
    dimension, ratings = matrix.dimension, matrix.ratings
    if matrix.sets is not None:
        return {"alpha_masi": alpha_masi(ratings, matrix.sets)}
    levels = [dimension.level, *(("ordinal", "interval") if dimension.is_scale else ()), "nominal"]
    return {f"alpha_{level}": ALPHAS[level](ratings) for level in dict.fromkeys(levels)}


def _per_label(matrix: Matrix) -> dict[str, Any] | None:
    """Where a vote is a set: the alpha on whether each label is in it."""
    if matrix.sets is None:
        return None
    return {
        category.id: _figure(
            alpha_nominal(replace(matrix.ratings, values=holds[matrix.ratings.values], categories=2))
        )
        for category, holds in zip(matrix.categories, matrix.sets.T, strict=True)
    }


def _pairs(matrix: Matrix, names: dict[int, str]) -> list[dict[str, Any]]:
    rows = []
    for pair in pairs(matrix.ratings):
        a, b = sorted([names[pair.a], names[pair.b]])
        is_ordered = matrix.dimension.level in ("ordinal", "interval")
        rows.append({**vars(pair), "a": a, "b": b} | ({} if is_ordered else {"weighted_kappa": None}))
    return sorted(rows, key=lambda row: (row["a"], row["b"]))


def _rare_categories_weigh(alpha: Figure, agreeing: Figure) -> bool:
    if alpha.value is None or agreeing.value is None:
        return False
    return agreeing.value >= 0.7 and alpha.value < 0.6 and agreeing.value - alpha.value > 0.35


def _figure(figure: Figure) -> dict[str, Any]:
    body: dict[str, Any] = {"value": figure.value, "ci": figure.ci and list(figure.ci)}
    return body | {"reason": str(REASONS[figure.reason])} if figure.reason else body
