"""Computes the agreement in each phase."""

from dataclasses import replace

import numpy as np

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.copilot import assisted_votes
from evaluation.analysis.scope import Scope
from labeling.models import Phase


def agreement_by_phase(scope: Scope, only: str | None = None) -> dict[Phase, dict[str, Agreement]]:
    """Returns the agreement by phase, in order, and by dimension, or for `only` one dimension.

    The phase filter is ignored.
    """
    whole = scope.under(phase=None)
    items, phases = map(integers, columns_of(whole.items.filter(phase__isnull=False), "pk", "phase"))

    def within(agreement: Agreement, phase: Phase) -> Agreement:
        ratings = agreement.ratings.where(np.isin(agreement.ratings.items, items[phases == phase.pk]))
        return Agreement(replace(agreement.matrix, ratings=ratings))

    return {
        phase: {
            dimension: within(one, phase)
            for dimension, one in whole.agreements.items()
            if only in (None, dimension)
        }
        for phase in scope.phases
    }


def assisted_phases(scope: Scope) -> list[Phase]:
    """Returns the phases in which some of the selected votes were made with a suggestion visible."""
    if not assisted_votes(scope.under(phase=None)):
        return []
    return [phase for phase in scope.phases if assisted_votes(scope.under(phase=phase.pk))]
