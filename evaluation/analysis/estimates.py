"""Estimates what people would have found in the whole corpus, for the API, the page and the report."""

from collections.abc import Mapping
from itertools import combinations
from typing import Literal

import numpy as np

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.by_dimension import DimensionCache
from evaluation.analysis.corpus.caveats import caveats_on
from evaluation.analysis.corpus.groups import groupings_of, groups_by
from evaluation.analysis.corpus.models import default_model, model_named, models_with_votes
from evaluation.analysis.corpus.planning import Plan, plan_for
from evaluation.analysis.corpus.results import Caveat, Difference, Estimates, Result
from evaluation.analysis.corpus.sample import Rows, Sample, Size
from evaluation.analysis.corpus.sums import GroupSums, Values
from evaluation.analysis.matrices import Matrix, matrices_by_dimension
from evaluation.analysis.scope import Scope
from evaluation.analysis.scores import RIGHT
from evaluation.stats.arrays import Booleans
from evaluation.stats.corpus import difference

__all__ = [
    "Caveat",
    "Difference",
    "Estimates",
    "Plan",
    "Result",
    "Size",
    "estimates_of",
    "groupings_of",
    "plan_for",
]


def estimates_of(
    scope: Scope,
    *,
    model: str | None = None,
    by: str | None = None,
    sample: Literal["voted"] | None = None,
    model_is_optional: bool = False,
) -> Estimates:
    """Estimates each label's share or each scale's mean. It ignores the rater, co-pilot and phase filters.

    If several models have votes and none is named or chosen, it raises `InvalidInput`. With
    `model_is_optional`, it then uses no model, and neither where people have labelled everything.
    """
    loaded = Sample(scope.under(raters="human", copilot=None, phase=None), is_voted=sample == "voted")
    models = models_with_votes(loaded)
    rater = model_named(loaded, model, models) if model else None
    if not (model or (model_is_optional and loaded.is_sampled.all())):
        rater = default_model(loaded, models, must_be_clear=not model_is_optional)
    groups = groups_by(by, loaded) if by else None
    found = Estimates(
        test_phase=loaded.test_phase,
        sample=loaded.size_of(loaded.is_sampled),
        corpus=loaded.size_of(),
        drawn=loaded.size_of(loaded.is_eligible),
        people=len(np.unique(loaded.votes.raters)),
        model=rater,
        models=models,
        by=by or None,
        groups=[*groups.values] if groups else [],
    )
    cache = DimensionCache(only_last=True)
    of_people = matrices_by_dimension(loaded.task, loaded.votes + loaded.rulings, cache)
    of_model = rater and matrices_by_dimension(loaded.task, loaded.votes_of(rater), cache)
    lacks_model, lacks_group = np.zeros((2, len(loaded.units)), dtype=bool)
    for dimension, matrix in of_people.items():
        rows, ratings = loaded.rows_in(matrix.dimension), matrix.ratings
        is_replaced = (ratings.raters != RIGHT) & np.isin(ratings.units, rows.ids[rows.is_ruled])
        people, by_model = Values(matrix, ratings.where(~is_replaced), rows), None
        if of_model:
            by_model = Values(of_model[dimension], of_model[dimension].ratings, rows)
            lacks_model[rows.places[~by_model.is_known]] = True
        members = groups.members(rows) if groups else {}
        if members:
            lacks_group[rows.places[~np.any([*members.values()], axis=0)]] = True
        _add_dimension(found, loaded, matrix, rows, members, people, by_model)
        found.alphas[dimension] = Agreement(matrix.of_raters([*loaded.scope.raters])).alpha
    found.units_without_model, found.units_without_group = int(lacks_model.sum()), int(lacks_group.sum())
    found.sampled_units_without_model = int((lacks_model & loaded.is_sampled).sum())
    found.caveats = caveats_on(found, loaded)
    return found


def _add_dimension(
    found: Estimates,
    sample: Sample,
    matrix: Matrix,
    rows: Rows,
    members: Mapping[str, Booleans],
    people: Values,
    model: Values | None,
) -> None:
    dimension, is_sampled = matrix.dimension, sample.is_sampled[rows.places]
    masks: dict[str | None, Booleans] = {None: np.ones(len(rows.ids), dtype=bool)}
    masks |= members.items()
    sums = {name: GroupSums(sample, rows, mask, people, model) for name, mask in masks.items()}
    sizes = {
        name: (sample.size_of(rows.places[mask & is_sampled]), sample.size_of(rows.places[mask]))
        for name, mask in masks.items()
    }
    pairs = {(a, b): sums[a].joint_clusters(sums[b]) for a, b in combinations(members, 2)}
    behind = {name for name, one in sums.items() if one.is_model_behind}
    for column, label in enumerate([None] if dimension.is_scale else matrix.categories):
        fits = {name: one.estimate(column, is_share=label is not None) for name, one in sums.items()}
        means = {name: one.model_mean(column) for name, one in sums.items()}
        for name, fit in fits.items():
            has_worth = fit.corrected_fit and name not in behind
            result = Result(
                dimension,
                label,
                name,
                *sizes[name],
                people=fit.people,
                model=means[name],
                corrected=fit.corrected,
                weight=fit.weight,
                worth=fit.variances.worth if fit.variances and has_worth else None,
                variances=fit.variances,
                clusters_with_label=fit.items_with_label,
                is_provisional=name in behind,
            )
            found.results.append(result)
        for (a, b), joint in pairs.items():
            by_people, corrected = difference(fits[a], fits[b], joint)
            first, second = means[a], means[b]
            by_model = None if first is None or second is None else first - second
            is_paired, is_provisional = joint is not None, a in behind or b in behind
            found.differences.append(
                Difference(dimension, label, a, b, by_people, by_model, corrected, is_paired, is_provisional)
            )
