"""Prepares rows of a matrix for reading: the text in its context, with every vote and note."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from evaluation.analysis.columns import as_text
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.analysis.scope import Scope
from labeling import models
from labeling.models import Item, Unit, Vote
from labeling.voting.candidates import source_name
from scenarios.shapes import in_language
from scenarios.tasktypes.dimensions import Candidate, Category, Dimension

MESSAGES_BEFORE_A_SPAN = 2
# Longer texts are cut off. The item's own page shows them in full.
MOST_MESSAGES = 12
MOST_CHARACTERS = 4_000
NAMES_PER_ANSWER = 20


class Line(NamedTuple):
    role: str
    before: str
    marked: str = ""
    after: str = ""


class Passage(NamedTuple):
    heading: str
    lines: list[Line]
    is_background: bool = False


class Voice(NamedTuple):
    """One rater who gave an answer, with their note."""

    name: str
    is_model: bool
    note: str


@dataclass
class Side:
    """The raters who gave one answer."""

    answer: str
    color: str
    # The ids of the chosen categories. Empty for the raters who left only a note.
    ids: tuple[Any, ...]
    voices: list[Voice] = field(default_factory=list)

    @property
    def people(self) -> int:
        return len(self.voices) - self.models

    @property
    def models(self) -> int:
        return sum(one.is_model for one in self.voices)

    @property
    def named(self) -> list[Voice]:
        return self.voices[:NAMES_PER_ANSWER]

    @property
    def unnamed(self) -> int:
        return len(self.voices) - len(self.named)

    @property
    def with_notes(self) -> list[Voice]:
        return [one for one in self.voices if one.note]


class Case(NamedTuple):
    row: int
    unit: Unit
    title: str
    passages: list[Passage]
    # The answer that most people gave comes first.
    sides: list[Side]


def title_of(item: Item) -> str:
    return f"{in_language(item.label)} ({item.external_id})" if item.label else item.external_id


def cases_of(scope: Scope, dimension: Dimension, rows: Sequence[int]) -> list[Case]:
    """Returns a case for each row, except for units that were deleted after the rows were selected."""
    units = (
        Unit.objects.filter(item__scenario=scope.scenario)
        .select_related("item__phase", "message")
        .prefetch_related("item__candidates")
    )
    found = units.in_bulk([row // ROWS_PER_UNIT for row in rows])
    places = {rater: place for place, rater in enumerate(scope.names)}
    stored = Vote.objects.holding_work().shown_to_people().filter(unit__in=found)
    selected = (
        one for one in stored.values_list("unit", "rater", as_text("value"), "note") if one[1] in places
    )
    votes = defaultdict(list)
    for key, rater, value, note in sorted(selected, key=lambda one: places[one[1]]):
        votes[key].append((value, Voice(scope.name_with_kind(rater), scope.raters[rater].is_model, note)))
    cases, shared = [], {key: _passages(unit) for key, unit in found.items()}
    for key, index in (divmod(row, ROWS_PER_UNIT) for row in rows):
        if (unit := found.get(key)) and index < (
            len(unit.item.candidates.all()) if dimension.per_candidate else 1
        ):
            place = index if dimension.per_candidate else None
            sides = _sides(scope, dimension, unit.item, place, votes[key])
            candidates = [one for one in unit.item.candidates.all() if place in (None, one.index)]
            passages = [*shared[key], *(Passage(_name_of(one), lines_of(one.content)) for one in candidates)]
            cases.append(Case(key * ROWS_PER_UNIT + index, unit, title_of(unit.item), passages, sides))
    return cases


def _sides(
    scope: Scope, dimension: Dimension, item: Item, place: int | None, votes: list[tuple[str | None, Voice]]
) -> list[Side]:
    """Groups the votes, whose values are JSON, by their answer."""
    candidates = [Candidate(one.external_id, one.group or None) for one in item.candidates.all()]
    about = dimension.id, None if place is None else candidates[place].id
    categories = categories_at(dimension, item)

    @cache
    def ids_in(text: str | None) -> tuple[Any, ...]:
        value = json.loads(text or "null")
        cells = [] if value is None else scope.task.cells(value, candidates)
        return tuple(dimension.category_of(cell, candidates) for cell in cells if cell[:2] == about)

    sides: dict[Any, Side] = {}
    for value, voice in votes:
        if (ids := ids_in(value)) or voice.note:
            if ids not in sides:
                sides[ids] = side_for(ids, categories)
            sides[ids].voices.append(voice)
    return sorted(sides.values(), key=lambda side: (-side.people, -side.models))


def categories_at(dimension: Dimension, item: Item) -> dict[Any, Category]:
    """Returns the categories by id. A category that represents a candidate gets the candidate's name."""
    categories = {category.id: category for category in dimension.categories}
    if dimension.picks_candidate:
        for category, one in zip(dimension.categories, item.candidates.all(), strict=False):
            categories[category.id] = replace(category, name=_name_of(one))
    return categories


def side_for(ids: tuple[Any, ...], categories: dict[Any, Category]) -> Side:
    chosen = [categories[id_] for id_ in ids if id_ in categories]
    words = " + ".join(one.name for one in chosen) or (_("None of these") if ids else _("Note only"))
    return Side(words, chosen[0].color if len(chosen) == 1 else "", ids)


def _passages(unit: Unit) -> list[Passage]:
    """Returns the unit's texts, without its candidates."""
    item, message = unit.item, unit.message
    if message:
        earlier = item.messages.filter(
            index__range=(message.index - MESSAGES_BEFORE_A_SPAN, message.index - 1)
        )
        lines = [Line(one.role, end_of(one.content)) for one in earlier]
        before, after = message.content[: unit.start], message.content[unit.end :]
        own = Line(message.role, end_of(before), start_of(unit.text or ""), start_of(after))
        return [Passage("", [*lines, own])]
    passages = []
    if item.reference:
        heading = in_language(item.reference.get("label") or "") or _("Reference")
        passages.append(Passage(heading, lines_of(item.reference["content"]), is_background=True))
    if content := item.text or list(item.messages.values("role", "content")[: MOST_MESSAGES + 1]):
        passages.append(Passage("", lines_of(content)))
    return passages


def _name_of(candidate: models.Candidate) -> str:
    return " · ".join(dict.fromkeys(filter(None, (candidate.external_id, source_name(candidate.source)))))


def lines_of(content: Any) -> list[Line]:
    if isinstance(content, str):
        return [Line("", start_of(content))]
    messages = content["messages"] if isinstance(content, dict) else content
    lines = [Line(one["role"], start_of(one["content"])) for one in messages[:MOST_MESSAGES]]
    return lines + [Line("", "…")] * (len(messages) > MOST_MESSAGES)


def start_of(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]} …"


def end_of(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"… {text[-MOST_CHARACTERS:]}"
