"""Reads the answers to one question as categories, as several labels, or as points of a scale."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import gcd
from typing import Any
from unicodedata import normalize

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from labeling.importing.readers.rater_columns import is_missing
from labeling.importing.readers.studies.export import Kind
from labeling.importing.readers.studies.rows import Answer, Cell
from labeling.importing.vote_cells import NAMED_POINTS, labels_in, spelling_of
from labeling.importing.vote_rows import fault_in
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.tasktypes.scales import DECIMALS, MOST_ORDINAL_POINTS, tidy

NUMBER = re.compile(r"[+−-]?([0-9]{1,9}([.,][0-9]*)?|[.,][0-9]+)")
THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
# Fewer whole numbers than this are more often codes, and more than this are hardly ever codes.
FEWEST_POINTS, MOST_CODES = 4, 30


class Question:
    def __init__(self, name: str, answers: Sequence[Answer], stated: Kind | None, *, is_typed: bool) -> None:
        """`stated` is the kind that the format gives. `is_typed` says that people have typed the cells."""
        self.name, self.stated, self.is_typed = name, stated, is_typed
        cells = Counter(answer.cell for answer in answers)
        missing = {cell for cell in cells if is_typed and isinstance(cell, str) and is_missing(cell)}
        # Among words, "none" is a label.
        if not all(_point_in(cell) for cell in cells.keys() - missing):
            missing = {cell for cell in missing if str(cell).casefold() != "none"}
        self.cells = Counter({cell: count for cell, count in cells.items() if cell not in missing})
        self.answers = [answer for answer in answers if answer.cell not in missing]
        self.missing = len(answers) - len(self.answers)

    @cached_property
    def _points(self) -> dict[Cell, tuple[Decimal, str] | None]:
        return {cell: _point_in(cell) for cell in self.cells}

    @property
    def has_numbers(self) -> bool:
        """Most of the answers suffice, so that a typo is reported, and does not turn a scale into labels."""
        return 2 * self._count_of_numbers() > len(self.answers)

    @property
    def has_words(self) -> bool:
        return 2 * self._count_of_numbers() < len(self.answers)

    def _count_of_numbers(self) -> int:
        return sum(self.cells[cell] for cell, point in self._points.items() if point)

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return {point[0] for point in self._points.values() if point}

    @property
    def could_be_either(self) -> bool:
        return self.has_numbers and self.stated != Kind.SCALE

    def likely_kind(self, *, is_one_of_several: bool) -> Kind:
        is_scale = self.has_numbers and self._is_likely_a_scale(is_one_of_several)
        if not (is_scale and all(self._points.values())) and self._has_several_labels():
            return Kind.SEVERAL
        return Kind.SCALE if is_scale else Kind.CATEGORIES

    def _is_likely_a_scale(self, is_one_of_several: bool) -> bool:
        numbers = self._numbers
        if self.stated == Kind.SCALE or is_one_of_several:
            return True
        if any(number % 1 for number in numbers):
            # "1,3" is more often two codes, and "1.2" a code with a subcode, than a step of a scale.
            return len(numbers) > MOST_CODES or all(number % Decimal("0.25") == 0 for number in numbers)
        is_short = max(numbers) - min(numbers) < MOST_ORDINAL_POINTS
        return len(numbers) >= FEWEST_POINTS if is_short else len(numbers) > MOST_CODES

    def _has_several_labels(self) -> bool:
        if any(len(cell) > 1 for cell in self.cells if isinstance(cell, tuple)):
            return True
        split = {cell: labels_in(cell) for cell in self.cells if self.is_typed and isinstance(cell, str)}
        uses = Counter(
            label
            for labels in {frozenset(map(spelling_of, one)) for one in split.values()}
            for label in labels
        )
        # A comma or a slash may be part of a name, unless all the parts also occur in other answers.
        return any(
            len(labels) > 1
            and (re.search(r"[;|]|^\[", cell) or all(uses[spelling_of(one)] > 1 for one in labels))
            for cell, labels in split.items()
        )

    def labels(self, kind: Kind) -> tuple[dict[Cell, tuple[str, ...]], set[str]]:
        """Returns the labels of each cell, and the spellings that were replaced by a more frequent one."""
        names: dict[str, str] = {}
        by_cell, replaced = {}, set()
        for cell, _count in self.cells.most_common():
            typed = [" ".join(one.split()) for one in self._parts(cell, kind)]
            labels = [names.setdefault(self._key(one), self._tidied(one)) for one in typed]
            replaced |= {one for one, label in zip(typed, labels, strict=True) if self._tidied(one) != label}
            by_cell[cell] = tuple(sorted(set(labels)))
            if not labels or max(map(len, labels)) > limits.NAME_CHARACTERS:
                cause = _(
                    "“%(text)s” cannot be a label, which has 1 to %(limit)d characters. Check the columns."
                )
                raise self._refusal(cell, cause, limit=limits.NAME_CHARACTERS)
            if kind == Kind.CATEGORIES and len(by_cell[cell]) > 1:
                raise self._refusal(
                    cell,
                    _(
                        "The answer “%(text)s” has several labels. Choose “Several labels” (--answers "
                        "several)."
                    ),
                )
            if len(names) > limits.LABELS:
                cause = _(
                    "The answers have more than %(limit)d different labels. "
                    "Check that the columns of answers contain no free text."
                )
                raise InvalidInput(cause % {"limit": limits.LABELS}, field="file")
        return by_cell, replaced

    def _parts(self, cell: Cell, kind: Kind) -> Sequence[str]:
        if isinstance(cell, tuple):
            return cell
        if not (self.is_typed and (kind == Kind.SEVERAL or cell.startswith(("['", '["')))):
            return [cell]
        # Where semicolons or bars separate the labels, a comma or a slash is part of a name.
        if self._has_clear_separator and not cell.startswith("["):
            return [label for part in _clear_parts(cell) for label in self._known_labels_in(part)]
        return labels_in(cell)

    def _known_labels_in(self, part: str) -> Sequence[str]:
        """Splits "sleep, work" after all, if other answers have both as labels."""
        labels = labels_in(part)
        return labels if labels and {*map(spelling_of, labels)} <= self._clear_labels else [part]

    @cached_property
    def _clear_labels(self) -> set[str]:
        return {
            spelling_of(one) for cell in self.cells if isinstance(cell, str) for one in _clear_parts(cell)
        }

    @cached_property
    def _has_clear_separator(self) -> bool:
        return any(re.search("[;|]", cell) for cell in self.cells if isinstance(cell, str))

    def _tidied(self, label: str) -> str:
        # pandas writes a column of whole numbers that has gaps as 1.0, 2.0.
        return re.sub(r"^(-?[0-9]+)[.,]0$", r"\1", label) if self.is_typed else label

    def _key(self, label: str) -> str:
        return spelling_of(normalize("NFKC", self._tidied(label))).rstrip(".") if self.is_typed else label

    def points(self) -> dict[Cell, tuple[str, ...]]:
        for cell, point in self._points.items():
            if point is None:
                cause = _(
                    "“%(text)s” is not a number, so the answers cannot be a scale. Correct it, or "
                    "choose categories."
                )
                raise self._refusal(cell, cause)
            if isinstance(cell, str) and THOUSANDS.fullmatch(cell):
                cause = _(
                    "The separator in “%(text)s” could mark decimals or thousands. Write the value "
                    "without a separator."
                )
                raise self._refusal(cell, cause)
        return {cell: (str(tidy(float(point[0]))),) for cell, point in self._points.items() if point}

    def _refusal(self, cell: Cell, cause: str, **more: Any) -> Exception:
        row = next(answer.row for answer in self.answers if answer.cell == cell)
        text = cell if isinstance(cell, str) else "; ".join(cell)
        return InvalidInput.of([fault_in([row], cause % {"text": text[:80], **more})])

    def named_points(self) -> Iterable[tuple[Decimal, str]]:
        return filter(None, self._points.values())


def scale_of(questions: Sequence[Question]) -> dict[str, Any]:
    """Returns the shortest scale with even steps that has all the answers."""
    points = [point for question in questions for point in question.named_points()]
    unit = 10**DECIMALS
    numbers = {round(number * unit) for number, _name in points}
    low, high = min(numbers), max(max(numbers), min(numbers) + unit * (len(numbers) == 1))
    step = gcd(unit, *(number - low for number in numbers))
    if (high - low) // step >= limits.SCALE_POINTS:
        step = gcd(*(number - low for number in numbers))
    scale = {"min": tidy(low / unit), "max": tidy(high / unit), "step": tidy(step / unit)}
    if (high - low) // step >= limits.SCALE_POINTS:
        cause = _(
            "A scale from %(min)s to %(max)s in steps of %(step)s has more than %(limit)d points. "
            "Round the answers, or check the columns."
        )
        raise InvalidInput(cause % (scale | {"limit": limits.SCALE_POINTS}), field="file")
    names = {str(tidy(float(number))): name for number, name in points if name}
    is_consistent = len(names) == len({point for point in points if point[1]})
    return scale | {"labels": names if is_consistent else {}}


def _clear_parts(cell: str) -> list[str]:
    return [part for part in re.split(r"[;|\n]", cell) if part.strip()]


def _point_in(cell: Cell) -> tuple[Decimal, str] | None:
    """Returns the number and the name in "4", "4 - Good" or "Good (4)"."""
    text = cell if isinstance(cell, str) else cell[0] if len(cell) == 1 else ""
    name = ""
    if not NUMBER.fullmatch(text):
        both = next(
            filter(None, (one.fullmatch(text[: limits.NAME_CHARACTERS]) for one in NAMED_POINTS)), None
        )
        if not (both and both["mark"] and NUMBER.fullmatch(both["number"])):
            return None
        text, name = both["number"], both["name"].strip()
    return Decimal(text.replace(",", ".").replace("−", "-")), name
