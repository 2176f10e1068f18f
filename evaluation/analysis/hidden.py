"""Keeps models' answers on sampled units off the pages that show single units.

People's answers there are what a model is scored against, so no model may influence a vote or a ruling.
"""

from dataclasses import replace

import numpy as np
from django.utils.translation import gettext_lazy as _

from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.matrices import Matrix
from evaluation.analysis.scope import Scope
from labeling.models import Phase

WHY_HIDDEN = _(
    "Models’ answers on the development and test samples are hidden here, so that they cannot influence a "
    "vote or a ruling."
)


def without_hidden_answers(scope: Scope, matrix: Matrix) -> Matrix:
    """Returns the same matrix if it has nothing to hide."""
    if not scope.models:
        return matrix
    [sampled] = columns_of(scope.items.filter(phase__purpose__in=Phase.DRAWN), "pk")
    ratings = matrix.ratings
    is_hidden = np.isin(ratings.raters, scope.models) & np.isin(ratings.items, integers(sampled))
    return replace(matrix, ratings=ratings.where(~is_hidden)) if is_hidden.any() else matrix
