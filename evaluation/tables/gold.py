"""Tables of the gold set's progress, and of the raters' scores against it."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.adjudication.consensus import Settlement, Standing
from evaluation.analysis.agreement import Agreement
from evaluation.analysis.scope import Scope
from evaluation.tables import numbers, wording
from evaluation.tables.parts import Cell, Exhibit, Mark, Row, cells
from evaluation.tables.scores import paged_scoreboard
from evaluation.tables.standings import selected_standings, unfinished_and_skipped
from labeling.models import Phase

STANDINGS = {
    Standing.SINGLE: gettext_lazy("Settled by a single vote"),
    Standing.UNANIMOUS: gettext_lazy("Settled unanimously"),
    Standing.MAJORITY: gettext_lazy("Settled by a majority"),
    Standing.MEAN: gettext_lazy("Settled by the mean of the votes"),
    Standing.MEDIAN: gettext_lazy("Settled by the median of the votes"),
    Standing.RULING: gettext_lazy("Settled by a ruling"),
    Standing.OPEN: gettext_lazy("Open: needs a ruling"),
    Standing.WAITING: gettext_lazy("Waiting for votes"),
}
COLORS = {Standing.OPEN: "#d55e00", Standing.WAITING: "#858e9d"}


def gold_set(scope: Scope, agreement: Agreement) -> list[Exhibit]:
    settlement, dimension = scope.once(Settlement), agreement.dimension
    standings = _standings(settlement, agreement)
    compared = settlement.comparison(dimension.id)
    note = (
        _(
            "Each person is compared with the answer that results from the other people’s votes alone. If a "
            "unit has a ruling, everyone is compared with the ruling."
        )
        if compared.sizes()
        else _(
            "There is nothing to compare yet. A vote is compared only if its unit is settled by other "
            "people’s votes or by a ruling."
        )
    )
    notes = [note]
    if compared.sizes() and scope.depth:
        notes.append(_("A vote counts as correct if its label is in the same group as the gold label."))
    if compared.sizes() and settlement.average_in(dimension):
        notes.append(
            _(
                "A vote counts as correct if no point of the scale is nearer to the gold score. The mean "
                "absolute error uses the exact gold score."
            )
        )
    return [
        standings,
        paged_scoreboard(
            "against-gold", _("Comparison with the gold set"), scope, dimension, compared, notes
        ),
    ]


def _standings(settlement: Settlement, agreement: Agreement) -> Exhibit:
    dimension, people = agreement.dimension, settlement.selected.people.under(depth=None)
    counts = selected_standings(settlement, dimension.id)
    total, settled = sum(counts), sum(counts[one] for one in Standing if one.is_settled)
    average = settlement.average_in(dimension)
    rows = [
        Row(
            Cell(str(STANDINGS[standing])),
            cells(numbers.whole(counts[standing]), numbers.share(counts[standing] / total)),
            [Mark(0, counts[standing] / total, color=COLORS.get(standing, ""))],
        )
        for standing in settlement.standings_in(dimension)
        if total
    ]
    notes = (
        []
        if settlement.majority or average
        else [_("In this scenario, a majority does not settle a unit, so every disagreement needs a ruling.")]
    )
    phases = settlement.scope.scenario.phases.filter(purpose=Phase.Purpose.CORPUS)
    if (corpus := phases.first()) and settlement.scope.phase in (None, corpus):
        notes.append(_("Only models label the corpus, so its units are left out unless a person has voted."))
    if settlement.selected.depth:
        notes.append(
            _(
                "Units are settled and adjudicated on labels, at every level. Two different labels of one "
                "group are still a disagreement here."
            )
        )
    if changed := len(settlement.rows_for_another_look(dimension.id)):
        note = ngettext(
            "%(count)d ruling needs review, because a vote on its unit has changed. The ruling still "
            "applies.",
            "%(count)d rulings need review, because votes on their units have changed. The rulings still "
            "apply.",
            changed,
        )
        notes.append(note % {"count": changed})
    if tied := len(settlement.by_dimension[dimension.id].tied):
        note = ngettext(
            "%(count)d candidate is open because it would share its bucket, and ties are not allowed.",
            "%(count)d candidates are open because they would share a bucket, and ties are not allowed.",
            tied,
        )
        notes.append(note % {"count": tied})
    if skipped := unfinished_and_skipped(settlement):
        note = ngettext(
            "The gold set does not wait for %(count)d assessor who has not finished.",
            "The gold set does not wait for %(count)d assessors who have not finished.",
            skipped,
        )
        notes.append(note % {"count": skipped})
    facts = {"settled": settled, "total": total, "open": counts[Standing.OPEN]}
    return Exhibit(
        "gold",
        _("The gold set"),
        _rule_in_words(average),
        ["", wording.rows_name(settlement.scope, dimension), _("Share")],
        rows,
        numbers.axis_for(rows, 0, 1, in_percent=True),
        verdict=_("Settled: %(settled)s of %(total)s. Open: %(open)s.")
        % {key: numbers.whole(n) for key, n in facts.items()},
        basis=wording.basis(people, people.agreements[dimension.id].ratings),
        notes=notes,
    )


def _rule_in_words(average: Standing | None) -> str:
    if average == Standing.MEAN:
        return _(
            "Once everyone assigned to a unit has voted, its gold score is the mean of the people’s votes. A "
            "ruling replaces the mean. The votes of models never count."
        )
    if average == Standing.MEDIAN:
        return _(
            "Once everyone assigned to a unit has voted, its gold score is the median of the people’s votes. "
            "A ruling replaces the median. The votes of models never count."
        )
    return _(
        "Once everyone assigned to a unit has voted, the unit is settled by its only vote, by unanimous "
        "votes, or by a strict majority. Otherwise it stays open until an owner or editor makes a "
        "ruling. Flags and the votes of models never settle a unit."
    )
