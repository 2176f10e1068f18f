"""Finds the known answers of units."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from labeling import hooks
from labeling.known_answers.comparing import KnownAnswer, Place, answer_of, values_by_place
from labeling.known_answers.reading import TruthReader, as_offered, why_not_possible
from labeling.models import Item, Unit
from labeling.voting.candidates import candidates_by_item
from scenarios.db.chunks import batched
from scenarios.db.statements import prepared
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Candidates

# Fewer than SQLite allows in one query.
IDS_PER_QUERY = 30_000
# Up to this many units are read one by one, which is faster than building a query for them.
FEW_UNITS = 8


def known_answers(task: TaskType, units: QuerySet[Unit] | Iterable[Unit | int]) -> dict[int, KnownAnswer]:
    """Returns the known answers by unit id. It leaves out those that no rater could give."""
    if isinstance(units, QuerySet) and not units.query.is_sliced:
        return dict(_known(task, units))
    ids = (one if isinstance(one, int) else one.pk for one in units)
    known: dict[int, KnownAnswer] = {}
    for chunk in batched(ids, IDS_PER_QUERY):
        is_few = len(chunk) <= FEW_UNITS
        known.update(_of_few(task, set(chunk)) if is_few else _known(task, Unit.objects.filter(pk__in=chunk)))
    return known


def units_without_known_answer(units: QuerySet[Unit], task: TaskType | None = None) -> QuerySet[Unit]:
    """Returns those of one scenario's units that `known_answers` leaves out. Staged units need `task`."""
    stated = units.filter(is_stated())
    if task is None and (first := stated.select_related("item__scenario").first()) and first.item.scenario:
        task = first.item.scenario.task
    known = known_answers(task, stated) if task else {}
    unusable = (pk for pk in stated.values_list("pk", flat=True) if pk not in known)
    return units.filter(~Q(pk__in=stated.values("pk")) | Q(pk__in=list(islice(unusable, IDS_PER_QUERY))))


def items_without_any_known_answer(task: TaskType, items: QuerySet[Item]) -> QuerySet[Item]:
    units = Unit.objects.filter(item__in=items)
    known = units.exclude(pk__in=units_without_known_answer(units, task).values("pk"))
    return items.exclude(pk__in=known.values("item"))


def has_ground_truth() -> Q:
    """Selects units. A span has only its own, which an import may have taken from the item."""
    return Q(ground_truth__isnull=False) | Q(message=None, item__ground_truth__isnull=False)


def is_stated() -> Q:
    """Selects the units that have a ground truth or a ruling."""
    stated = has_ground_truth()
    for rulings in hooks.rulings:
        stated |= Q(pk__in=rulings().values("unit"))
    return stated


def _known(task: TaskType, units: QuerySet[Unit]) -> Iterator[tuple[int, KnownAnswer]]:
    units = units.order_by()
    candidates = candidates_by_item(task, item__in=units.values("item"))
    ruled = [
        row for rulings in hooks.rulings for row in _rulings(rulings).filter(unit__in=units.values("pk"))
    ]
    return _read(task, _truths(units, has_spans=task.has_spans).iterator(), ruled, candidates)


def _of_few(task: TaskType, ids: set[int]) -> Iterator[tuple[int, KnownAnswer]]:
    rows = [row for pk in ids for row in _truth_query(task.has_spans)(pk)]
    ruled = [row for rulings in hooks.rulings for pk in ids for row in _rulings_query(rulings)(pk)]
    return _read(task, rows, ruled, candidates_by_item(task, item__in=[row[1] for row in rows]))


def _truths(units: QuerySet[Unit], *, has_spans: bool) -> QuerySet[Unit, Any]:
    holder = "" if has_spans else "item__"
    return units.values_list("pk", "item", "message__role", f"{holder}ground_truth", f"{holder}explanation")


def _rulings(rulings: Callable[[], QuerySet[Any]]) -> QuerySet[Any, Any]:
    return rulings().order_by("pk").values_list("unit", "value", "note")


@cache
def _truth_query(has_spans: bool) -> Callable[[int], list[Any]]:
    return prepared(lambda pk: _truths(Unit.objects.filter(pk=pk), has_spans=has_spans))


@cache
def _rulings_query(rulings: Callable[[], QuerySet[Any]]) -> Callable[[int], list[Any]]:
    return prepared(lambda pk: _rulings(rulings).filter(unit=pk))


def _read(
    task: TaskType, rows: Iterable[Any], rulings: Iterable[Any], candidates: Mapping[int, Candidates]
) -> Iterator[tuple[int, KnownAnswer]]:
    reader, ruled = TruthReader(task), defaultdict(list)
    for unit, value, note in rulings:
        ruled[unit].append((value, note))
    for unit, item, speaker, truth, explanation in rows:
        of_item = candidates.get(item, ())
        value = reader.answer_or_none(truth, of_item)
        if unit in ruled:
            value, explanation = _overruled(task, value, explanation, ruled[unit], of_item)
        if value is not None and not why_not_possible(task, value := as_offered(task, value), speaker):
            yield unit, KnownAnswer(value, explanation, of_item)


def _overruled(
    task: TaskType, truth: Any, explanation: str, rulings: list[tuple[Any, str]], candidates: Candidates
) -> tuple[Any, str]:
    """Each ruling replaces its cell of the ground truth. An explanation of an overruled answer is dropped."""
    notes = list(dict.fromkeys(note for _value, note in rulings if note))
    if task.codebook:
        value = rulings[0][0]
        agrees = values_by_place(task, truth, ()) == values_by_place(task, value, ())
        return value, notes[0] if notes else explanation * (agrees or truth is None)
    given = values_by_place(task, truth, candidates)
    ruled: dict[Place, set[Any]] = {}
    for value, _note in rulings:
        ruled |= values_by_place(task, value, candidates)
    if any(given[place] != values for place, values in ruled.items() if place in given):
        explanation = ""
    strict = {one.id for one in task.dimensions() if one.forbids_ties}
    taken = {(place[0], *values) for place, values in ruled.items() if place[0] in strict}
    kept = {key: one for key, one in given.items() if key not in ruled and (key[0], *one) not in taken}
    if explanation and (kept or not notes):
        notes.append(explanation)
    return answer_of(task, kept | ruled), "\n\n".join(notes)
