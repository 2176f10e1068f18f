"""All figures of each model judge on one dimension."""

from dataclasses import dataclass, replace

import numpy as np
from django.utils.functional import cached_property

from copilot.models import Version
from evaluation.analysis.alt_test import everyone_in
from evaluation.analysis.copilot import without_assisted
from evaluation.analysis.judges import answers
from evaluation.analysis.judges.own import own_sources
from evaluation.analysis.judges.texts import Texts, has_sources
from evaluation.analysis.leaderboard import ranks_sources
from evaluation.analysis.scope import Scope
from evaluation.analysis.sources import UNKNOWN
from evaluation.stats.arrays import Booleans, Floats, numbered
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.orders import Orders, orders_of
from evaluation.stats.preferences import Judged, Preference, by_slope, by_wins, count_of, in_common, share


@dataclass(frozen=True)
class SelfContradiction:
    share: Figure
    count: int = 0
    # The units with an answer in both orders.
    units: int = 0


@dataclass(frozen=True)
class Judge:
    rater: int
    name: str
    orders: Orders
    # The names of the sources in `orders`.
    sources: list[str]
    length: Preference
    position: Preference
    own: Preference
    own_sources: list[str]
    contradictions: SelfContradiction

    def places(self) -> list[tuple[str, float, float]]:
        """Returns each source with the people's place and the model's, in the people's order."""
        places = zip(self.sources, self.orders.people, self.orders.model, strict=True)
        return sorted(places, key=lambda one: (*one[1:], one[0]))


def has_judges(scope: Scope) -> bool:
    """Says whether a model votes on texts with sources, or is asked in both orders."""
    models = everyone_in(scope).models
    in_both_orders = Version.objects.filter(rater__in=models, spec__has_key="both_orders")
    return bool(models) and (has_sources(scope) or in_both_orders.exists())


def judges_of(scope: Scope, dimension: str) -> list[Judge]:
    """Ignores the rater and co-pilot filters, as the alt-test does."""
    everyone = everyone_in(scope)
    if not (ranks_sources(scope.task) and everyone.models):
        return []
    if dimension not in (found := everyone.once(_no_judges)):
        comparison = _Comparison(everyone, dimension)
        found[dimension] = [comparison.judge(model) for model in everyone.models]
    return list(found[dimension])


def _no_judges(scope: Scope) -> dict[str, list[Judge]]:
    """Holds the judges of each dimension, which the report has in tables and in words."""
    return {}


def _contradictions(scope: Scope) -> dict[int, SelfContradiction]:
    stored = answers.asked_twice(scope)
    rows = stored.values_list("version__rater", "unit__item", "is_contradictory").iterator()
    raters, items, differs = np.fromiter(rows, dtype=(np.int64, 3)).T
    found = {}
    for rater in np.unique(raters).tolist():
        own, clusters = differs[raters == rater], scope.clustering.of(items[raters == rater])
        figure = scope.clustering.explained(share(own.astype(float), clusters))
        found[rater] = SelfContradiction(figure, int(own.sum()), len(own))
    return found


class _Comparison:
    def __init__(self, scope: Scope, dimension: str) -> None:
        self.scope, self.matrix, self.texts = scope, scope.agreements[dimension].matrix, scope.once(Texts)
        self.is_scale = self.matrix.dimension.is_scale
        ratings = self.matrix.ratings
        unassisted = without_assisted(ratings.where(~np.isin(ratings.raters, scope.models)), scope)
        self.of_people = replace(self.matrix, ratings=unassisted)
        self.people = answers.judged_in(self.of_people)

    def judge(self, rater: int) -> Judge:
        name, own = self.scope.names[rater], own_sources(self.scope, rater, self.texts.source_names)
        asked_once = Figure(reason=Reason.SCALE_HAS_NO_POSITION if self.is_scale else Reason.ONE_ORDER)
        contradictions = self.scope.once(_contradictions).get(rater, SelfContradiction(asked_once))
        judged = answers.judged_in(self.matrix.of_raters([rater]))
        model, people = in_common(judged, self.people)
        if not len(model):
            reason = Reason.NOTHING_IN_COMMON if len(judged) else Reason.NO_MODEL_VOTES
            missing = Preference.missing(reason)
            orders = Orders(missing.model)
            return Judge(rater, name, orders, [], missing, missing, missing, own, contradictions)
        return Judge(
            rater,
            name,
            *self._orders(model, people),
            self._explained(self._length(model, people)),
            self._explained(self._position(rater, model, in_both_orders=bool(contradictions.units))),
            self._explained(self._own(model, people, own)),
            own,
            contradictions,
        )

    def _explained(self, found: Preference) -> Preference:
        figures = (found.model, found.people, found.difference)
        model, people, difference = map(self.scope.clustering.explained, figures)
        return replace(found, model=model, people=people, difference=difference)

    def _orders(self, model: Judged, people: Judged) -> tuple[Orders, list[str]]:
        sources = self.texts.sources(model)
        counts = (sources != UNKNOWN).all(axis=0) & (self.is_scale | (sources[0] != sources[-1]))
        ids, codes = numbered(sources[:, counts].ravel())
        orders = orders_of(model.where(counts), people.where(counts), codes.reshape(len(sources), -1))
        return orders, [self.texts.source_names[one] for one in ids.tolist()] if orders.model else []

    def _length(self, model: Judged, people: Judged) -> Preference:
        doublings = np.log2(np.maximum(1, self.texts.lengths(model)))
        return self._favours(doublings, model, people) or Preference.missing(Reason.SAME_LENGTH)

    def _own(self, model: Judged, people: Judged, own: list[str]) -> Preference:
        codes = [code for code, name in enumerate(self.texts.source_names) if name in own]
        is_own = np.isin(self.texts.sources(model), codes).astype(float)
        reason = Reason.OWN_NOT_COMPARED if own else Reason.NO_OWN_TEXTS
        return self._favours(is_own, model, people) or Preference.missing(reason)

    def _favours(self, trait: Floats, model: Judged, people: Judged) -> Preference | None:
        """`trait` has a row for the texts, or two for the pairs. Returns None if it tells none apart."""
        if self.is_scale:
            return by_slope(trait[0], model.means, people.means, model.clusters) if np.ptp(trait) else None
        differs: Booleans = trait[0] != trait[1]
        wins = [np.where(trait[0] > trait[1], one.means, 1 - one.means)[differs] for one in (model, people)]
        return by_wins(wins[0], wins[1], model.clusters[differs]) if differs.any() else None

    @cached_property
    def _people_by_position(self) -> Judged:
        return answers.wins_of_the_first(self.scope, self.of_people)

    def _position(self, rater: int, shared: Judged, *, in_both_orders: bool) -> Preference:
        if self.is_scale:
            return Preference.missing(Reason.SCALE_HAS_NO_POSITION)
        if in_both_orders:
            placed = answers.wins_of_the_first_in_both_orders(self.scope, rater)
        else:
            placed = answers.wins_of_the_first(self.scope, self.matrix.of_raters([rater]))
        if not len(placed := in_common(placed, shared)[0]):
            return Preference.missing(Reason.NO_MODEL_POSITIONS)
        model, people = in_common(placed, self._people_by_position)
        if len(model):
            return by_wins(model.means, people.means, model.clusters)
        unknown, alone = Figure(reason=Reason.NO_PEOPLE_POSITIONS), share(placed.means, placed.clusters)
        return Preference(alone, unknown, unknown, len(placed), count_of(placed.clusters))
