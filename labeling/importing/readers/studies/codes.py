"""Applies what only the user knows about answers: which stand for no answer, and the order of words."""

import re
from collections.abc import Collection, Iterable, Sequence

from django.utils.translation import gettext as _

from labeling.importing.readers.studies.rows import Answer, Cell
from labeling.importing.vote_cells import spelling_of
from labeling.names import listed
from scenarios.errors import InvalidInput

# What users of SPSS and Stata type for a missing value. Each can also be a real code.
USUAL_FOR_MISSING = frozenset((-999, -99, -88, -77, -9, -1, 9, 77, 88, 98, 99, 888, 999, 9999))
WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})([.,]0+)?")


def entries_in(text: str) -> list[str]:
    """Splits a typed list at semicolons or, if it has none, at commas."""
    return [one.strip() for one in text.split(";" if ";" in text else ",") if one.strip()]


def _key(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else "; ".join(cell)
    return number[1] if (number := WHOLE_NUMBER.fullmatch(text)) else spelling_of(text)


def likely_missing(answers: Iterable[Answer]) -> list[str]:
    """Returns the answers, such as 99, that are usual for a missing value and far from the others."""
    keys = map(_key, {answer.cell for answer in answers})
    numbers = {int(key) for key in keys if WHOLE_NUMBER.fullmatch(key)}
    others = numbers - USUAL_FOR_MISSING or {0, 9}
    low, high = min(others), max(others)
    return [
        str(number)
        for number in sorted(numbers & USUAL_FOR_MISSING)
        if number > abs(high) * (1.5 if number < 10 else 3) or (number < 0 <= low and low - number > 1)
    ]


def without(answers: Sequence[Answer], missing: Collection[str]) -> list[Answer]:
    keys = {*map(_key, missing)}
    cells = {cell for cell in {answer.cell for answer in answers} if _key(cell) in keys}
    return [answer for answer in answers if answer.cell not in cells]


def numbered(answers: Sequence[Answer], order: Sequence[str]) -> list[Answer]:
    """Makes each word a named point of a scale. `order` starts with the lowest."""
    points = {_key(word): f"{number} - {word}" for number, word in enumerate(order, start=1)}
    if len(points) < len(order):
        raise InvalidInput(_("The order has an answer twice. List each answer once."), field="order")
    keys = {cell: _key(cell) for cell in {answer.cell for answer in answers}}
    if lacking := sorted({*keys.values()} - points.keys()):
        cause = _("The order lacks these answers: %(names)s. Add them in their places.")
        raise InvalidInput(cause % {"names": listed(lacking)}, field="order")
    return [answer._replace(cell=points[keys[answer.cell]]) for answer in answers]
