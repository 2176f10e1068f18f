"""The input of every export table: the selected raters with their names, and their votes by unit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from evaluation.pseudonyms import names_in
from evaluation.selection import Selection
from labeling.models import Item, Message, Phase, Unit, Vote
from scenarios.models import Scenario

UNITS_PER_QUERY = 900
VOTES_PER_QUERY = 10_000
# Reading any other field of an item in a batch costs a query.
ITEM_FIELDS = ("external_id", "position", "phase", "cluster", "label", "source", "ground_truth")


class Voter(NamedTuple):
    name: str
    kind: str


class Turn(NamedTuple):
    """A message, with only the fields that an export needs."""

    number: int
    external_id: Any
    content: str
    role: str = ""


_UNREAD = Turn(0, None, "")


class Span(NamedTuple):
    id: str
    start: int
    end: int
    # The span's index within its message.
    position: int
    message: Turn
    ground_truth: Any = None

    @property
    def text(self) -> str:
        return self.message.content[self.start : self.end]


class Place(NamedTuple):
    """A unit with its item and span. It is much cheaper to create than a model instance."""

    unit_id: int
    item: Item
    span: Span | None


class Source:
    def __init__(self, scenario: Scenario, selection: Selection, *, pseudonyms: bool) -> None:
        self.scenario, self.selection, self.pseudonyms = scenario, selection, pseudonyms
        self.task = selection.task_in(scenario)
        self.phase, self.study = selection.phase_in(scenario), selection.study_in(scenario)
        self.items = self.study.items(scenario.items.all())
        kinds = dict(selection.raters_in(scenario).values_list("pk", "kind"))
        self.names = names_in(scenario, pseudonyms=pseudonyms)
        # The selected raters, sorted by the names under which they are exported.
        self.raters = {pk: Voter(name, kinds[pk]) for pk, name in self.names.items() if pk in kinds}
        self.places = {pk: place for place, pk in enumerate(self.raters)}
        self.votes = selection.votes_of(list(self.raters), self.study)
        # A table calls this with the share of its rows that it has just produced.
        self.advance: Callable[[float], None] = lambda share: None

    def of_phase(self, phase: Phase) -> "Source":
        """Returns the part of this source that is in the phase, with the same raters under the same names."""
        part = copy(self)
        part.phase, part.selection = phase, self.selection.model_copy(update={"phase": phase.pk})
        part.study, part.items = part.selection.study_in(self.scenario), self.items.filter(phase=phase)
        part.votes = part.selection.votes_of(list(self.raters), part.study)
        weight = part.items.count() / max(1, self.items.count())
        part.advance = lambda share: self.advance(share * weight)
        return part

    def batches(self) -> Iterator[list[Item]]:
        """Yields batches of items in import order.

        The queries are short, so that a slow download does not keep a cursor open.
        """
        batch: list[int] = []
        units = 0
        sizes = np.fromiter(self.items.values_list("pk", "unit_count").iterator(), np.dtype((np.int64, 2)))
        most = UNITS_PER_QUERY
        if len(self.raters) * most > VOTES_PER_QUERY:
            most = min(most, VOTES_PER_QUERY * int(sizes[:, 1].sum()) // max(1, self.votes.count()))
        for done, (pk, unit_count) in enumerate(map(np.ndarray.tolist, sizes), start=1):
            batch.append(pk)
            units += unit_count
            if units >= most or done == len(sizes):
                yield list(Item.objects.filter(pk__in=batch).only(*ITEM_FIELDS))
                self.advance(len(batch) / len(sizes))
                batch, units = [], 0

    def anyones_votes_on(self, items: Sequence[Item]) -> QuerySet[Vote]:
        """The caller filters the raters, because SQLite would look up every rater on every unit."""
        return self.selection.votes_of(None).filter(
            unit__in=Unit.objects.filter(item__in=[item.pk for item in items])
        )

    def votes_on(self, items: Sequence[Item], *fields: Any) -> dict[int, list[tuple[Any, ...]]]:
        """Maps each unit to its votes as `(unit, rater, *fields)`, in the order of the raters."""
        stored = self.anyones_votes_on(items)
        selected = (vote for vote in stored.values_list("unit", "rater", *fields) if vote[1] in self.places)
        by_unit = defaultdict(list)
        for vote in sorted(selected, key=lambda vote: self.places[vote[1]]):
            by_unit[vote[0]].append(vote)
        return by_unit


def places_in(items: Sequence[Item], *, with_messages: bool = True) -> Iterator[Place]:
    """Yields the items' units in reading order. Without messages, a span has only its id and its position."""
    of_item: dict[int, list[Any]] = defaultdict(list)
    units = Unit.objects.filter(item__in=[item.pk for item in items]).in_reading_order()
    for unit in units.values_list("item", "message", "pk", "span_id", "start", "end", "ground_truth"):
        of_item[unit[0]].append(unit)
    with_spans = Message.objects.filter(pk__in=units.values("message")).order_by()
    rows = with_spans.values_list("pk", "index", "external_id", "content", "role") if with_messages else ()
    messages = {row[0]: Turn(*row[1:]) for row in rows}
    for item in items:
        for message_id, in_message in groupby(of_item[item.pk], key=itemgetter(1)):
            # An item that was replaced between the two queries has lost its messages, and had no votes.
            message = messages.get(message_id) if with_messages else message_id and _UNREAD
            for position, (_item, _message, pk, span_id, start, end, truth) in enumerate(in_message):
                span = Span(span_id, start, end, position, message, truth) if message else None
                yield Place(pk, item, span)
