"""How long decisions took. A vote without a time is left out."""

import numpy as np

from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.scope import Scope


def median_ms(scope: Scope) -> float | None:
    [times] = columns_of(scope.stored.filter(is_done=True, time_ms__gt=0), "time_ms")
    return float(np.median(integers(times))) if times else None


def median_ms_by_rater(scope: Scope) -> dict[int, float]:
    timed = scope.stored.filter(is_done=True, time_ms__gt=0)
    raters, times = map(integers, columns_of(timed, "rater", "time_ms"))
    return {rater: float(np.median(times[raters == rater])) for rater in np.unique(raters).tolist()}
