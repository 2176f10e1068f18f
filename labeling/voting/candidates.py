"""Loads an item's candidates, and shuffles them and hides their ids for each rater."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from labeling import models
from scenarios.db.statements import prepared
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Candidate, Candidates

KEY_CHARACTERS = 16


def candidates_by_item(task: TaskType, **where: Any) -> dict[int, list[Candidate]]:
    """Returns each item's candidates in import order. Any other item id gives an empty list."""
    by_item: dict[int, list[Candidate]] = defaultdict(list)
    if task.has_candidates:
        rows = models.Candidate.objects.filter(**where).values_list("item", "external_id", "group")
        for item_id, id_, group in rows:
            by_item[item_id].append(Candidate(id_, group or None))
    return by_item


@prepared
def _candidates(item_id: int) -> QuerySet[models.Candidate, tuple[str, str]]:
    return models.Candidate.objects.filter(item=item_id).values_list("external_id", "group")


def source_name(source: dict[str, str] | None) -> str | None:
    return (source.get("name") or source["type"]) if source else None


class Shuffle:
    """One rater's view of an item's candidates, with opaque keys in place of their ids.

    The keys determine the order, and only the server can compute them. So neither reveals the imported ids or
    order.
    """

    def __init__(self, task: TaskType, viewer: object, item_id: int | None, candidates: Candidates) -> None:
        self.task = task
        self.keys = {
            one.id: salted_hmac("candidate", f"{viewer}:{item_id}:{one.id}", algorithm="sha256").hexdigest()[
                :KEY_CHARACTERS
            ]
            for one in candidates
        }
        self.shown = task.in_page_order(sorted(candidates, key=lambda one: self.keys[one.id]))

    @classmethod
    def stored(cls, task: TaskType, viewer: object, item_id: int) -> "Shuffle":
        rows = _candidates(item_id) if task.has_candidates else []
        return cls(task, viewer, item_id, [Candidate(id_, group or None) for id_, group in rows])

    def under_keys(self) -> Candidates:
        return [Candidate(self.keys[one.id], one.group) for one in self.shown]

    def positions(self) -> dict[str, int] | None:
        return {one.id: position for position, one in enumerate(self.shown)} or None

    def by_keys(self, answer: Any) -> Any:
        return None if answer is None else self.task.with_candidates_renamed(answer, self.keys)

    def by_ids(self, answer: Any) -> Any:
        ids = {key: id_ for id_, key in self.keys.items()}
        return None if answer is None else self.task.with_candidates_renamed(answer, ids)
