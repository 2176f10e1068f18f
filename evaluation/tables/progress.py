"""The table of each rater's progress and time per unit."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from evaluation.analysis.scope import Scope
from evaluation.analysis.times import Times
from evaluation.tables import numbers, wording
from evaluation.tables.paging import shown_raters
from evaluation.tables.parts import Cell, Exhibit, Mark, Row, cells
from scenarios.team import invited_assessors


def progress(scope: Scope, workers: Collection[int] = ()) -> Exhibit:
    """Builds the progress table, ignoring the rater and co-pilot filters. It sums people and models apart.

    The raters in `workers` share one row.
    """
    everyone = scope.under(raters="all", copilot=None)
    by_rater = {one.rater.pk: one for one in scope.progress}
    listed = {rater: by_rater[rater] for rater in everyone.names if rater in by_rater}
    times = Times(everyone)
    is_timed = times.median_ms() is not None

    def row(name: str, done: int, total: int, time: float | None, *, is_sum: bool = False) -> Row:
        count = _("%(done)s of %(total)s") % {"done": numbers.whole(done), "total": numbers.whole(total)}
        marks = [Mark(0, done / total)] if total else []
        return Row(Cell(name), cells(count, *[numbers.seconds(time)] * is_timed), marks, is_sum)

    def row_of(key: int) -> Row:
        one = listed[key]
        found = row(everyone.name_with_kind(key), one.done, one.total, times.median_ms([key]))
        if one.rater.has_work or one.rater.user_id is None:
            return found
        # Their total is what they decided, so "1 of 1" and a full bar would claim that they had finished.
        count = _("%(done)s (no longer rating)") % {"done": numbers.whole(one.done)}
        return Row(found.name, [Cell(count), *found.cells[1:]])

    shown = shown_raters(everyone, {key: one.done for key, one in listed.items() if key not in workers})
    rows, notes = [*map(row_of, shown.raters)], shown.notes
    if crowd := [key for key, one in listed.items() if key in workers and (one.done or one.total)]:
        done, total = sum(listed[key].done for key in crowd), sum(listed[key].total for key in crowd)
        rows.append(row(wording.workers(len(crowd)), done, total, times.median_ms(crowd)))
    if rows:
        for name, is_model in ((_("All people"), False), (_("All models"), True)):
            if own := {key: one for key, one in listed.items() if one.rater.is_model == is_model}:
                done, total = sum(one.done for one in own.values()), sum(one.total for one in own.values())
                rows.append(row(name, done, total, times.median_ms(list(own)), is_sum=True))
        if not all(one.rater.has_work or one.rater.user_id for one in listed.values()):
            notes.append(_("For imported raters, the total is the number of units that they voted on."))
    else:
        notes.append(
            _(
                "No raters yet. People appear here once they accept their invitation as assessors, or when "
                "you import their votes."
            )
        )
    if not scope.pseudonyms and (invited := invited_assessors(scope.scenario)):
        notes.append(_("Invited, and not counted until they accept:") + " " + numbers.listed(invited))
    reading = (
        _("How many of their assigned spans each rater has completed.")
        if scope.task.has_spans
        else _("How many of their assigned items each rater has completed.")
    )
    columns = [_("Raters"), _("Decided"), *[_("Median time per unit")] * is_timed]
    return Exhibit(
        "progress",
        _("Progress"),
        reading,
        columns,
        rows,
        numbers.axis_for(rows, 0, 1, in_percent=True),
        basis=wording.phase_name(scope),
        notes=notes,
        page=shown.page,
    )
