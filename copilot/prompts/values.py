"""Converts a model's answer to the value of a vote. Any spelling with only one meaning counts."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from django.utils import translation
from django.utils.functional import cached_property

from copilot.prompts.labels import withheld
from copilot.prompts.material import Material
from copilot.provider.reply_text import JsonObject, folded
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Cell, Dimension

T = TypeVar("T")
NUMBER = re.compile(r"[-+]?(\d{1,12}(\.\d{1,20}|,\d{1,2})?|\.\d{1,20})")


class AmbiguousAnswer(ValueError):
    pass


class Names:
    """Finds the id that a text means. An exact id comes first, because the prompt asks for ids."""

    def __init__(self, ids: Iterable[Any], other_names: Callable[[], Iterable[tuple[Any, str]]]) -> None:
        self._ids, self._other_names = {id_: id_ for id_ in ids}, other_names

    def find(self, given: Any) -> Any:
        if given in self._ids:
            return self._ids[given]
        return the_only(self._by_name.get(folded(str(given))) or [None])

    @cached_property
    def _by_name(self) -> dict[str, set[Any]]:
        by_name = defaultdict(set)
        for id_, name in [*((id_, str(id_)) for id_ in self._ids), *self._other_names()]:
            if name:
                by_name[folded(name)].add(id_)
        return by_name


class ValueReader:
    """Reads the answers for one unit. It raises `ValueError` or `InvalidInput` for one that is not valid."""

    def __init__(self, task: TaskType, material: Material) -> None:
        self._task, self._material = task, material
        self._withheld = withheld(task, material.speaker)
        # The prompt has the English names.
        with translation.override("en"):
            dimensions = self._dimensions = {one.id: one for one in task.dimensions()}
            names = [(one.id, str(one.name)) for one in dimensions.values()]
        self._dimension_names = Names(dimensions, lambda: names)
        self._letters = Names(material.candidates, self._candidate_names)
        self._values = {one.id: self._names_in(one) for one in dimensions.values()}

    def value_of(self, answers: Iterable[Any]) -> Any:
        """Returns the value that all the answers mean."""
        cells = the_only(map(self._cells_of, answers), key=frozenset)
        candidates = list(self._material.candidates.values())
        value = self._task.check_answer(self._task.answer_from(cells), candidates)
        if value is None or not self._task.is_complete(value, candidates):
            raise ValueError
        return value

    def _cells_of(self, given: Any) -> list[Cell]:
        first, *others = self._dimensions.values()
        parts = _by_key(given, self._dimension_names) if others or self._is_wrapped(given, first) else None
        return [
            cell
            for one in self._dimensions.values()
            for cell in the_only(
                (self._cells_in(one, part) for part in ([given] if parts is None else parts[one.id])),
                key=frozenset,
            )
        ]

    def _is_wrapped(self, given: Any, dimension: Dimension) -> bool:
        """With a single dimension, the answer may be given directly or under the dimension's id."""
        if not isinstance(given, JsonObject):
            return False
        if dimension.per_candidate:
            return all(isinstance(part, JsonObject) for _key, part in given.pairs)
        return all(self._dimension_names.find(key) for key, _part in given.pairs)

    def _cells_in(self, dimension: Dimension, given: Any) -> list[Cell]:
        if not dimension.per_candidate:
            values = given if dimension.level == "set" and isinstance(given, list) else [given]
            return [*dict.fromkeys(Cell(dimension.id, None, self._value(dimension, one)) for one in values)]
        by_letter = _by_key(given, self._letters)
        return [
            Cell(
                dimension.id,
                self._material.candidates[letter].id,
                the_only(self._value(dimension, one) for one in by_letter[letter]),
            )
            for letter in letters_in(dimension, len(self._dimensions), self._material)
        ]

    def _value(self, dimension: Dimension, given: Any) -> Any:
        if not isinstance(given, str | int | float):
            raise ValueError
        names = self._values[dimension.id]
        if isinstance(given, bool) or not (dimension.is_scale or isinstance(given, str)):
            given = json.dumps(given)
        if isinstance(given, str) and NUMBER.fullmatch(digits := given.strip().replace("−", "-")):
            number = float(digits.replace(",", "."))
            if dimension.is_scale:
                given = number
            elif names.find(given) is None and number.is_integer() and "." in digits:
                given = str(int(number))
        value = names.find(given)
        if value is None or (dimension.id, value) in self._flags or value in self._withheld:
            raise ValueError
        picked = self._material.candidates.get(value) if dimension.picks_candidate else None
        return picked.id if picked else value

    @cached_property
    def _flags(self) -> set[tuple[str, Any]]:
        return {(one.id, c.id) for one in self._dimensions.values() for c in one.categories if c.is_flag}

    def _names_in(self, dimension: Dimension) -> Names:
        if dimension.picks_candidate:
            return Names(values_of(dimension, self._material), self._candidate_names)
        # Flags and withheld labels are included, so that none is taken for a label with a similar name.
        return Names((one.id for one in dimension.categories), lambda: _category_names(dimension))

    def _candidate_names(self) -> Iterator[tuple[str, str]]:
        return ((letter, f"candidate {letter}") for letter in self._material.candidates)


def values_of(dimension: Dimension, material: Material) -> list[Any]:
    """Returns the values that a model may give."""
    values = [one.id for one in dimension.categories if not one.is_flag]
    letters = [*material.candidates] if dimension.picks_candidate else []
    return [*letters, *values[len(letters) :]]


def letters_in(dimension: Dimension, dimension_count: int, material: Material) -> list[str]:
    is_only = dimension_count == 1
    return [letter for letter, one in material.candidates.items() if is_only or one.group == dimension.id]


def the_only(meanings: Iterable[T], key: Callable[[T], Any] = lambda meaning: meaning) -> T:
    distinct = {key(meaning): meaning for meaning in meanings}
    if len(distinct) != 1:
        raise AmbiguousAnswer if distinct else ValueError
    return distinct.popitem()[1]


def _category_names(dimension: Dimension) -> Iterator[tuple[Any, str]]:
    for one in dimension.categories:
        # The name of a point on a scale starts with its number.
        name = one.name.partition(" ")[2] if dimension.is_scale else one.name
        yield from ((one.id, spelling) for spelling in (name, one.name, f"{one.id} ({name})"))


def _by_key(given: Any, names: Names) -> dict[Any, list[Any]]:
    if not isinstance(given, JsonObject):
        raise ValueError
    by_key = defaultdict(list)
    for key, value in given.pairs:
        by_key[names.find(key)].append(value)
    return by_key
