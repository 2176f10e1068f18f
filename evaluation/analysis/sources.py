"""Compares the sources of rated, ranked and compared texts, and checks for a position bias."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from evaluation.analysis.columns import coded, columns_of, integers
from evaluation.analysis.matrices import ROWS_PER_UNIT, Matrix
from evaluation.analysis.scope import Scope
from evaluation.stats.arrays import Integers, numbered
from evaluation.stats.bradley_terry import Duels, Strength, duels_of, strengths
from evaluation.stats.means import Mean, means_by
from evaluation.stats.ratings import Ratings
from labeling.models import Candidate
from labeling.voting.candidates import candidates_by_item, source_name

UNKNOWN = -1
# Used in place of a rater's id for the position check's overall result.
EVERYONE = 0


class Sourced(NamedTuple):
    """The votes on the items or candidates that have a source."""

    ratings: Ratings
    # For each entry of `ratings`, an index into `names`.
    sources: Integers
    names: list[str]
    lacks_sources: bool


def ratings_of_sources(scope: Scope, matrix: Matrix) -> Sourced:
    stored = scope.scenario.items.filter(source__isnull=False).values_list("pk", "source")
    return _sourced(matrix.ratings, matrix.ratings.items, stored.iterator())


def duels_between_sources(scope: Scope, matrix: Matrix) -> tuple[Sourced, Duels]:
    ranks = candidate_ranks(matrix)
    stored = Candidate.objects.filter(item__scenario=scope.scenario).values_list("item", "index", "source")
    found = _sourced(
        ranks,
        ranks.items * ROWS_PER_UNIT + ranks.units % ROWS_PER_UNIT,
        ((item * ROWS_PER_UNIT + index, source) for item, index, source in stored),
    )
    known = found.ratings
    return found, duels_of(ballots_of(known), known.clusters, found.sources, known.values)


def mean_by_source(scope: Scope, matrix: Matrix) -> dict[str, Mean]:
    """Returns the mean score of each source's items. Kept for released callers."""
    (known, sources, names, _lacks), points = ratings_of_sources(scope, matrix), matrix.points()
    means = means_by(sources, points[known.values], known.items, (points[0], points[-1]), known.clustering)
    return {names[source]: mean for source, mean in means.items()}


def strength_by_source(scope: Scope, matrix: Matrix) -> dict[str, Strength]:
    """Returns the Bradley-Terry strength of each source. Kept for released callers."""
    found, duels = duels_between_sources(scope, matrix)
    return dict(zip(found.names, strengths(duels, len(found.names)), strict=True)) if len(duels.score) else {}


def earlier_place_wins(scope: Scope, matrix: Matrix) -> dict[int, Mean]:
    """Returns for each rater how often the candidate shown first was preferred, among pairs without a tie."""
    ranks = candidate_ranks(matrix)
    places = positions_of(ranks, scope)
    known, places = ranks.where(places != UNKNOWN), places[places != UNKNOWN]
    # Each entry is passed as its own source, so that a comparison identifies its two entries.
    duels = duels_of(ballots_of(known), known.items, np.arange(len(known)), known.values)
    duels = duels.where(duels.score != 0.5)
    wins = np.where(places[duels.first] < places[duels.second], duels.score, 1 - duels.score)
    raters = known.raters[duels.first]
    overall = means_by(np.full_like(raters, EVERYONE), wins, duels.items, (0, 1), known.clustering)
    return means_by(raters, wins, duels.items, (0, 1), known.clustering) | overall


def candidate_ranks(matrix: Matrix) -> Ratings:
    """Returns an entry for each vote and candidate, with its rank as the value.

    A choice ranks two candidates.
    """
    ratings = matrix.ratings
    if matrix.dimension.per_candidate:
        return ratings
    return Ratings(
        np.concatenate([ratings.units, ratings.units + 1]),
        np.tile(ratings.items, 2),
        np.tile(ratings.raters, 2),
        np.concatenate([ratings.values != 0, ratings.values != 1]).astype(np.int64),
        categories=2,
        clustering=ratings.clustering,
    )


def ballots_of(ranks: Ratings) -> Integers:
    return ranks.units // ROWS_PER_UNIT * len(ranks.columns.ids) + ranks.columns.codes


def _sourced(ratings: Ratings, keys: Integers, stored: Iterable[tuple[int, Any]]) -> Sourced:
    names, sources = _sources_of(keys, stored)
    is_known = sources != UNKNOWN
    return Sourced(ratings.where(is_known), sources[is_known], names, not is_known.all())


def _sources_of(keys: Integers, stored: Iterable[tuple[int, Any]]) -> tuple[list[str], Integers]:
    """Returns the names of the sources that occur, and for each key the index of its source among them."""
    by_key = {key: source_name(source) for key, source in stored}
    ids, codes = numbered(keys)
    found = [by_key.get(key) for key in ids.tolist()]
    places = {name: place for place, name in enumerate(sorted(set(filter(None, found))))}
    return list(places), np.array([places.get(name or "", UNKNOWN) for name in found], dtype=np.int64)[codes]


def positions_of(ranks: Ratings, scope: Scope) -> Integers:
    """Returns the position at which each candidate was shown to its rater."""
    *keys, positions = columns_of(scope.stored.filter(positions__isnull=False), "unit", "rater", "positions")
    texts, codes = coded(positions)
    decoded = [json.loads(text) or {} for text in texts]
    shown = dict(
        zip(zip(*(integers(key).tolist() for key in keys), strict=True), codes.tolist(), strict=True)
    )
    candidates = candidates_by_item(scope.task, item__scenario=scope.scenario)

    def place(row: int, item: int, rater: int) -> int:
        unit, index = divmod(row, ROWS_PER_UNIT)
        if (unit, rater) not in shown or not candidates[item]:
            return UNKNOWN
        known = decoded[shown[unit, rater]]
        # An imported choice has only the position of the chosen candidate.
        other = 1 - next(iter(known.values())) if len(known) == 1 and len(candidates[item]) == 2 else UNKNOWN
        return known.get(candidates[item][index].id, max(UNKNOWN, other))

    columns = (ranks.units, ranks.items, ranks.raters)
    return np.fromiter(map(place, *(column.tolist() for column in columns)), np.int64, len(ranks))
