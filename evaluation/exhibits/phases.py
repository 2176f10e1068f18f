"""Did agreement grow from phase to phase?"""

from django.utils.translation import gettext as _

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.phases import agreement_by_phase
from evaluation.analysis.scope import Scope
from evaluation.exhibits import numbers, words
from evaluation.exhibits.parts import Cell, Exhibit


def alpha_by_phase(scope: Scope, agreement: Agreement) -> Exhibit | None:
    if not scope.scenario.phases.exists():
        return None
    whole, dimension = scope.under(phase=None), agreement.dimension
    found = {phase: by_dimension[dimension.id] for phase, by_dimension in agreement_by_phase(scope).items()}
    rows = []
    for phase, one in found.items():
        units = one.ratings.pairable
        counts = map(numbers.whole, (units.unit_count, units.item_count, units.rater_count))
        rows.append(numbers.figure_row(Cell(phase.name, words.link(".", phase=phase.pk)), one.alpha, *counts))
    return Exhibit(
        "phases",
        _("Alpha from phase to phase"),
        _(
            "If the discussion and the new codebook helped, the dots move to the right from row to row. "
            "Phases have different items, so a change within the intervals may be due to those."
        ),
        [_("Phase"), _("Alpha"), words.interval_heading(), _("Units"), _("Items"), _("Raters")],
        rows,
        numbers.axis_for(rows, 0, 1),
        basis=words.basis(whole, whole.agreements[dimension.id].ratings),
        notes=numbers.notes_on((phase.name, one.alpha) for phase, one in found.items()),
    )
