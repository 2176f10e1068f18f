"""What the labeling page needs to offer a list or a tree of labels."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.codebook_outline import Branch, outline_of
from scenarios.tasktypes.dimensions import Category

DIGITS = 9


class Picker:
    def __init__(self, categories: Sequence[Category], codebook: Codebook | None) -> None:
        self.categories, self.codebook = categories, codebook or Codebook([], [])
        self._offered = self.codebook.offered()
        self._retired = {label.id for label in self.codebook.ended}
        self.is_tree = any(label.group for label in self._offered)
        self.is_long = self.is_tree or len(categories) - len(self._retired) > DIGITS
        self.has_examples = any(label.examples or label.counter_examples for label in self._offered)
        self.has_retired = bool(self._retired)
        self.has_speakers = any(label.speakers for label in self._offered)

    @cached_property
    def labels(self) -> list[dict[str, Any]]:
        numbers = self._numbers()
        return [
            self._row(category) | {"number": numbers.get(category.id, "")} for category in self.categories
        ]

    def data(self) -> dict[str, Any]:
        groups = [
            {"id": one.id, "name": one.name, "description": one.explanation, "group": one.parent}
            for one in self.codebook.groups.values()
        ]
        return {"labels": self.labels, "groups": groups}

    def outline(self) -> Branch:
        """Returns the labels that can be chosen in their groups, for the guidelines."""
        return outline_of(self.codebook, self._offered)

    def _numbers(self) -> dict[str, str]:
        """Numbers the labels by their place, so that retiring one moves no other label's key."""
        places = {category.id: place for place, category in enumerate(self.categories, start=1)}
        if self.is_long:
            return {id_: str(place) for id_, place in places.items()}
        # Each label of a short list has one digit, so those after the ninth take the digits of retired ones.
        places = {id_: place for id_, place in places.items() if id_ not in self._retired}
        free: Iterator[int] = (digit for digit in range(1, DIGITS + 1) if digit not in places.values())
        return {id_: str(place if place <= DIGITS else next(free)) for id_, place in places.items()}

    def _row(self, category: Category) -> dict[str, Any]:
        label = self.codebook.labels.get(category.id)
        is_retired = category.id in self._retired
        full_name = _("%(label)s (retired)") % {"label": category.name} if is_retired else category.name
        explains = label and self.is_long and not is_retired
        return {
            "id": category.id,
            "name": label.name if label and self.is_tree and not is_retired else full_name,
            # It differs from that of every other label, also outside its group.
            "fullName": full_name,
            "description": category.description,
            "color": category.color,
            "isFlag": category.is_flag,
            "isRetired": is_retired,
            "group": label and label.group,
            "speakers": label.speakers if label else [],
            "examples": label.examples if label and explains else [],
            "counterExamples": label.counter_examples if label and explains else [],
        }
