"""All that a rater is sent of an item. Every field is named here, so nothing else can slip in."""

from typing import Any

from labeling import reach
from labeling.distribution.assignments import claim
from labeling.models import Item, Message, Rater, Unit, Vote
from labeling.queue import Queue, title_of
from labeling.visibility import view_at
from labeling.votes import stored_votes
from scenarios.shapes import in_language
from scenarios.tasktypes.base import ViewRules
from scenarios.transactions import write_transaction


def serve_item(queue: Queue, item_id: int, after: int | None = None) -> dict[str, Any]:
    """With `after`, only the messages past that index, and their units."""
    item = queue.item(item_id)
    reply = serve_messages(queue, item, after)
    return reply if after is not None else reply | _frame(queue, item)


def serve_messages(queue: Queue, item: Item, after: int | None) -> dict[str, Any]:
    access, rater = queue.access, queue.rater
    rules = access.scenario.task.view_rules()
    indexes = {"index__gt": -1 if after is None else after}
    with write_transaction():
        reach.lock_item(item.pk)
        # Read under the lock, to match the units.
        total, version = Item.objects.filter(pk=item.pk).values_list("unit_count", "version").first() or (
            0,
            0,
        )
        # An evaluation viewer reads everything.
        if access.votes and rater:
            indexes["index__lte"] = _reveal(rater, item, rules, after)
        messages = {message.pk: message for message in item.messages.filter(**indexes)}
        if access.scenario.task.has_spans:
            units = item.units.filter(**{f"message__{bound}": index for bound, index in indexes.items()})
        else:
            units = item.units.all()
        in_order = [_with_message(unit, messages) for unit in units.in_reading_order()]
    votes = stored_votes(rater, [unit.pk for unit in in_order]) if rater else {}
    return {
        "id": item.pk,
        "total": total,
        "version": version,
        "closed": queue.why_closed(),
        "messages": [_message_row(message) for message in messages.values()],
        "units": [unit_row(unit, votes.get(unit.pk), rules) for unit in in_order],
    }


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


def _reveal(rater: Rater, item: Item, rules: ViewRules, after: int | None) -> int:
    """The index of the last message to send."""
    assignment = claim(rater, item.pk)
    if after is None or assignment.reached <= after:
        reach.advance(assignment, rules)
    reach.note_as_sent(assignment)
    return assignment.reached


def _frame(queue: Queue, item: Item) -> dict[str, Any]:
    place = queue.place_of(item)
    reference = item.reference if queue.scenario.task.view_rules().shows_reference else None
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
