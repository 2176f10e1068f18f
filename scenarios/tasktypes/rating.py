"""The rating task type: raters score a text on several dimensions, next to its reference."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from django import forms
from django.utils.functional import cached_property
from django.utils.translation import gettext, gettext_lazy
from pydantic import AfterValidator, Field, Strict, TypeAdapter

from scenarios.shapes import Number, Shape, in_language
from scenarios.tasktypes import presets
from scenarios.tasktypes.base import Config, Outline, TaskType, mapping_of, only_value
from scenarios.tasktypes.dimensions import Candidates, Cell, Dimension
from scenarios.tasktypes.entry_editor import EntriesField
from scenarios.tasktypes.guidance import Guidance, part_of
from scenarios.tasktypes.labels import Entry, default_color, distinct, some
from scenarios.tasktypes.scales import Point, Scale, scale_fields, with_scale_joined


class RatedDimension(Entry):
    place = "config.dimensions"

    weight: Annotated[Number, Field(ge=0, le=1e6)] = 1
    scale: Scale | None = None


class RatingConfig(Shape):
    place = "config"

    scale: Scale = Scale()
    dimensions: Annotated[list[RatedDimension], some, distinct]
    show_overall: bool = False


def _point_of(scale: Scale) -> Any:
    points = set(scale.points)

    def check(number: float) -> float:
        if number not in points:
            raise ValueError(gettext("must be from %(min)s to %(max)s, in steps of %(step)s") % dict(scale))
        return number

    return Annotated[
        Point, Strict(), AfterValidator(check), Field(json_schema_extra={"enum": [*scale.points]})
    ]


class Rating(TaskType):
    name = gettext_lazy("Rating")
    summary = gettext_lazy(
        "Raters score a text on one or more scales. If the text has a reference, they see both."
    )
    function_type_id = 2
    config_model: ClassVar[type[Shape]] = RatingConfig
    template = "scenarios/tasktypes/rating.html"
    icon = "star"
    brief = (
        "Score the text below on each dimension by itself, and use the whole scale. "
        "If there is a reference, it is what the text is judged against, and gets no score."
    )
    list_key = "dimensions"
    rates_outputs = True
    judges_systems = True
    presets: ClassVar[Any] = (presets.QUALITY, presets.SUMMEVAL, presets.LIKERT, presets.SLIDER)

    @classmethod
    def fit(cls, item: Outline) -> int:
        return 2 if item.has_reference or isinstance(item.ground_truth, dict) else 0

    @classmethod
    def with_truth_parts(cls, config: Config, names: Sequence[str]) -> Config:
        return config | {"dimensions": [{"id": name} for name in names]} if names else config

    def scales(self) -> list[tuple[RatedDimension, Scale]]:
        return [(one, one.scale or self.config.scale) for one in self.config.dimensions]

    def dimensions(self) -> list[Dimension]:
        return [
            Dimension(
                one.id,
                scale.level,
                scale.categories(one.color or default_color(0, False)),
                one.name,
                one.explanation,
            )
            for one, scale in self.scales()
        ]

    def rows(self) -> list[dict[str, Any]]:
        """Returns each dimension with its scale and named points, for the template."""
        return [
            {
                "dimension": one,
                "scale": scale,
                "points": [(point, in_language(scale.labels.get(str(point), ""))) for point in scale.points],
            }
            for one, scale in self.scales()
        ]

    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        return self._scores

    def cells(self, answer: dict[str, float], candidates: Candidates) -> list[Cell]:
        return [Cell(one.id, None, answer[one.id]) for one in self.config.dimensions if one.id in answer]

    def answer_from(self, cells: Sequence[Cell]) -> dict[str, float]:
        return {
            one.dimension: only_value([c for c in cells if c.dimension == one.dimension]) for one in cells
        }

    def is_complete(self, answer: dict[str, float], candidates: Candidates) -> bool:
        return len(answer) == len(self.config.dimensions)

    def keys(self) -> list[tuple[str, str]]:
        return [
            (
                "0–9",
                gettext(
                    "Score the dimensions one after the other. On a long scale, press Enter after the number."
                ),
            ),
            ("↑ ↓", gettext("Go to another dimension")),
            (gettext("Del"), gettext("Withdraw the score of the current dimension")),
        ]

    def guidance(self) -> list[Guidance]:
        def points_of(scale: Scale | None) -> list[Guidance]:
            names = scale.labels if scale else {}
            return [Guidance(f"scale/{point}", point, words) for point, words in names.items()]

        dimensions = super().guidance()
        own_points = [
            part_of(named, point)
            for named, dimension in zip(dimensions, self.config.dimensions, strict=True)
            for point in points_of(dimension.scale)
        ]
        return dimensions + points_of(self.config.scale) + own_points

    def config_fields(self) -> dict[str, forms.Field]:
        dimensions = EntriesField(
            self.config.model_dump()["dimensions"],
            ["weight", "scale"],
            label=gettext("Dimensions"),
            help_text=gettext(
                "A dimension may have a scale of its own, such as 0-100, or 1-5/0.5 for half steps."
            ),
        )
        show_overall = forms.BooleanField(
            label=gettext("Show raters their weighted overall score"),
            required=False,
            initial=self.config.show_overall,
        )
        return {"dimensions": dimensions, **scale_fields(self.config.scale), "show_overall": show_overall}

    def config_from(self, values: Config) -> Config:
        return with_scale_joined(values)

    @cached_property
    def _scores(self) -> TypeAdapter[Any]:
        return TypeAdapter(mapping_of({one.id: _point_of(scale) for one, scale in self.scales()}))
