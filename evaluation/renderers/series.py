"""How the series of a chart with several figures in each row are drawn, on a page and in a file."""

from collections.abc import Sequence
from typing import NamedTuple

from evaluation.tables.parts import Mark

LANE = 12


class Style(NamedTuple):
    # An SVG path around the origin. The shapes and line widths tell the series apart without colour.
    symbol: str
    line_width: float
    # The colours in a file. A page takes them from its style sheet.
    color: str
    fill: str


STYLES = {
    "people": Style("M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", 1.5, "#5a6474", "white"),
    "model": Style("M-3.5-3.5l7 7m0-7l-7 7", 2, "#b45309", "none"),
    "corrected": Style("M0-6l6 6-6 6-6-6z", 4, "#2f5fd0", "#2f5fd0"),
    # The people's figure, where there is no other.
    "alone": Style("M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0", 3, "#2f5fd0", "#2f5fd0"),
}


def row_height(series: Sequence[tuple[str, str]]) -> int:
    return max(40, LANE * len(series) + 16)


def offset_of(mark: Mark, series: Sequence[tuple[str, str]]) -> float:
    """Returns the distance from the row's middle. Each series has a lane, so that no mark hides another."""
    return LANE * ([key for _name, key in series].index(mark.series) - (len(series) - 1) / 2)
