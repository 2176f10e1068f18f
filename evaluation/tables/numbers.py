"""Formats numbers and figures for the reader's language."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from django.template.defaultfilters import floatformat
from django.utils.formats import number_format
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from evaluation.analysis.thresholds import GOOD_ABOVE, POOR_BELOW
from evaluation.stats.figure import Figure
from evaluation.tables.parts import Axis, Cell, Mark, Row, cells, round_steps
from evaluation.tables.reasons import REASONS, ZERO_WIDTH

MISSING = "–"
NAMES_IN_A_NOTE = 8
Writer = Callable[[float | None], str]


def decimal(value: float | None, places: int = 3) -> str:
    return MISSING if value is None else floatformat(value, places).replace("-", "−")


def short(value: float | None) -> str:
    return decimal(value, 2)


def plain(value: float) -> str:
    """Formats a number without rounding it."""
    return number_format(value).replace("-", "−")


def whole(value: float) -> str:
    return floatformat(value, "0g")


def share(value: float | None, places: int = 1) -> str:
    return MISSING if value is None else f"{decimal(100 * value, places)}\N{NARROW NO-BREAK SPACE}%"


def points(value: float | None) -> str:
    """Formats a difference of two shares in percentage points."""
    return decimal(None if value is None else 100 * value, 1)


def p_value(p: float | None) -> str:
    return f"<{decimal(0.001)}" if p is not None and p < 0.001 else decimal(p)


def seconds(milliseconds: float | None) -> str:
    return MISSING if milliseconds is None else f"{decimal(milliseconds / 1000, 1)}\N{NO-BREAK SPACE}s"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    parts = [(whole(minutes), "min")] * bool(minutes) + [(str(rest), "s")] * bool(rest or not minutes)
    return " ".join("\N{NO-BREAK SPACE}".join(part) for part in parts)


def interval(figure: Figure, write: Writer = decimal) -> str:
    if figure.ci is None:
        return MISSING
    if figure.has_zero_width:
        return _("not estimable")
    return _("%(low)s to %(high)s") % {"low": write(figure.ci[0]), "high": write(figure.ci[1])}


def with_interval(figure: Figure, write: Writer = decimal) -> str:
    if figure.ci is None:
        return write(figure.value)
    words = _("%(value)s (95%% interval %(interval)s)")
    return words % {"value": write(figure.value), "interval": interval(figure, write)}


def tone_of(agreement: float | None) -> str:
    if agreement is None:
        return ""
    # Rounded, or a kappa exactly on a threshold could fall to either side.
    agreement = round(agreement, 9)
    return "good" if agreement > GOOD_ABOVE else "fair" if agreement >= POOR_BELOW else "poor"


def shade_of(part: float) -> str:
    """Returns the CSS class for a share from 0 to 1."""
    return f"shade-{sum(part > step for step in (0, 0.1, 0.25, 0.5, 0.75))}" if part else ""


def figure_row(
    name: str | Cell, figure: Figure, *more: str, write: Writer = decimal, is_sum: bool = False
) -> Row:
    value = figure.value
    marks = [] if value is None else [Mark(*(figure.ci or (value, value)), dot=value)]
    named = name if isinstance(name, Cell) else Cell(name)
    return Row(named, cells(write(value), interval(figure, write), *more), marks, is_sum)


def axis_for(
    rows: Sequence[Row], *including: float, reference: float | None = None, in_percent: bool = False
) -> Axis:
    ends = [end for row in rows for mark in row.marks for end in mark[:2]]
    steps = round_steps([*ends, *including] or [0, 1])
    shown = [round(100 * step, 7) for step in steps] if in_percent else steps
    places = max(0, *(-int(Decimal(str(step)).normalize().as_tuple().exponent) for step in shown))
    names = [decimal(step, places) for step in shown]
    names[-1] += "\N{NARROW NO-BREAK SPACE}%" * (in_percent and steps[0] >= 0)
    return Axis(steps[0], steps[-1], list(zip(steps, names, strict=True)), reference)


def enumerated(names: Sequence[str]) -> str:
    return get_text_list(list(names), _("and"))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_IN_A_NOTE]) + (", …" if len(names) > NAMES_IN_A_NOTE else "")


def explanation(figure: Figure) -> str:
    """Says why the value or its interval is missing, if one is."""
    if figure.reason:
        return str(REASONS[figure.reason])
    return str(ZERO_WIDTH) if figure.has_zero_width else ""


def notes_on(figures: Iterable[tuple[str, Figure]]) -> list[str]:
    """Returns one note for each reason, with the names of the figures that it applies to."""
    names = defaultdict(list)
    for name, figure in figures:
        if why := explanation(figure):
            names[why].append(name)
    return [f"{listed(explained)}: {why}" for why, explained in names.items()]
