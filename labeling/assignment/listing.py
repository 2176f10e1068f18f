"""What a queue says about its items: their states, places and titles."""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from labeling.models import Item
from scenarios.shapes import in_language

# An Item with the annotations of a queue.
QueuedItem = Any


class State(models.TextChoices):
    NOT_STARTED = "not_started", pgettext_lazy("item", "Not started")
    IN_PROGRESS = "in_progress", gettext_lazy("In progress")
    DONE = "done", gettext_lazy("Done")


@dataclass(frozen=True)
class Place:
    """An item's position in the queue, and the ids of the items around it."""

    number: int
    previous: int | None
    next: int | None
    next_open: int | None


def title_of(item: Item, number: int) -> str:
    """Returns the title that raters see. It never contains the imported id."""
    return in_language(item.label) if item.label else numbered_title(item, number)


def numbered_title(item: Item, number: int) -> str:
    return (_("Item %(number)d") if item.form == Item.Form.TEXT else _("Conversation %(number)d")) % {
        "number": number
    }
