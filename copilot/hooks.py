"""Hooks through which this app calls `evaluation`, which fills these lists in `AppConfig.ready()`."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from labeling.models import Item
from scenarios.models import Scenario

# Each returns the people's gold for those units of the items that are wholly settled, by unit id.
settled_answers: list[Callable[[Scenario, QuerySet[Item]], dict[int, Any]]] = []
