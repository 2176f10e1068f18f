"""The units that one entry got wrong, with its answers and reasons."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from copilot.models import Job, Suggestion
from evaluation.analysis.bands import Band, band_of
from evaluation.analysis.cases import Case, Side, Voice, cases_of, categories_at, side_for
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.matrices import ROWS_PER_UNIT, Matrix
from evaluation.analysis.scope import Scope
from evaluation.comparison.entries import Entry
from evaluation.comparison.scoring import Ranking, Result
from evaluation.stats.accuracy import NO_ANSWER
from evaluation.stats.arrays import Integers
from evaluation.stats.averages import nearest_points
from evaluation.stats.paired_scores import errors_of
from evaluation.tables import numbers
from labeling.models import Item, Phase, Unit, Vote
from scenarios.access import Access


class Confusion(NamedTuple):
    gold: Band
    given: Band
    # Indices into the ranking's rows.
    places: Integers


@dataclass(frozen=True)
class Mistakes:
    ranking: Ranking
    result: Result
    # Indices into the ranking's rows. On a scale, the largest error comes first.
    places: Integers
    # Whether some of the scored units are left out, right or wrong.
    hides_units: bool = False

    def confusions(self) -> list[Confusion]:
        """Groups the mistakes by the gold and the answer, the most frequent first."""
        matrix, places = self.ranking.matrix, self.places
        pairs = np.column_stack([self.ranking.truth[places], self.result.answers[places]])
        distinct, codes, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        parts = np.split(places[np.argsort(codes.ravel(), kind="stable")], counts.cumsum())
        return [
            Confusion(_band(matrix, int(distinct[at, 0])), _band(matrix, int(distinct[at, 1])), parts[at])
            for at in np.argsort(-counts, kind="stable")
        ]

    def cases(self, scope: Scope, places: list[int]) -> list[Case]:
        """Returns each row's text with two sides: the gold, and the model's answer."""
        ranking, entry = self.ranking, self.result.entry
        by_row = {int(ranking.rows[place]): place for place in places}
        cases = cases_of(scope.people, ranking.dimension, [*by_row])
        reasons, found = _reasons_of(entry, [one.unit.pk for one in cases]), []
        for case in cases:
            place, item = by_row[case.row], case.unit.item
            gold = _side(ranking.matrix, int(ranking.truth[place]), item, Voice(_("Gold"), False, ""))
            if ranking.exact is not None and ranking.exact[place] != gold.ids[0]:
                gold = replace(gold, answer=numbers.short(float(ranking.exact[place])))
            voice = Voice(entry.name, True, reasons.get(case.unit.pk, ""))
            given = _side(ranking.matrix, int(self.result.answers[place]), item, voice)
            found.append(case._replace(sides=[gold, given]))
        return found


def mistakes_of(ranking: Ranking, result: Result, hidden_units: Integers) -> Mistakes:
    if not result.units:
        return Mistakes(ranking, result, ranking.rows[:0])
    truth, given, errors = ranking.truth, result.answers, np.zeros(result.units)
    if ranking.exact is not None:
        # Both neighbours of an average that lies halfway between them are right.
        truth = nearest_points(ranking.exact, ranking.matrix.points(), preferred=given)
        errors = errors_of(ranking.exact, given, ranking.matrix.points())
    is_hidden = np.isin(ranking.rows // ROWS_PER_UNIT, hidden_units)
    places = np.flatnonzero((truth != given) & ~is_hidden)
    return Mistakes(
        ranking, result, places[np.argsort(-errors[places], kind="stable")], bool(is_hidden.any())
    )


def units_left_to_rate(access: Access, scope: Scope) -> Integers:
    """Returns the units on which the user may still be asked for a vote."""
    rater = access.scenario.raters.filter(user=access.user, is_assessor=True).first()
    if rater is None:
        return integers("")
    items = scope.items.exclude(phase__state=Phase.State.CLOSED).exclude(phase__purpose=Phase.Purpose.CORPUS)
    if access.scenario.shares_out_items:
        items = items.filter(assignments__rater=rater, assignments__is_given_up=False)
    is_done = Exists(Vote.objects.done().filter(rater=rater, unit=OuterRef("pk")))
    [units] = columns_of(Unit.objects.filter(~is_done, item__in=items), "pk")
    return integers(units)


def _band(matrix: Matrix, value: int) -> Band:
    return Band("failed", _("No usable answer")) if value == NO_ANSWER else band_of(matrix, value)


def _side(matrix: Matrix, value: int, item: Item, voice: Voice) -> Side:
    band = _band(matrix, value)
    if value == NO_ANSWER or matrix.sets is not None:
        return Side(band.name, "", (), [voice])
    side = side_for((matrix.categories[value].id,), categories_at(matrix.dimension, item))
    return replace(side, voices=[voice])


def _reasons_of(entry: Entry, units: list[int]) -> dict[int, str]:
    """Maps each unit to the model's rationale, or to the cause of its failure."""
    if entry.version is None:
        return dict(Vote.objects.filter(rater=-entry.key, unit__in=units).values_list("unit", "note"))
    own = {"version": entry.version, "unit__in": units}
    causes = {job.unit_id or 0: job.message for job in Job.objects.filter(has_failed=True, **own)}
    return causes | dict(Suggestion.objects.filter(**own).values_list("unit", "rationale"))
