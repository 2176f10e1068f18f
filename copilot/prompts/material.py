"""Turns what the labeling page shows for a unit into text for a model."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from django.db.models import Q

from labeling.models import Candidate, Message, Unit
from labeling.voting.candidates import Shuffle
from labeling.voting.payload import texts_of
from labeling.voting.visibility import View, view_at
from scenarios.shapes import in_language
from scenarios.tasktypes import TaskType, dimensions

TAGS = re.compile(r"</?\s*(title|reference|text|message|span|candidate)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    tag: str
    content: "str | list[Part]"
    attributes: str = ""

    def texts(self) -> Iterator[str]:
        if isinstance(self.content, str):
            yield self.content
        else:
            yield from (text for part in self.content for text in part.texts())

    def written(self, suffix: str) -> str:
        inner = self.content if isinstance(self.content, str) else _written(self.content, suffix)
        return f"<{self.tag}{suffix}{self.attributes}>\n{inner}\n</{self.tag}{suffix}>"


@dataclass(frozen=True)
class Material:
    parts: list[Part]
    # The text to be judged, without its context.
    focus: list[Part]
    # The candidates in the order shown, keyed by the letters that the prompt uses for them.
    candidates: dict[str, dimensions.Candidate]
    # The role of a span's speaker. None for a whole item.
    speaker: str | None = None

    def texts(self) -> list[str]:
        return [text for part in self.parts for text in part.texts()]

    def written(self, parts: list[Part]) -> str:
        """Returns the parts as tagged text, without escaping the texts."""
        return _written(parts, tag_suffix("\n".join(self.texts()), TAGS))


def tag_suffix(text: str, tags: re.Pattern[str]) -> str:
    """Returns a suffix for all tags if the text contains one, so that the text cannot close any of them."""
    return f"-{hashlib.sha256(text.encode()).hexdigest()[:8]}" if tags.search(text) else ""


def materials_of(task: TaskType, model_name: str, unit_ids: Sequence[int]) -> dict[int, Material]:
    """Returns the material by unit id, skipping deleted units. Each model gets its own candidate order."""
    viewer = f"model:{model_name}"
    units = list(Unit.objects.filter(pk__in=unit_ids).select_related("item", "message"))
    views = {unit.pk: view_at(unit, task.view_rules()) for unit in units}
    messages: dict[int, list[Message]] = defaultdict(list)
    for message in Message.objects.filter(_messages_filter(units, views)) if units else ():
        messages[message.item_id].append(message)
    candidates = defaultdict(list)
    for one in (
        Candidate.objects.filter(item__in={unit.item_id for unit in units}) if task.has_candidates else ()
    ):
        candidates[one.item_id].append(one)
    return {
        unit.pk: _material(
            task, viewer, unit, views[unit.pk], messages[unit.item_id], candidates[unit.item_id]
        )
        for unit in units
    }


def _messages_filter(units: Sequence[Unit], views: dict[int, View]) -> Q:
    """Returns a filter for the messages that the units' views need, with one range per item."""
    by_item = defaultdict(list)
    for unit in units:
        by_item[unit.item_id].append(views[unit.pk])
    condition = Q(item__in=[item for item, seen in by_item.items() if seen[0].last_message is None])
    for item, seen in by_item.items():
        if lasts := [view.last_message for view in seen if view.last_message is not None]:
            condition |= Q(item=item, index__range=(min(view.first_message for view in seen), max(lasts)))
    return condition


def _material(
    task: TaskType, viewer: str, unit: Unit, view: View, messages: list[Message], candidates: list[Candidate]
) -> Material:
    item = unit.item
    shown = texts_of(task, viewer, item, candidates)
    parts = [Part("title", in_language(item.label, "en"))] if item.label else []
    if reference := shown["reference"]:
        name = in_language(item.reference.get("label", ""), "en")
        parts.append(Part("reference", _content(reference["content"]), _attributes(name=name)))
    own = [Part("text", shown["content"])] if shown["content"] else []
    for message in messages:
        if view.first_message <= message.index and (
            view.last_message is None or message.index <= view.last_message
        ):
            end = view.hidden_from if message.index == view.last_message else None
            own.append(Part("message", message.content[:end], _attributes(speaker=message.role)))
    span = [_span(unit, unit.message.content[: view.hidden_from])] if unit.message else []

    known = [dimensions.Candidate(one.external_id, one.group or None) for one in candidates]
    lettered = {_letters(n): one for n, one in enumerate(Shuffle(task, viewer, item.pk, known).shown, 1)}
    # A model never sees a candidate's source, even if human raters do.
    options = [
        Part("candidate", _content(one["content"]), _attributes(id=letter, group=one.get("group")))
        for letter, one in zip(lettered, shown["candidates"], strict=True)
    ]
    return Material([*parts, *own, *span, *options], span or own, lettered, unit.speaker)


def _span(unit: Unit, message: str) -> Part:
    text = unit.text or ""
    if message.count(text) < 2:
        return Part("span", text)
    return Part("span", text, _attributes(occurrence=message[: unit.start].count(text) + 1))


def _content(content: Any) -> str | list[Part]:
    if isinstance(content, str):
        return content
    return [Part("message", one["content"], _attributes(speaker=one["role"])) for one in content]


def _attributes(**attributes: object) -> str:
    return "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items() if value)


def _written(parts: list[Part], suffix: str) -> str:
    return "\n".join(part.written(suffix) for part in parts)


def _letters(number: int) -> str:
    """Returns A for 1, B for 2, and AA for 27."""
    from openpyxl.utils import get_column_letter  # Slow to import, and most items have no candidates.

    return get_column_letter(number)
