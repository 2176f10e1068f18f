"""The adjudication queue: the rows that a manager goes through, and the answers offered for each."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

import numpy as np

from evaluation.adjudication.choices import barred_labels
from evaluation.adjudication.consensus import Gold, Settlement, Standing
from evaluation.adjudication.digests import Digests
from evaluation.adjudication.history import changes_by_place, current_reason, in_words
from evaluation.adjudication.rivals import Rival, candidates_by_unit, rivals_of
from evaluation.analysis.cases import Case, cases_of, categories_at, side_for
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.disputes import disputed_rows, narrowed
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.analysis.scope import Scope
from evaluation.models import Ruling, RulingChange
from evaluation.stats.arrays import Integers, looked_up
from labeling.models import Unit
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidate, Cell, Dimension

Order = Literal["disputed", "reading"]
Which = Literal["disputed", "open", "ruled", "waiting"]
DIGITS = "123456789"
MOST_POINTS_AS_BUTTONS = 11
NONE = (EMPTY_SET,)


class Entry(NamedTuple):
    row: int
    # The standing that the row has from its votes alone.
    standing: Standing
    is_ruled: bool
    needs_another_look: bool
    # Whether the row is open because another candidate has the same bucket.
    is_tied: bool = False


def queue_entries(
    settlement: Settlement,
    dimension: str,
    which: Which,
    order: Order,
    item: int | None,
    answers: tuple[str, ...],
) -> list[Entry]:
    """Returns the adjudication queue.

    It holds the rows on which people disagree, and also open or ruled rows without a disagreement, such as a
    span that everyone flagged.
    """
    gold, changed = settlement.by_dimension[dimension], settlement.rows_for_another_look(dimension)
    matrix = settlement.scope.people.agreements[dimension].matrix
    is_open, is_ruled = gold.standings == Standing.OPEN, np.isin(gold.rows, list(gold.rulings))
    disputed = disputed_rows(matrix)
    wanted = {
        "disputed": np.union1d(disputed, gold.rows[is_open | is_ruled]),
        "open": np.union1d(gold.rows[is_open], np.array(changed, dtype=np.int64)),
        "ruled": gold.rows[is_ruled],
        "waiting": np.intersect1d(gold.rows[gold.standings == Standing.WAITING], matrix.ratings.rows.ids),
    }[which]
    rows = np.concatenate([disputed[np.isin(disputed, wanted)], np.setdiff1d(wanted, disputed)])
    rows = narrowed(rows, matrix, answers)
    if item is not None:
        rows = rows[np.isin(rows, gold.rows[gold.items == item])]
    if order == "reading":
        rows = _in_reading_order(rows, settlement.scope)
    return _entries(gold, rows, changed)


def _entries(gold: Gold, rows: Integers, changed: Sequence[int]) -> list[Entry]:
    standings = looked_up(rows, gold.rows, gold.by_votes, default=Standing.WAITING).tolist()
    marked = set(changed)
    return [
        Entry(row, Standing(standing), row in gold.rulings, row in marked, row in gold.tied)
        for row, standing in zip(rows.tolist(), standings, strict=True)
    ]


def _in_reading_order(rows: Integers, scope: Scope) -> Integers:
    fields = ["item__position", *["message__index", "start"] * scope.task.has_spans]
    keys, *ranks = map(integers, columns_of(Unit.objects.filter(item__in=scope.items), "pk", *fields))
    places = looked_up(rows // ROWS_PER_UNIT, keys[np.lexsort(ranks[::-1])], np.arange(len(keys)), default=0)
    return rows[np.lexsort((rows, places))]


class Option(NamedTuple):
    name: str
    description: str
    color: str
    # An answer, as JSON, that contains only this cell.
    value: str
    key: str
    people: int
    is_ruled: bool
    # The groups above a label, under which a long list shows it.
    group: str = ""


class QueuedCase(NamedTuple):
    """A case as the adjudication page shows it, with the answers on offer and its current ruling."""

    case: Case
    candidate: str
    options: list[Option]
    # The answers without a button, if there are too many to give each one a button.
    further: list[Option]
    ruling: Ruling | None
    seen: str
    reason: str = ""
    # Each entry of the ruling's history with its answer in words, the newest first.
    history: Sequence[tuple[RulingChange, str]] = ()
    # In a ranking: the item's other candidates, and as JSON the queue's entries for all its candidates.
    rivals: Sequence[Rival] = ()
    entries: str = "[]"


def queued_cases(scope: Scope, dimension: Dimension, rows: Sequence[int]) -> list[QueuedCase]:
    """Returns what the adjudication page shows for each of these rows."""
    units = [row // ROWS_PER_UNIT for row in rows]
    # The digests are read first, so that a vote that arrives between the two queries counts as unseen.
    digests, cases = Digests(scope.task, units), cases_of(scope, dimension, rows)
    rulings = {one.place: one for one in Ruling.objects.filter(unit__in=units)}
    changes, found = changes_by_place(units), []
    for case in cases:
        candidates = [
            Candidate(one.external_id, one.group or None) for one in case.unit.item.candidates.all()
        ]
        candidate = candidates[case.row % ROWS_PER_UNIT].id if dimension.per_candidate else ""
        place = case.unit.pk, dimension.id, candidate
        ruling, newest_first = rulings.get(place), changes[place][::-1]
        options = _Options(scope.task, dimension, case, candidates, ruling).split(candidate)
        reason = current_reason(ruling, next(iter(newest_first), None))
        history = [(change, in_words(change, scope.scenario.task, candidates)) for change in newest_first]
        found.append(QueuedCase(case, candidate, *options, ruling, digests.of(place), reason, history))
    return _with_rivals(scope, dimension, found) if dimension.per_candidate else found


def _with_rivals(scope: Scope, dimension: Dimension, found: list[QueuedCase]) -> list[QueuedCase]:
    units = sorted({one.case.unit.pk for one in found})
    settlement = Settlement(scope, only_units=units)
    gold, changed = settlement.by_dimension[dimension.id], settlement.rows_for_another_look(dimension.id)
    candidates = candidates_by_unit(scope, gold, units)
    entries = {unit: json.dumps(_entries(gold, gold.rows[gold.places_of(unit)], changed)) for unit in units}
    return [
        one._replace(
            rivals=rivals_of(
                one.case.row, one.candidate, candidates[one.case.unit.pk], scope.task, dimension
            ),
            entries=entries[one.case.unit.pk],
        )
        for one in found
    ]


class _Options:
    def __init__(
        self,
        task: TaskType,
        dimension: Dimension,
        case: Case,
        candidates: list[Candidate],
        ruling: Ruling | None,
    ) -> None:
        self.task, self.dimension, self.candidates = task, dimension, candidates
        self.categories = categories_at(dimension, case.unit.item)
        self.people = {side.ids: side.people for side in case.sides if side.ids}
        cells = task.cells(ruling.value, candidates) if ruling else []
        self.ruled = tuple(dimension.category_of(cell, candidates) for cell in cells)
        voted = {id_ for ids in self.people for id_ in ids}
        self.barred = barred_labels(task.codebook, case.unit, voted, self.ruled) if task.codebook else {}

    def split(self, candidate: str) -> tuple[list[Option], list[Option]]:
        """Returns the options that get a button, and the remaining ones.

        In a short list, every answer gets a button. In a long list, only the answers that were given do.
        """
        singles = [(id_,) for id_ in self.categories if id_ not in self.barred]
        most = MOST_POINTS_AS_BUTTONS if self.dimension.is_scale else len(DIGITS)
        if self.dimension.level != "set" and len(singles) <= most:
            offered, further = singles, []
        else:
            given = dict.fromkeys([*self.people, self.ruled])
            offered = [ids for ids in given if ids and not (self._is_flag(ids) or self.barred.keys() & ids)]
            further = [ids for ids in singles if ids not in offered or self.dimension.level == "set"]
        if self._allows_none() and NONE not in offered:
            offered.append(NONE)
        keyed = zip(offered, self._keys(offered), strict=True)
        return (
            [self._option(ids, candidate, key) for ids, key in keyed if not self._is_flag(ids)],
            self._by_group(
                {ids[0]: self._option(ids, candidate, "") for ids in further if not self._is_flag(ids)}
            ),
        )

    def _by_group(self, options: dict[Any, Option]) -> list[Option]:
        codebook, by_group = self.task.codebook, defaultdict(list)
        for id_, option in options.items():
            path = codebook.path_to(codebook.labels[id_]) if codebook and id_ in codebook.labels else ""
            by_group[path].append(option._replace(group=path))
        return [*chain(*by_group.values())]

    def _keys(self, offered: list[tuple[Any, ...]]) -> list[str]:
        """Returns a keyboard shortcut for each option.

        As on the labeling page, 0 is "None of these", and on a scale a digit means that score. The other
        scores get letters.
        """
        spare = iter(ascii_lowercase if self.dimension.is_scale else DIGITS)
        fixed: dict[tuple[Any, ...], str] = {NONE: "0"} if self.dimension.level == "set" else {}
        fixed |= {(digit,): str(digit) for digit in range(10) if self.dimension.is_scale}
        return [fixed.get(ids) or next(spare, "") for ids in offered]

    def _allows_none(self) -> bool:
        return self.dimension.level == "set" and self.task.is_complete(
            self.task.answer_from([Cell(self.dimension.id, None, EMPTY_SET)]), self.candidates
        )

    def _is_flag(self, ids: tuple[Any, ...]) -> bool:
        return any(self.categories[id_].is_flag for id_ in ids if id_ in self.categories)

    def _option(self, ids: tuple[Any, ...], candidate: str, key: str) -> Option:
        named = dict(zip(self.categories, (one.id for one in self.candidates), strict=False))
        values = [named.get(id_, id_) if self.dimension.picks_candidate else id_ for id_ in ids]
        answer = self.task.answer_from(
            [Cell(self.dimension.id, candidate or None, value) for value in values]
        )
        side = side_for(ids, self.categories)
        color = "" if self.dimension.is_scale else side.color
        description = (
            self.categories[ids[0]].description if len(ids) == 1 and ids[0] in self.categories else ""
        )
        people = self.people.get(ids, 0)
        return Option(side.answer, description, color, json.dumps(answer), key, people, ids == self.ruled)


# The released names.
docket, Hearing, hearings = queue_entries, QueuedCase, queued_cases
