"""Lists the rows that a dimension's matrix would have if everything had a vote."""

import numpy as np
from django.db.models import QuerySet

from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.stats.arrays import Integers, looked_up
from labeling.models import Candidate, Item
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Dimension


def rows_of(
    task: TaskType, dimension: Dimension, within: QuerySet[Item], units: Integers, items: Integers
) -> tuple[Integers, Integers]:
    """Returns the rows in ascending order, and each row's item. The `items` must be among `within`."""
    rows = units * ROWS_PER_UNIT
    if dimension.per_candidate:
        candidates = Candidate.objects.filter(item__in=within)
        if len(task.dimensions()) > 1:
            candidates = candidates.filter(group=dimension.id)
        owners, places = map(integers, columns_of(candidates, "item", "index"))
        is_covered = np.isin(owners, items)
        owners, places = owners[is_covered], places[is_covered]
        rows, items = looked_up(owners, items, rows, default=0) + places, owners
    order = np.argsort(rows, kind="stable")
    return rows[order], items[order]
