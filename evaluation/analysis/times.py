"""How long decisions took. A vote without a time is left out."""

from collections.abc import Sequence

import numpy as np

from evaluation.analysis.columns import columns_of_votes, integers
from evaluation.analysis.scope import Scope


class Times:
    def __init__(self, scope: Scope) -> None:
        timed = scope.stored.filter(is_done=True, time_ms__gt=0)
        self.raters, _is_done, [times] = columns_of_votes(timed, "time_ms")
        self.times = integers(times)

    def median_ms(self, raters: Sequence[int] | None = None) -> float | None:
        times = self.times if raters is None else self.times[np.isin(self.raters, raters)]
        return float(np.median(times)) if len(times) else None
