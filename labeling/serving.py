"""All that a rater is sent of an item. Every field is named here, so nothing else can slip in."""

from typing import Any

from labeling import reach
from labeling.models import Item, Message, Unit, Vote
from labeling.queue import Queue, title_of
from labeling.visibility import view_at
from scenarios.shapes import in_language
from scenarios.status import why_voting_is_closed
from scenarios.tasktypes.base import ViewRules
from scenarios.transactions import write_transaction


def serve_item(queue: Queue, item_id: int, after: int | None = None) -> dict[str, Any]:
    """With `after`, only the messages past that index, and their units."""
    item = queue.item(item_id)
    rules = queue.scenario.task.view_rules()
    messages = item.messages.filter(index__gt=-1 if after is None else after)
    units = item.units.in_reading_order()
    if after is not None:
        units = units.filter(message__index__gt=after)
    reached = _reveal(queue, item, rules)
    if reached is not None:
        messages = messages.filter(index__lte=reached)
        units = units.exclude(message__index__gt=reached)
    messages_by_id = {message.pk: message for message in messages}
    votes = {vote.unit_id: vote for vote in Vote.objects.filter(rater=queue.rater, unit__in=units)}
    reply = {
        "id": item.pk,
        "total": item.unit_count,
        "closed": why_voting_is_closed(queue.scenario),
        "messages": [_message_row(message) for message in messages_by_id.values()],
        "units": [unit_row(_with_message(unit, messages_by_id), votes.get(unit.pk), rules) for unit in units],
    }
    return reply if after is not None else reply | _frame(queue, item, rules)


def vote_row(vote: Vote | None) -> dict[str, Any] | None:
    if vote is None or (vote.value is None and not vote.note):
        return None
    return {"value": vote.value, "note": vote.note}


def unit_row(unit: Unit, vote: Vote | None, rules: ViewRules) -> dict[str, Any]:
    return {
        "id": unit.pk,
        "message_index": unit.message_index,
        "start": unit.start,
        "end": unit.end,
        "view": vars(view_at(unit, rules)),
        "vote": vote_row(vote),
        "time_ms": (vote and vote.time_ms) or 0,
        "suggestion": None,
    }


def _reveal(queue: Queue, item: Item, rules: ViewRules) -> int | None:
    """The index of the last message to send, or None for an evaluation viewer, who reads everything."""
    if not queue.access.votes or queue.rater is None:
        return None
    with write_transaction():
        reach.lock_item(item.pk)
        assignment = reach.assignment_of(queue.rater, item.pk)
        reach.advance(assignment, rules)
        reach.note_as_seen(assignment)
    return assignment.reached


def _frame(queue: Queue, item: Item, rules: ViewRules) -> dict[str, Any]:
    place = queue.place_of(item)
    reference = item.reference if rules.shows_reference else None
    return {
        "title": title_of(item, place.number),
        "place": vars(place),
        "progress": queue.progress(),
        "content": item.text if item.form == Item.Form.TEXT else None,
        "reference": reference
        and {"label": in_language(reference.get("label", "")), "content": reference["content"]},
    }


def _message_row(message: Message) -> dict[str, Any]:
    return {"index": message.index, "role": message.role, "content": message.content}


def _with_message(unit: Unit, messages: dict[int, Message]) -> Unit:
    # A join would load a message's text once for each of its spans.
    if unit.message_id in messages:
        unit.message = messages[unit.message_id]
    return unit
