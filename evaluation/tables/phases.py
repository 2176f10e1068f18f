"""The table of alpha in each phase."""

from django.utils.translation import gettext as _

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.phases import agreement_by_phase, assisted_phases
from evaluation.analysis.scope import Scope
from evaluation.tables import numbers, wording
from evaluation.tables.parts import Cell, Exhibit
from labeling.models import Phase


def alpha_by_phase(scope: Scope, agreement: Agreement) -> Exhibit | None:
    if not scope.phases:
        return None
    whole, dimension = scope.under(phase=None), agreement.dimension
    found = {
        phase: by_dimension[dimension.id]
        for phase, by_dimension in agreement_by_phase(scope, dimension.id).items()
        # People are not meant to rate the corpus, so it is not missing anything.
        if not phase.is_corpus or len(by_dimension[dimension.id].ratings.items)
    }
    rows = []
    for phase, one in found.items():
        counts = wording.counts(scope, one.ratings.pairable)
        rows.append(
            numbers.figure_row(Cell(phase.name, wording.link(".", phase=phase.pk)), one.alpha, *counts)
        )
    return Exhibit(
        "phases",
        _("Alpha by phase"),
        _(
            "If discussion and revised guidelines improved agreement, alpha rises from one phase to the "
            "next. Each phase has different items, so a change may also be due to the items, especially "
            "where the intervals overlap."
        ),
        [_("Phase"), _("Alpha"), wording.interval_heading(), *wording.count_headings(scope)],
        rows,
        numbers.axis_for(rows, 0, 1),
        basis=wording.basis(whole, whole.agreements[dimension.id].ratings),
        notes=[
            *numbers.notes_on((phase.name, one.alpha) for phase, one in found.items()),
            *(_on_suggestions(scope, phase, dimension.id) for phase in assisted_phases(scope)),
        ],
    )


def _on_suggestions(scope: Scope, phase: Phase, dimension: str) -> str:
    """Returns a note that suggestions were visible.

    Without it, a rise that the co-pilot caused could be attributed to the guidelines.
    """
    control = scope.under(raters="human", copilot="control", phase=phase.pk).agreements[dimension].alpha
    note = _("In “%(name)s”, people voted with suggestions visible, which can raise agreement.")
    if control.value is None:
        comparison = _("No alpha from a control group is available for comparison.")
    else:
        comparison = _("In the control group, the people’s alpha is %(alpha)s.") % {
            "alpha": numbers.with_interval(control)
        }
    return f"{note % {'name': phase.name}} {comparison}"
