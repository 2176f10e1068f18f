"""Reads the items of an import, and finds every fault in them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from pydantic import ValidationError

from labeling.importing.cutting import Cutting, cut_conversations
from labeling.importing.item_shapes import ItemShape, MessageShape, SpanShape
from labeling.importing.known_answers import (
    answered_rows,
    fit_known_answers,
    give_to_item,
    give_to_spans,
    has_answer,
)
from labeling.importing.unit_limit import check_unit_count
from labeling.names import listed
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.shapes import Location, Warnings, dotted, faults_of
from scenarios.tasktypes import TaskType


def read_items(
    raw_items: Any,
    task_type: type[TaskType] | None,
    warnings: Warnings,
    cutting: Cutting | None = None,
    *,
    as_cases: bool = False,
) -> list[ItemShape]:
    """Parses and checks the items. Without a task type, only the rules common to all types are checked.

    With `as_cases`, an item may be a case that `items_of_cases` has yet to turn into items.
    """
    if not isinstance(raw_items, list):
        raise InvalidInput(_('Expected a list of items, or {"items": […]}.'), field="items")
    check_unit_count(len(raw_items))
    has_spans = task_type is None or task_type.has_spans
    items, faults = _parsed(raw_items, warnings, has_spans=has_spans)
    if task_type and has_spans and not faults:
        cutting = cutting or _by_answered_rows(items.values())
        items = _without(cut_conversations(list(items.values()), cutting), items, warnings)
    ids: set[str] = set()
    for number, item in items.items():
        if task_type:
            _drop_unused(item, task_type, warnings, as_case=as_cases)
        causes = [_("another item has the same id.")] if item.id in ids else []
        causes += _faults_of_item(item, task_type, as_case=as_cases)
        if task_type and task_type.has_spans:
            give_to_spans(item, warnings)
        elif task_type and item.content.messages:
            causes += give_to_item(item)
        faults += [(number, f"{_item_named(item.id)}: {cause}") for cause in causes]
        if item.content.messages:
            faults += [
                (number, one)
                for one in _faults_of_messages(_item_named(item.id), enumerate(item.content.messages))
            ]
        ids.add(item.id)
    if faults:
        raise InvalidInput.of(
            [Fault("items", cause) for _number, cause in sorted(faults, key=lambda fault: fault[0])]
        )
    _warn_of_answers_as_titles(items.values(), warnings)
    check_unit_count(sum(item.unit_count() for item in items.values()))
    return list(items.values())


def speakers_with_answers(items: Iterable[ItemShape]) -> list[str]:
    rows = (message for item in items for message in answered_rows(item))
    return list(dict.fromkeys(one.role for one in rows if has_answer(one)))


def _by_answered_rows(items: Iterable[ItemShape]) -> Cutting | None:
    speakers = speakers_with_answers(items)
    return Cutting(speakers, "message") if speakers else None


def _without(
    silent: list[ItemShape], items: dict[int, ItemShape], warnings: Warnings
) -> dict[int, ItemShape]:
    if silent:
        words = _(
            "These conversations were left out, because none of the chosen speakers is in them: %(ids)s."
        )
        warnings.add(words % {"ids": listed([item.id for item in silent])})
    left_out = {*map(id, silent)}
    return {number: item for number, item in items.items() if id(item) not in left_out}


def _parsed(
    raw_items: list[Any], warnings: Warnings, *, has_spans: bool
) -> tuple[dict[int, ItemShape], list[tuple[int, str]]]:
    """Returns the valid items and the faults, both with the item's number in the file."""
    items: dict[int, ItemShape] = {}
    faults: list[tuple[int, str]] = []
    for number, raw in enumerate(raw_items, start=1):
        if len(faults) > limits.FAULTS_COUNTED:
            break
        try:
            items[number] = ItemShape.model_validate(raw, context=warnings)
        except ValidationError as error:
            causes = [
                fault.message for fault in faults_of(error, where=partial(_describe_location, raw, number))
            ]
            if has_spans:
                causes += _faults_of_messages(_raw_item_named(raw, number), _readable_messages(raw))
            faults += [(number, cause) for cause in causes]
    return items, faults


def check_are_no_cases(task: TaskType, items: Iterable[ItemShape]) -> None:
    """Refuses items that were read as cases for a task that makes nothing of them."""
    causes = (
        (item.id, task.why_unsuited(item.outline())) for item in items if len(item.candidates or ()) != 2
    )
    if faults := [Fault("items", f"{_item_named(id_)}: {cause}") for id_, cause in causes if cause]:
        raise InvalidInput.of(faults)


def check_items_suit(task: TaskType, items: Iterable[ItemShape], warnings: Warnings | None = None) -> None:
    items = list(items)
    faults = [
        Fault("items", f"{_item_named(item.id)}: {cause}")
        for item in (items if task.has_candidates else ())
        for cause in task.faults_of_candidates(item.outline().candidates)
    ]
    if faults:
        raise InvalidInput.of(faults)
    fit_known_answers(task, items, set() if warnings is None else warnings)


def _warn_of_answers_as_titles(items: Iterable[ItemShape], warnings: Warnings) -> None:
    titles = [item.label for item in items if isinstance(item.label, str) and item.label]
    if titles and 2 * len(set(titles)) <= len(titles):
        warnings.add(
            _(
                "Raters see an item’s “label” field as its title. "
                "If the field contains the correct answer, rename it to “ground_truth”."
            )
        )


