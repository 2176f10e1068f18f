"""Compares a vote with a known answer, cell by cell, and puts an answer into words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from labeling.voting.candidates import Shuffle
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidates, Cell, Dimension
from scenarios.tasktypes.scales import tidy

# A dimension's id and, in a ranking, a candidate's.
Place = tuple[str, str | None]


class KnownAnswer(NamedTuple):
    # Like a stored vote's value, so it has the imported ids of candidates. It may leave out cells.
    value: Any
    explanation: str = ""
    candidates: Candidates = ()


def is_right(task: TaskType, value: Any, known: KnownAnswer, tolerance: float | None = None) -> bool:
    """Returns whether a stored vote's value equals the known answer in every cell that is known.

    `tolerance` is a distance on a scale. None stands for one step of each scale.
    """
    return value is not None and not wrong_places(task, value, known, tolerance)


def wrong_places(
    task: TaskType, value: Any, known: KnownAnswer, tolerance: float | None = None
) -> list[Place]:
    given, expected = (values_by_place(task, one, known.candidates) for one in (value, known.value))
    scales = {one.id: one for one in task.dimensions() if one.is_scale} if task.codebook is None else {}
    return [
        place
        for place, values in expected.items()
        if not _equal(given.get(place), values, scales.get(place[0]), tolerance)
    ]


def _equal(given: set[Any] | None, known: set[Any], scale: Dimension | None, tolerance: float | None) -> bool:
    if scale is None or not given:
        return given == known
    if tolerance is None:
        tolerance = scale.categories[1].id - scale.categories[0].id
    return tidy(abs(min(given) - min(known))) <= tidy(tolerance)


def values_by_place(task: TaskType, answer: Any, candidates: Candidates) -> dict[Place, set[Any]]:
    """A merged label counts as its target. A retired label does not count, because nobody can choose it."""
    cells = [] if answer is None else task.counting().cells(answer, candidates)
    labels = task.codebook.labels if task.codebook else {}
    values: dict[Place, set[Any]] = defaultdict(set)
    for cell in cells:
        is_retired = cell.value in labels and labels[cell.value].retired
        values[cell.dimension, cell.candidate] |= set() if is_retired else {cell.value} - {EMPTY_SET}
    return dict(values)


def answer_of(task: TaskType, values: Mapping[Place, set[Any]]) -> Any:
    return task.answer_from([Cell(*place, one) for place in values for one in sorted(values[place])])


def in_words(task: TaskType, value: Any, candidates: Candidates = (), shuffle: Shuffle | None = None) -> str:
    """Describes a stored answer. For a rater, pass their `shuffle`: they know candidates only by letter."""
    if value is None:
        return ""
    if value == []:
        return _("None of these")
    if shuffle and shuffle.shown:
        letters = {one.id: chr(65 + n) if n < 26 else str(n + 1) for n, one in enumerate(shuffle.shown)}
        value = task.with_candidates_renamed(value, letters)
        candidates = [one._replace(id=letters[one.id]) for one in shuffle.shown]
    return task.counting().describe(value, candidates)
