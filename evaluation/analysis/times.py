"""How long decisions took. A vote without a time is left out."""

import numpy as np

from evaluation.analysis.columns import columns_of_votes, integers
from evaluation.analysis.scope import Scope


class Times:
    def __init__(self, scope: Scope) -> None:
        timed = scope.stored.filter(is_done=True, time_ms__gt=0)
        self.raters, _is_done, [times] = columns_of_votes(timed, "time_ms")
        self.times = integers(times)

    def median_ms(self, rater: int | None = None) -> float | None:
        times = self.times if rater is None else self.times[self.raters == rater]
        return float(np.median(times)) if len(times) else None
