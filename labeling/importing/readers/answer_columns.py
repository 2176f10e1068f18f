"""The columns of a table that hold known answers."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from labeling.importing.readers.table import Nested, value_of

MARK = "ground[_ ]?truth|gold|truth|expected"
# "ground_truth.fluency", "Gold: fluency" and "fluency (gold)" are about "fluency".
AROUND_A_PART = re.compile(rf"^(?:{MARK})[._: (-]+|[._: (-]+(?:{MARK})\)?$", re.IGNORECASE)
PART_OF_THE_TRUTH = re.compile(r"ground[_ ]?truth[._: (-]+\w.*", re.IGNORECASE)


def truth_in(cells: Mapping[str, str | None]) -> Any:
    """Reads the cells by column name. Of several columns, each is about one dimension or candidate."""
    values = {
        _part_named(column): value_of(cell) if isinstance(cell, Nested) else cell.strip()
        for column, cell in cells.items()
        if cell and cell.strip()
    }
    return (values or None) if len(cells) > 1 else next(iter(values.values()), None)


@lru_cache(maxsize=256)
def _part_named(column: str) -> str:
    name = AROUND_A_PART.sub("", column.strip())
    return name if "(" in name else name.removesuffix(")")
