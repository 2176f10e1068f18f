"""Reads whole columns of a table at once.

The database joins each into one text. That is several times as fast as fetching rows, and leaves Python
free for the raters meanwhile.
"""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from django.db.models import Aggregate, QuerySet, TextField

from evaluation.stats.arrays import Integers


class _Lines(Aggregate):
    """Of numbers or JSON, neither of which holds a line break."""

    template = "STRING_AGG(COALESCE(CAST(%(expressions)s AS TEXT), 'null'), CHR(10))"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(
            compiler, connection, template="GROUP_CONCAT(COALESCE(%(expressions)s, 'null'), CHAR(10))"
        )


def columns_of(rows: QuerySet[Any], *fields: Any) -> list[str]:
    joined = rows.aggregate(**{f"column_{n}": _Lines(field) for n, field in enumerate(fields)})
    return [column or "" for column in joined.values()]


def integers(column: str) -> Integers:
    return np.fromstring(column, dtype=np.int64, sep="\n")


def coded(column: str) -> tuple[list[str], Integers]:
    """The distinct lines, and for each row which of them it has. So each is decoded only once."""
    codes: dict[str, int] = defaultdict(count().__next__)
    lines = column.split("\n") if column else []
    per_row = np.fromiter(map(codes.__getitem__, lines), dtype=np.int64, count=len(lines))
    return list(codes), per_row
