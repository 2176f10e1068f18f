"""The list of labels that the labeling types share."""

import re
from collections import Counter
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field

from scenarios import limits
from scenarios.shapes import Name, Shape, Wording, in_language
from scenarios.tasktypes.base import Category

# Okabe and Ito's colours, then four from Paul Tol's muted set: both are made for colour-blind readers.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
    "#7a68d8", "#999933", "#882255", "#44aa99",
)  # fmt: skip
FLAG_COLOR = "#8a8f98"


def _check_color(color: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", color):
        raise ValueError(_("must be a colour such as #0072b2"))
    return color


class Label(Shape):
    place = "config.labels"

    id: Name
    label: Wording = ""
    description: Wording | None = None
    color: Annotated[str, AfterValidator(_check_color)] | None = None
    flag: bool = False


def _check_labels(labels: list[Label]) -> list[Label]:
    repeated = [id_ for id_, count in Counter(label.id for label in labels).items() if count > 1]
    if repeated:
        raise ValueError(_("uses an id twice: %(ids)s") % {"ids": ", ".join(repeated)})
    if all(label.flag for label in labels):
        raise ValueError(_("needs a label that is not a flag"))
    return labels


Labels = Annotated[list[Label], Field(min_length=1, max_length=limits.LABELS), AfterValidator(_check_labels)]


def default_color(position: int, is_flag: bool) -> str:
    return FLAG_COLOR if is_flag else PALETTE[position % len(PALETTE)]


def categories_of(labels: list[Label]) -> list[Category]:
    return [
        Category(
            id=label.id,
            name=in_language(label.label) or label.id,
            description=in_language(label.description or ""),
            color=label.color or default_color(position, label.flag),
            is_flag=label.flag,
        )
        for position, label in enumerate(labels)
    ]
