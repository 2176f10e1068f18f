"""What a table hands to a format."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

# Its keys are the columns, in their order. It holds what JSON can, and so times as text.
Row = dict[str, Any]
to_json = json.JSONEncoder(ensure_ascii=False).encode


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    # Each call reads them anew.
    rows: Callable[[], Iterator[Row]]


def iso(in_utc: datetime) -> str:
    return in_utc.isoformat("T", "milliseconds").removesuffix("+00:00") + "Z"
