"""All that this app needs from the apps above it. They fill these lists in `AppConfig.ready()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scenarios.models import Membership, Scenario


@dataclass
class Progress:
    items: int = 0
    raters: int = 0
    done: int = 0
    total: int = 0


# Called in the transaction that saves the membership.
membership_changed: list[Callable[[Membership], None]] = []

# Each returns the progress by scenario id.
progress: list[Callable[[Sequence[Scenario]], dict[int, Progress]]] = []
