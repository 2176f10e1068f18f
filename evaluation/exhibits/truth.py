"""Raters against the ground truth."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.scope import Scope
from evaluation.analysis.truth import ground_truth, scores_against
from evaluation.exhibits import numbers, words
from evaluation.exhibits.parts import Exhibit


def against_the_truth(scope: Scope, agreement: Agreement) -> Exhibit:
    truth, unfit = ground_truth(scope.scenario)
    scores = scores_against(truth, scope, agreement.dimension.id)
    named = {scope.name_with_kind(rater): score for rater, score in scores.items()}
    rows = [
        numbers.figure_row(
            name,
            score.accuracy,
            numbers.decimal(score.macro_f1.value),
            numbers.interval(score.macro_f1),
            numbers.whole(score.units),
        )
        for name, score in named.items()
    ]
    notes = numbers.notes_on((name, score.accuracy) for name, score in named.items())
    if not rows:
        notes.append(_("These raters have voted on no item that has a ground truth."))
    if unfit:
        left_out = ngettext(
            "%(count)d item is left out, because its ground truth is no answer of this task: %(values)s",
            "%(count)d items are left out, because their ground truth is no answer of this task: %(values)s",
            len(unfit),
        )
        values = numbers.listed([*dict.fromkeys(str(one)[:40] for one in unfit)])
        notes.append(left_out % {"count": len(unfit), "values": values})
    return Exhibit(
        "truth",
        _("Against the ground truth"),
        _(
            "The dot is accuracy: the share of a rater’s votes that equal the truth exactly. Macro F1 "
            "weighs every answer alike, so it falls when rare ones are missed."
        ),
        [
            _("Raters"),
            _("Accuracy"),
            words.interval_heading(),
            _("Macro F1"),
            words.interval_heading(),
            words.rows_name(scope, agreement.dimension),
        ],
        rows,
        numbers.axis_for(rows, 0, 1),
        notes=notes,
    )
