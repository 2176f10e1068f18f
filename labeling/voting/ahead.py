"""Sends a rater their next items ahead of time, so that they can work on without a connection.

Nothing is written here. An item counts as opened when the page requests it or saves something for it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from labeling.assignment.queue import Place, Queue
from labeling.models import Candidate, Message, Unit
from labeling.voting.candidates import Shuffle, candidates_by_item
from labeling.voting.payload import message_row, texts_of, unit_row
from labeling.voting.tickets import ticket_for
from labeling.voting.write import stored_votes

# The page asks again when fewer than 20 are left.
ITEMS_AHEAD = 25

Part = TypeVar("Part", Candidate, Message, Unit)


def items_ahead(queue: Queue, item_id: int) -> list[dict[str, Any]]:
    """Returns the open items that follow this one, without suggestions, since showing one must be logged."""
    current, task, rater = queue.item(item_id), queue.scenario.task, queue.rater
    if task.has_spans or rater is None or queue.why_closed(current):
        return []
    places = queue.open_after(current, ITEMS_AHEAD)
    if queue.sent_back and len(places) < ITEMS_AHEAD:
        places = _with_other_open_items(queue, item_id, places)
    ids, viewer, rules = list(places), queue.access.user.pk, task.view_rules()
    items = queue.scenario.items.in_bulk(ids)
    units = _by_item(Unit.objects.filter(item__in=ids))
    messages = _by_item(Message.objects.filter(item__in=ids))
    candidates = _by_item(Candidate.objects.filter(item__in=ids))
    candidate_ids = candidates_by_item(task, item__in=ids)
    votes = stored_votes(rater, [unit.pk for of_item in units.values() for unit in of_item])
    training = {one.phase.pk for one in queue.training.standings}
    return [
        {
            **({"training": items[pk].phase_id} if items[pk].phase_id in training else {}),
            "id": pk,
            "total": items[pk].unit_count,
            "version": items[pk].version,
            "closed": None,
            **queue.heading_of(items[pk], place.number),
            "place": vars(place),
            "messages": [*map(message_row, messages[pk])],
            "units": [
                unit_row(unit, rules, votes.get(unit.pk), Shuffle(task, viewer, pk, candidate_ids[pk]))
                | {"ticket": ticket_for(rater, unit.pk)}
                | queue.sent_back.unit_fields(votes.get(unit.pk))
                for unit in units[pk]
            ],
            **texts_of(task, viewer, items[pk], candidates[pk]),
        }
        for pk, place in places.items()
        if pk in items and units[pk]  # It may have just been deleted.
    ]


def _with_other_open_items(queue: Queue, item_id: int, places: dict[int, Place]) -> dict[int, Place]:
    """Sent-back items lead only to each other. Without the rest, an offline page would end after them."""
    known = {item_id, *places}
    first = queue.open_items().exclude(pk__in=known).first()
    if first is None:
        return places
    following = {first.pk: queue.place_of(first)} | queue.open_after(first, ITEMS_AHEAD)
    others = [(pk, place) for pk, place in following.items() if pk not in known]
    return places | dict(others[: ITEMS_AHEAD - len(places)])


def _by_item(parts: Iterable[Part]) -> dict[int, list[Part]]:
    by_item: dict[int, list[Part]] = defaultdict(list)
    for part in parts:
        by_item[part.item_id].append(part)
    return by_item
