"""One label for a whole text or conversation."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal

from django import forms
from django.utils.translation import gettext, gettext_lazy
from pydantic import TypeAdapter

from scenarios.errors import InvalidInput
from scenarios.shapes import Shape, number_as_text
from scenarios.tasktypes.base import Cell, Dimension, TaskType
from scenarios.tasktypes.label_editor import LabelsField
from scenarios.tasktypes.labels import Labels, categories_of


class LabelingConfig(Shape):
    place = "config"

    labels: Labels
    mode: Literal["single"] = "single"


@lru_cache(maxsize=256)
def _one_of(ids: tuple[str, ...]) -> TypeAdapter[Any]:
    one_of: Any = Annotated[Literal[ids], number_as_text]
    return TypeAdapter(one_of)


class Labeling(TaskType):
    name = gettext_lazy("Labeling")
    function_type_id = 7
    config_model: ClassVar[type[Shape]] = LabelingConfig
    template = "scenarios/tasktypes/labeling.html"
    icon = "tag"

    def answer_model(self) -> TypeAdapter[Any]:
        return _one_of(tuple(label.id for label in self.config.labels))

    def dimensions(self) -> list[Dimension]:
        return [Dimension("label", "nominal", categories_of(self.config.labels))]

    def config_fields(self) -> dict[str, forms.Field]:
        return {"labels": LabelsField(self.config.model_dump()["labels"])}

    def flag_answers(self) -> list[str]:
        return [label.id for label in self.config.labels if label.flag]

    def cells(self, answer: str) -> list[Cell]:
        return [Cell("label", None, answer)]

    def answer_from(self, cells: Sequence[Cell]) -> str:
        values = dict.fromkeys(cell.value for cell in cells)
        if len(values) > 1:
            raise InvalidInput(
                gettext("One rater gives this unit several labels: %(labels)s.")
                % {"labels": ", ".join(values)}
            )
        return self.check_answer(cells[0].value)
