"""Builds what a rater is sent for a released ruling. Every field is listed here, so nothing else leaks."""

from collections import defaultdict
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from django.utils.translation import gettext as _

from evaluation.analysis.cases import MESSAGES_BEFORE_A_SPAN, Line, Passage, end_of, lines_of, start_of
from evaluation.learning.own_answers import Compared, OwnAnswers, Part
from labeling.assignment.queue import title_of
from labeling.models import Message, Unit, Vote
from labeling.voting.candidates import Shuffle
from labeling.voting.payload import message_row, texts_of
from labeling.voting.visibility import view_at
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidate, Cell

Entry = dict[str, Any]


def entries_of(answers: OwnAnswers, chosen: Sequence[Compared]) -> list[Entry]:
    """Returns an entry for each unit, except for those that were deleted after they were chosen."""
    task, viewer, words = answers.task, answers.access.user.pk, Words(answers.task)
    units = Unit.objects.select_related("item", "message").prefetch_related("item__candidates")
    found = units.in_bulk([one.unit_id for one in chosen])
    votes = {one.unit_id: one for one in Vote.objects.filter(rater=answers.queue.rater, unit__in=found)}
    messages, entries = _visible_messages(task, list(found.values())), []
    for one in chosen:
        if (unit := found.get(one.unit_id)) is None or unit.pk not in votes:
            continue
        item, candidates = unit.item, list(unit.item.candidates.all())
        shuffle = Shuffle(task, viewer, item.pk, [Candidate(c.external_id, c.group) for c in candidates])
        entries.append(
            {
                "phase": item.phase_id,
                "item": item.pk,
                "unit": unit.pk,
                "title": title_of(item, one.number),
                **texts_of(task, viewer, item, candidates),
                "messages": messages[unit.pk],
                "message_index": unit.message_index,
                "start": unit.start,
                "end": unit.end,
                "own_note": votes[unit.pk].note,
                "differs": one.differs,
                "rulings": words.rows(one.parts, shuffle),
            }
        )
    return entries


def _visible_messages(task: TaskType, units: Sequence[Unit]) -> dict[int, list[dict[str, Any]]]:
    """Returns by unit the messages of a whole item, or a span's message with the few before it."""
    views, rules = {}, task.view_rules()
    stored = Message.objects.filter(item__in={unit.item_id for unit in units})
    for unit in units:
        view = view_at(unit, rules)
        first = max(view.first_message, (view.last_message or 0) - MESSAGES_BEFORE_A_SPAN)
        views[unit] = first, view
    if task.has_spans:
        wanted = {n for first, view in views.values() for n in range(first, (view.last_message or 0) + 1)}
        stored = stored.filter(index__in=wanted)
    by_item, visible = defaultdict(list), {}
    for message in stored:
        by_item[message.item_id].append(message)
    for unit, (first, view) in views.items():
        last = view.last_message
        rows = [message_row(m) for m in by_item[unit.item_id] if last is None or first <= m.index <= last]
        if rows and view.hidden_from is not None:
            rows[-1]["content"] = rows[-1]["content"][: view.hidden_from]
        visible[unit.pk] = rows
    return visible


def letter_at(position: int) -> str:
    """Returns the name that the labeling page gives the candidate at this position."""
    return ascii_uppercase[position] if position < len(ascii_uppercase) else str(position + 1)


class Words:
    """Describes rulings and answers as the rater knows them, with letters and keys for the candidates."""

    def __init__(self, task: TaskType) -> None:
        self.task, self.categories = task, task.categories()
        self.dimensions = {one.id: one for one in task.dimensions()}

    def rows(self, parts: Sequence[Part], shuffle: Shuffle) -> list[dict[str, Any]]:
        positions, order = shuffle.positions() or {}, list(self.dimensions)
        letters = {id_: _("Candidate %(letter)s") % {"letter": letter_at(n)} for id_, n in positions.items()}

        def place(part: Part) -> tuple[int, int]:
            # The order in which the rulings were made would reveal the import order of the candidates.
            return order.index(part.ruled[0].dimension), positions.get(part.ruled[0].candidate or "", 0)

        return [self._row(part, shuffle, letters) for part in sorted(parts, key=place)]

    def _row(self, part: Part, shuffle: Shuffle, letters: dict[str, str]) -> dict[str, Any]:
        dimension, candidate, _value = part.ruled[0]
        name = self.dimensions[dimension].name if len(self.dimensions) > 1 else ""
        return {
            "dimension": dimension,
            "candidate": shuffle.keys[candidate] if candidate else None,
            "about": " · ".join(filter(None, (name, letters.get(candidate or "")))),
            "own": shuffle.by_keys(self.task.answer_from(part.own)) if part.own else None,
            "own_in_words": self._in_words(part.own, letters) or _("No answer"),
            "value": shuffle.by_keys(self.task.answer_from(part.ruled)),
            "in_words": self._in_words(part.ruled, letters),
            "note": part.note,
            "differs": part.differs,
        }

    def _in_words(self, cells: Sequence[Cell], letters: dict[str, str]) -> str:
        return " + ".join(self._name_of(cell, letters) for cell in cells)

    def _name_of(self, cell: Cell, letters: dict[str, str]) -> str:
        if self.dimensions[cell.dimension].picks_candidate and cell.value in letters:
            return letters[cell.value]
        if category := self.categories.get((cell.dimension, cell.value)):
            return category.name
        return _("None of these") if cell.value == EMPTY_SET else str(cell.value)


def passages_of(entry: Entry) -> list[Passage]:
    """Lays out an entry's texts for the page."""
    if entry["message_index"] is not None:
        *earlier, own = entry["messages"]
        text, start, end = own["content"], entry["start"], entry["end"]
        marked = Line(own["role"], end_of(text[:start]), start_of(text[start:end]), start_of(text[end:]))
        return [Passage("", [*(Line(one["role"], end_of(one["content"])) for one in earlier), marked])]
    passages = []
    if reference := entry["reference"]:
        passages.append(Passage(reference["label"] or _("Reference"), lines_of(reference["content"]), True))
    if content := entry["content"] or entry["messages"]:
        passages.append(Passage("", lines_of(content)))
    for position, candidate in enumerate(entry["candidates"]):
        name = _("Candidate %(letter)s") % {"letter": letter_at(position)}
        heading = " · ".join(filter(None, (name, candidate.get("source"))))
        passages.append(Passage(heading, lines_of(candidate["content"])))
    return passages