def _drop_unused(item: ItemShape, task_type: type[TaskType], warnings: Warnings, *, as_case: bool) -> None:
    if not task_type.has_spans and item.span_count():
        warnings.add(_("This task type does not use spans, so the spans were left out."))
        for message in item.content.messages:
            message.spans = None
    if as_case and task_type.rates_outputs and any(one.source for one in item.candidates or ()):
        if item.is_case or item.content.is_empty():
            return
        warnings.add(_('To rate each candidate of an item instead of its own text, give it "is_case": true.'))
    if not task_type.has_candidates and item.candidates:
        warnings.add(_("This task type does not use candidates, so the candidates were left out."))
    item.candidates = item.candidates if task_type.has_candidates else None


def _faults_of_item(item: ItemShape, task_type: type[TaskType] | None, *, as_case: bool) -> Iterator[str]:
    if task_type and (
        cause := (task_type.why_unsuited_as_case if as_case else task_type.why_unsuited)(item.outline())
    ):
        yield cause
    elif task_type and task_type.has_spans and not item.span_count():
        yield _("the conversation has no spans, so there is nothing to label.")
    elif not item.candidates and item.content.is_empty():
        yield _("the content is empty.")
    ids: set[str | None] = set()
    for candidate in item.candidates or ():
        if candidate.id in ids:
            yield _("two candidates have the id “%(id)s”.") % {"id": candidate.id}
        if candidate.content.is_empty():
            yield _("the candidate “%(id)s” is empty.") % {"id": candidate.id}
        ids.add(candidate.id)


def _readable_messages(raw: Any) -> Iterator[tuple[int, MessageShape]]:
    """Yields the messages that can still be checked in an item that failed validation."""
    content = raw.get("content") if isinstance(raw, dict) else None
    messages = content.get("messages") if isinstance(content, dict) else content
    for index, message in enumerate(messages if isinstance(messages, list) else ()):
        if isinstance(message, dict) and isinstance(message.get("spans"), list):
            spans = []
            for span in message["spans"]:
                with suppress(ValidationError):
                    spans.append(SpanShape.model_validate(span))
            with suppress(ValidationError):
                yield index, MessageShape.model_validate(message | {"role": "any", "spans": spans})


def _faults_of_messages(name: str, messages: Iterable[tuple[int, MessageShape]]) -> Iterator[str]:
    span_ids: set[str] = set()
    for index, message in messages:
        for span, cause in _faults_of_spans(message, span_ids):
            yield f"{name}, {_message_named(message.message_id, index)}, {_span_named(span.span_id)}: {cause}"


def _faults_of_spans(message: MessageShape, used_ids: set[str]) -> Iterator[tuple[SpanShape, str]]:
    furthest: SpanShape | None = None
    for span in message.spans or ():
        if not message.labelable:
            yield span, _("the message has “labelable” set to false, so it cannot have spans.")
        if not 0 < len(span.span_id.strip()) <= len(span.span_id) <= limits.SPAN_ID_CHARACTERS:
            yield (
                span,
                _("a span id must have 1 to %(limit)d characters.") % {"limit": limits.SPAN_ID_CHARACTERS},
            )
        if span.span_id in used_ids:
            yield span, _("this span id is used twice in the item.")
        used_ids.add(span.span_id)
        if cause := _fault_of_offsets(span, message.content):
            yield span, cause
        if span.start < span.end:
            if furthest and span.start < furthest.end:
                yield span, _("the span overlaps %(other)s.") % {"other": _span_named(furthest.span_id)}
            if furthest is None or span.end > furthest.end:
                furthest = span


def _fault_of_offsets(span: SpanShape, content: str) -> str | None:
    numbers = {"start": span.start, "end": span.end, "length": len(content)}
    if span.start < 0:
        return _("the span starts before the beginning of the message (start %(start)d).") % numbers
    if span.end <= span.start:
        return _("the span is empty (start %(start)d, end %(end)d).") % numbers
    text = content[span.start : span.end]
    if span.end > len(content):
        cause = _("the span ends at %(end)d, but the message has only %(length)d characters.") % numbers
    elif span.text is not None and span.text != text:
        cause = _("the span’s text is “%(given)s”, but the text at its offsets is “%(found)s”.") % {
            "given": Truncator(span.text).chars(80),
            "found": Truncator(text).chars(80),
        }
    elif text.isspace():
        return _("the span contains only white space (start %(start)d, end %(end)d).") % numbers
    else:
        return None
    if any(ord(character) > 0xFFFF for character in content[: span.end]):
        cause += " " + _(
            "Offsets count Unicode code points, so an emoji counts as one character. "
            "JavaScript and Java count it as two."
        )
    return cause


def _describe_location(raw: Any, number: int, location: Location) -> str:
    """Describes where a fault is in an item that failed validation, using whichever ids it has."""
    parts = [_raw_item_named(raw, number)]
    match location:
        case ("content", "messages", int(index), *rest):
            messages = raw["content"] if isinstance(raw["content"], list) else raw["content"]["messages"]
            message = messages[index]
            parts.append(
                _message_named(message.get("message_id") if isinstance(message, dict) else None, index)
            )
            location = rest
    return f"{', '.join(parts)}: {dotted(location)}" if location else ", ".join(parts)


def _raw_item_named(raw: Any, number: int) -> str:
    has_id = isinstance(raw, dict) and type(raw.get("id")) in (str, int)
    return _item_named(str(raw["id"])) if has_id else _("Item no. %(number)d") % {"number": number}


def _item_named(item_id: str) -> str:
    return _("Item “%(id)s”") % {"id": Truncator(item_id).chars(limits.NAME_CHARACTERS)}


def _message_named(message_id: Any, index: int) -> str:
    if type(message_id) in (str, int):
        return _("message %(id)s") % {"id": Truncator(str(message_id)).chars(80)}
    return _("message no. %(number)d") % {"number": index + 1}


def _span_named(span_id: str) -> str:
    return _("span “%(id)s”") % {"id": Truncator(span_id).chars(80)}
