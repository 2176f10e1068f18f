"""A rating scale with evenly spaced points, and its form fields."""

import re
from decimal import Decimal
from functools import cached_property  # noqa: TID251 - pydantic accepts no other.
from typing import Annotated, Any

from django import forms
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, PlainSerializer, field_validator, model_validator

from scenarios import limits
from scenarios.fields import WordingField, halves_of, wording_from
from scenarios.shapes import Shape, Wording, in_language, no_boolean
from scenarios.tasktypes.dimensions import Category, Level

MOST_ORDINAL_POINTS = 11
DECIMALS = 6


def tidy(number: float) -> int | float:
    """Normalises a number, so that 3 equals 3.0 and 0.3 equals 0.1 + 0.2."""
    rounded = round(float(number), DECIMALS)
    return int(rounded) if rounded.is_integer() else rounded


Point = Annotated[float, Field(ge=-1e9, le=1e9), no_boolean, AfterValidator(tidy), PlainSerializer(tidy)]


class Scale(Shape):
    place = "config.scale"

    min: Point = 1
    max: Point = 5
    step: Point = 1
    # The names of the points, keyed by point.
    labels: dict[str, Wording] = {}

    @field_validator("labels", mode="before")
    @classmethod
    def _may_be_null(cls, labels: Any) -> Any:
        return {} if labels is None else labels

    @model_validator(mode="before")
    @classmethod
    def _with_names_by_point(cls, data: Any) -> Any:
        """Accepts the names as a list, with one name for every point or for each of the two ends."""
        if not (isinstance(data, dict) and isinstance(names := data.get("labels"), list)):
            return data
        points = cls.model_validate(data | {"labels": {}}).points
        if len(names) not in (0, 2, len(points)):
            raise ValueError(_("needs either one name for each point, or two names for the two ends"))
        named = (points[0], points[-1]) if len(names) == 2 else points
        return data | {"labels": dict(zip(map(str, named), names, strict=False))}

    @model_validator(mode="after")
    def _has_even_points(self) -> "Scale":
        if self.max <= self.min or self.step <= 0:
            raise ValueError(_("needs a maximum greater than its minimum, and a step greater than 0"))
        if self._steps >= limits.SCALE_POINTS:
            raise ValueError(_("has more than %(limit)d points") % {"limit": limits.SCALE_POINTS})
        if self._steps % 1:
            raise ValueError(_("needs a step that divides the range from minimum to maximum evenly"))
        self.labels = {self._point_named(key): name for key, name in self.labels.items()}
        return self

    @property
    def _steps(self) -> Decimal:
        return (Decimal(str(self.max)) - Decimal(str(self.min))) / Decimal(str(self.step))

    @cached_property
    def points(self) -> list[float]:
        return [tidy(self.min + number * self.step) for number in range(int(self._steps) + 1)]

    @property
    def level(self) -> Level:
        return "ordinal" if len(self.points) <= MOST_ORDINAL_POINTS else "interval"

    def categories(self, color: str) -> list[Category]:
        names = {point: in_language(name) for point, name in self.labels.items()}
        return [
            Category(point, " ".join(filter(None, (number_format(point), names.get(str(point))))), "", color)
            for point in self.points
        ]

    def _point_named(self, key: str) -> str:
        point = re.fullmatch(r"-?[0-9]{1,10}([.,][0-9]+)?", key) and tidy(float(key.replace(",", ".")))
        if point not in self.points:
            raise ValueError(
                _("has a name for “%(point)s”, which is not a point on the scale") % {"point": key}
            )
        return str(point)


class PointNamesField(WordingField):
    """A text field for the names of a scale's points, one per line, such as "1 = Poor"."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.stored = stored
        lines = {
            language: "\n".join(
                f"{point} = {text}" for point, name in stored.items() if (text := halves_of(name)[language])
            )
            for language in ("en", "de")
        }
        super().__init__(
            label=_("Names of the scale points"),
            help_text=_("Optional. Write one name per line, such as 1 = Poor."),
            rows=max(2, min(7, len(stored))),
            initial=wording_from(lines, None),
        )

    def to_python(self, value: Any) -> Any:
        names: dict[str, dict[str, str]] = {}
        for language, text in value.items():
            for line in filter(str.strip, text.splitlines()):
                if not (match := re.fullmatch(r"\s*(-?[0-9]+(?:[.,][0-9]+)?)\s*[=:\s]\s*(.*)", line)):
                    raise forms.ValidationError(
                        _("Start each line with a number from the scale, as in 1 = Poor.")
                    )
                names.setdefault(match[1], {"en": "", "de": ""})[language] = match[2]
        return {point: wording_from(halves, self.stored.get(point)) for point, halves in names.items()}


def scale_fields(scale: Scale) -> dict[str, forms.Field]:
    names = {"min": _("Scale from"), "max": _("Up to"), "step": _("In steps of")}
    fields: dict[str, forms.Field] = {
        f"scale_{key}": forms.FloatField(label=name, initial=getattr(scale, key))
        for key, name in names.items()
    }
    return fields | {"scale_labels": PointNamesField(scale.labels)}


def with_scale_joined(values: dict[str, Any]) -> dict[str, Any]:
    """Combines the values of the `scale_*` form fields into one `scale` object."""
    scale = {key: values[f"scale_{key}"] for key in Scale.model_fields}
    return {key: value for key, value in values.items() if not key.startswith("scale_")} | {"scale": scale}
