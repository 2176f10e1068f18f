"""Tables of the answers that raters chose, and of those that they confused."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.bands import (
    MOST_IN_A_GRID,
    SHORT_LIST,
    Band,
    band_of,
    banded,
    is_too_varied_for_a_grid,
)
from evaluation.analysis.matrices import Matrix
from evaluation.analysis.scope import Scope
from evaluation.stats.arrays import Integers
from evaluation.stats.confusion import most_confused
from evaluation.stats.means import mean, means_by
from evaluation.tables import numbers, wording
from evaluation.tables.paging import shown_raters
from evaluation.tables.parts import Cell, Exhibit, Mark, Row, cells

CONFUSIONS_LISTED = 10
# The limit for a table with a row for each label.
MOST_LABELS = 100


def _tally(matrix: Matrix) -> tuple[list[Band], Integers]:
    """Returns every answer with its count. A long scale is grouped into ranges."""
    if matrix.dimension.level == "interval":
        grouped = banded(matrix)
        return grouped.bands, np.bincount(grouped.ratings.values, minlength=len(grouped.bands))
    return [Band("", one.name, one.color) for one in matrix.categories], matrix.counts()


def _most_chosen(counts: Integers, most: int = MOST_LABELS) -> tuple[list[int], list[str]]:
    """Returns the answers in use, in order. If they are too many: the most chosen first, and a note."""
    used = np.flatnonzero(counts)
    if len(used) <= most:
        return used.tolist(), []
    note = _("The table shows the %(shown)d most chosen of the %(all)d answers in use.")
    return np.argsort(-counts, kind="stable")[:most].tolist(), [note % {"shown": most, "all": len(used)}]


def distribution(scope: Scope, agreement: Agreement, most: int = MOST_LABELS) -> Exhibit:
    matrix, votes = agreement.matrix, len(agreement.ratings)
    bands, counts = _tally(matrix)
    listed = counts + (len(bands) <= SHORT_LIST)
    shown, notes = _most_chosen(listed, len(bands) if matrix.is_ordered else most)
    rows = [
        Row(
            Cell(bands[at].name),
            cells(numbers.whole(n), numbers.share(n / votes)),
            [Mark(0, n / votes, color=bands[at].color)],
        )
        for at, n in zip(shown, counts[shown].tolist(), strict=True)
        if votes
    ]
    verdict = ""
    if not votes:
        notes.append(_("The answers that raters choose will appear here."))
    elif unused := int((listed == 0).sum()):
        never = ngettext(
            "%(labels)d answer was never chosen.", "%(labels)d answers were never chosen.", unused
        )
        notes.append(never % {"labels": unused})
    if votes and matrix.sets is not None:
        notes.append(_("A vote can have several labels, so the shares need not add up to 100 percent."))
    if votes and matrix.dimension.picks_candidate:
        notes.append(
            _(
                "“First” and “second” are places in the stored pair, and neither systems nor the order that "
                "raters saw."
            )
        )
    if flags := len(matrix.flagged):
        left_out = ngettext(
            "%(flags)d flag is left out of every figure.",
            "%(flags)d flags are left out of every figure.",
            flags,
        )
        notes.append(left_out % {"flags": flags})
    if votes and matrix.dimension.is_scale:
        points = matrix.points()
        average = mean(points[matrix.ratings.values], matrix.ratings.clusters, (points[0], points[-1]))
        verdict = _("Mean: %(mean)s") % {"mean": numbers.with_interval(average, numbers.short)}
    return Exhibit(
        "distribution",
        _("Distribution of answers"),
        _("Each bar shows an answer’s share of all votes."),
        [_("Answer"), _("Votes"), _("Share")],
        rows,
        numbers.axis_for(rows, 0, in_percent=True),
        verdict=verdict,
        basis=wording.basis(scope, matrix.ratings),
        notes=notes,
    )


def distribution_by_rater(scope: Scope, agreement: Agreement) -> Exhibit | None:
    raters, notes = wording.busiest(scope, agreement.ratings)
    if not raters:
        return None
    bands, overall = _tally(agreement.matrix)
    shown, on_the_rest = _most_chosen(overall + (len(bands) <= SHORT_LIST))

    def shares_of(matrix: Matrix) -> list[Cell]:
        votes = len(matrix.ratings)
        hint = _("%(count)s of %(votes)s votes")
        return [
            Cell(
                numbers.decimal(100 * n / votes, 0),
                tone=numbers.shade_of(n / votes),
                hint=hint % {"count": numbers.whole(n), "votes": numbers.whole(votes)},
            )
            for n in _tally(matrix)[1][shown].tolist()
        ]

    columns = [
        *(shares_of(agreement.matrix.of_raters([rater])) for rater in raters),
        shares_of(agreement.matrix),
    ]
    return Exhibit(
        "distribution-by-rater",
        _("Answers by rater, in percent"),
        _(
            "Each column shows one rater’s votes. If a column differs from the others, that rater may "
            "favour certain answers, or may have rated different items."
        ),
        ["", *(scope.name_with_kind(rater) for rater in raters), _("All raters")],
        [Row(Cell(bands[at].name), row) for at, *row in zip(shown, *columns, strict=True)],
        is_grid=True,
        notes=[*notes, *on_the_rest],
    )


def mean_by_rater(scope: Scope, agreement: Agreement) -> Exhibit | None:
    ratings = agreement.ratings
    if not (agreement.dimension.is_scale and len(ratings)):
        return None
    points = agreement.matrix.points()
    scores, ends = points[ratings.values], (points[0], points[-1])
    shown = shown_raters(scope, ratings.votes_per_rater)
    own = np.isin(ratings.raters, shown.raters)
    means = means_by(ratings.raters[own], scores[own], ratings.items[own], ends, ratings.clustering)
    named = [(scope.name_with_kind(rater), means[rater]) for rater in shown.raters]
    rows = [
        numbers.figure_row(name, one.figure, numbers.whole(one.votes), write=numbers.short)
        for name, one in named
    ]
    overall = mean(scores, ratings.clusters, ends)
    rows.append(
        numbers.figure_row(
            _("All raters"), overall, numbers.whole(len(ratings)), write=numbers.short, is_sum=True
        )
    )
    return Exhibit(
        "mean-by-rater",
        _("Mean score by rater"),
        _(
            "A rater with a lower mean may be stricter, or may have rated different items. The line shows "
            "the mean’s 95%% interval."
        )
        % {},
        [_("Raters"), _("Mean"), wording.interval_heading(), _("Votes")],
        rows,
        numbers.axis_for(rows, *ends),
        notes=[*numbers.notes_on((name, one.figure) for name, one in named), *shown.notes],
        page=shown.page,
    )


def alpha_by_label(scope: Scope, agreement: Agreement) -> Exhibit | None:
    matrix, units = agreement.matrix, agreement.ratings.pairable
    if agreement.per_label is None or not units.unit_count:
        return None
    per_value = units.counts.sum(axis=0)
    counts = per_value if matrix.sets is None else per_value @ matrix.sets
    shown, notes = _most_chosen(counts)
    used = [(matrix.categories[at], agreement.per_label[at], int(counts[at])) for at in shown]
    rows = [numbers.figure_row(label.name, figure, numbers.whole(votes)) for label, figure, votes in used]
    return Exhibit(
        "alpha-by-label",
        _("Alpha by group") if scope.depth else _("Alpha by label"),
        _(
            "Each row shows how well the raters agree on whether a label of that group applies. Only units "
            "with at least two votes are counted."
        )
        if scope.depth
        else _(
            "Each row shows how well the raters agree on whether that label applies. A label with a low "
            "alpha may need a clearer description. Only units with at least two votes are counted."
        ),
        [_("Group") if scope.depth else _("Label"), _("Alpha"), wording.interval_heading(), _("Votes")],
        rows,
        numbers.axis_for(rows, 0, 1),
        notes=[*notes, *numbers.notes_on((label.name, figure) for label, figure, _votes in used)],
    )


def confused_answers(scope: Scope, agreement: Agreement) -> Exhibit | None:
    if agreement.dimension.level == "interval" or not agreement.ratings.pairable.unit_count:
        return None
    find = _confused_values if agreement.matrix.sets is None else _confused_labels
    most = MOST_IN_A_GRID if is_too_varied_for_a_grid(agreement.matrix) else CONFUSIONS_LISTED
    rows = [
        Row(name, cells(numbers.whole(pairs), numbers.share(share)), [Mark(0, share)])
        for name, pairs, share in find(agreement.matrix, most)
    ]
    return Exhibit(
        "confused",
        _("Most often confused answers"),
        _(
            "Each row shows how often two raters gave these two answers on the same unit. The share is out "
            "of all pairs of votes that disagree."
        ),
        [_("Answers"), _("Pairs of votes"), _("Share")],
        rows,
        numbers.axis_for(rows, 0, in_percent=True),
        leads_to=_("Select a row to see the units with these two answers.")
        if agreement.matrix.sets is None
        else "",
        notes=[] if rows else [_("The raters have never disagreed.")],
    )


def _confused_values(matrix: Matrix, most: int) -> Iterator[tuple[Cell, int, float]]:
    for one in most_confused(matrix.ratings, most):
        x, y = band_of(matrix, one.first), band_of(matrix, one.second)
        yield Cell(f"{x.name} / {y.name}", wording.link("disputes", x=x.key, y=y.key)), one.pairs, one.share


def _confused_labels(matrix: Matrix, most: int) -> Iterator[tuple[Cell, int, float]]:
    """Yields the most frequent confusions between sets, naming only the labels in which two sets differ."""
    assert matrix.sets is not None
    labels = [frozenset(np.flatnonzero(row).tolist()) for row in matrix.sets]
    counts: Counter[Any] = Counter()
    for one in most_confused(matrix.ratings, len(labels) ** 2):
        x, y = labels[one.first], labels[one.second]
        counts[
            tuple(sorted([tuple(sorted(x - y)), tuple(sorted(y - x))], key=lambda side: (not side, side)))
        ] += one.pairs
    for sides, pairs in counts.most_common(most):
        names = (
            " + ".join(matrix.categories[at].name for at in side) or _("no other label") for side in sides
        )
        yield Cell(" / ".join(names)), pairs, pairs / counts.total()
