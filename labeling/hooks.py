"""All that this app needs from the apps above it. They fill these lists in `AppConfig.ready()`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from labeling.models import Item, Phase, Rater, Unit, Vote
from scenarios.access import Access
from scenarios.models import Scenario


@dataclass(frozen=True)
class Serving:
    scenario: Scenario
    rater: Rater
    item: Item
    units: Sequence[Unit]
    # The rater's own, by unit.
    votes: Mapping[int, Vote]
    phase: Phase | None


@dataclass(frozen=True)
class Casting:
    vote: Vote
    # The accept button was used.
    is_accepted: bool
    # When the page got its copy of the unit, if it says so.
    served_at: datetime | None


@dataclass(frozen=True)
class Assistance:
    """What the co-pilot's columns of a votes table say of one vote."""

    arm: str
    label: Any
    label_2: Any = None
    is_accepted: bool = False
    is_helpful: bool | None = None
    model: str = ""
    version_number: int | None = None


# Called in the transaction that serves units to an assessor. Each returns the suggestions to show, by unit.
units_served: list[Callable[[Serving], dict[int, dict[str, Any]]]] = []

# Called in the transaction that stores a member's own decision on the value.
vote_cast: list[Callable[[Casting], None]] = []

# Called in the transaction that makes the units appear. True says that raters are waiting for them.
units_added: list[Callable[[Scenario, QuerySet[Unit], bool], None]] = []

# Called with the spans that a split or merge is about to end, their item locked. A refusal prevents it.
spans_changing: list[Callable[[Access, Sequence[Unit]], None]] = []

# Each counts the managers' rulings that would go with these items.
rulings_on: list[Callable[[QuerySet[Item] | list[Item]], int]] = []

# Called in a transaction that imports votes of this rater, with what was said by unit.
assistance_imported: list[Callable[[Rater, Mapping[int, Assistance]], None]] = []

# Templates for the labeling page's panel, above the answer.
panel_templates: list[str] = []
