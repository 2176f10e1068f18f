"""Progress and agreement of a scenario: the body of `stats`, from which the page and the command draw."""

from typing import Any

import numpy as np
from django.utils.translation import gettext_lazy as _

from evaluation.matrices import Matrix, matrices_of
from evaluation.selection import Selection
from evaluation.stats.alpha import alpha_nominal
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.pairs import pairs
from evaluation.stats.percent import percent
from labeling.progress import progress_by_rater
from scenarios.models import Scenario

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
        "agreement": [_agreement(matrix, names) for matrix in matrices_of(scenario, raters)],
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
    alpha, agreeing = alpha_nominal(ratings), percent(ratings)
    counts = np.bincount(ratings.values, minlength=ratings.categories)
    return {
        "dimension": matrix.dimension.id,
        "level": matrix.dimension.level,
        "units": ratings.pairable.unit_count,
        "items": ratings.pairable.item_count,
        "raters": ratings.pairable.rater_count,
        "metrics": {"alpha_nominal": _figure(alpha), "percent": _figure(agreeing)},
        "note": str(RARE_CATEGORIES) if _rare_categories_weigh(alpha, agreeing) else None,
        "pairs": _pairs(matrix, names),
        "distribution": {category.id: int(n) for category, n in zip(matrix.categories, counts, strict=True)},
        "flags": matrix.flags,
    }


def _pairs(matrix: Matrix, names: dict[int, str]) -> list[dict[str, Any]]:
    rows = []
    for pair in pairs(matrix.ratings):
        a, b = sorted([names[pair.a], names[pair.b]])
        # Weights need an ordered scale.
        rows.append({**vars(pair), "a": a, "b": b, "weighted_kappa": None})
    return sorted(rows, key=lambda row: (row["a"], row["b"]))


def _rare_categories_weigh(alpha: Figure, agreeing: Figure) -> bool:
    if alpha.value is None or agreeing.value is None:
        return False
    return agreeing.value >= 0.7 and alpha.value < 0.6 and agreeing.value - alpha.value > 0.35


def _figure(figure: Figure) -> dict[str, Any]:
    body: dict[str, Any] = {"value": figure.value, "ci": figure.ci and list(figure.ci)}
    return body | {"reason": str(REASONS[figure.reason])} if figure.reason else body
