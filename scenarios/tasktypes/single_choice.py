"""The base class of the task types in which a rater chooses from a list of labels."""

from typing import Any, ClassVar

from django import forms
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from scenarios.tasktypes.base import Config, TaskType, one_of
from scenarios.tasktypes.dimensions import Candidates, Dimension
from scenarios.tasktypes.entry_editor import EntriesField
from scenarios.tasktypes.labels import categories_of
from scenarios.tasktypes.picker import DIGITS

# `DIGITS` was released in this module.
__all__ = ["DIGITS", "Picking"]


class Picking(TaskType):
    template = "scenarios/tasktypes/labeling.html"
    list_key: ClassVar[str] = "labels"

    @cached_property
    def ids(self) -> list[str]:
        return [category.id for category in self.dimensions()[0].categories]

    def dimensions(self) -> list[Dimension]:
        return [
            Dimension("label", "nominal", categories_of(getattr(self.config, self.list_key)), _("Labels"))
        ]

    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        return one_of(*self.ids)

    def flag_answers(self) -> list[Any]:
        return [label.id for label in getattr(self.config, self.list_key) if label.flag]

    def with_list(self, entries: list[Config]) -> Config:
        """Replaces the categories with `entries`, and keeps the flags that `entries` does not name."""
        named = {entry["id"] for entry in entries}
        flags = [
            label.model_dump(mode="json")
            for label in getattr(self.config, self.list_key)
            if label.flag and not named & {label.id, label.name}
        ]
        return super().with_list([*entries, *flags])

    def keys(self) -> list[tuple[str, str]]:
        search = (
            "a–z /",
            _("Search for a label. Move through the list with ↑ and ↓, and choose with Enter."),
        )
        number = (
            f"1–{len(self.ids)}",
            _("Type a label’s number. If it is also the start of a longer number, press Enter after it."),
        )
        picker = self.picker()
        if picker.is_tree:
            groups = ("1–9", _("Open a group. Backspace leaves it, and Esc returns to the top."))
            return [*super().keys(), groups, search]
        return super().keys() + ([number, search] if picker.is_long else [])

    def config_fields(self) -> dict[str, forms.Field]:
        help_text = _(
            "Renaming a label keeps its votes. "
            "A label that has votes cannot be removed. "
            "A flag is a label that reports a problem; it does not count towards agreement."
        )
        stored = self.config.model_dump()[self.list_key]
        return {
            self.list_key: EntriesField(stored, ["color", "flag"], label=_("Labels"), help_text=help_text)
        }
