"""Renders texts and tables as GitHub Flavored Markdown."""

import re
from collections.abc import Iterable

from evaluation.tables.parts import Exhibit

_INLINE = re.compile(r"[\\`*_\[\]<>|&~$#]")
_STARTS_A_BLOCK = re.compile(r"^([0-9]+(?=[.)] )|(?=[-+=]))")


def escaped(text: str) -> str:
    """Escapes the text for Markdown, and puts it on one line."""
    line = re.sub(r"[\x00-\x20]+", " ", text).strip()
    return _STARTS_A_BLOCK.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", line), count=1)


def verbatim(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _line(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"


def as_markdown(exhibit: Exhibit) -> str:
    rule = ["---", *["---" if exhibit.is_prose else "---:"] * (len(exhibit.columns) - 1)]
    rows = (_line(escaped(cell.in_full) for cell in (row.name, *row.cells)) for row in exhibit.rows)
    parts = [
        f"### {escaped(exhibit.heading)}",
        escaped(exhibit.verdict),
        "\n".join([_line(map(escaped, exhibit.columns)), _line(rule), *rows]) if exhibit.rows else "",
        *map(escaped, (exhibit.reading, *exhibit.notes)),
    ]
    return "\n\n".join(filter(None, parts))
