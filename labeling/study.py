"""Narrows queries to the items that count: those of the study, or those of one phase."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from labeling.models import Item, Phase, Unit
from scenarios.models import Scenario

Rows = TypeVar("Rows", bound=QuerySet[Any])


class StudyItems:
    """Leaves out checks, and training items unless `phase` names their phase.

    If the scenarios have neither, it adds no condition, so that a plain study's queries need no join.
    """

    def __init__(self, scenarios: Sequence[Scenario], phase: int | None = None) -> None:
        self.scenarios, self.phase = scenarios, phase

    @cached_property
    def left_out(self) -> QuerySet[Item] | None:
        """The few items that do not count, apart from those of other phases. None if there are none."""
        if not self.scenarios:
            return None
        # An index finds each of the two kinds, but not both at once.
        items = Item.objects.order_by().values("pk")
        keys = items.filter(scenario__in=self.scenarios, is_check=True)
        if self.phase is None:
            training = Phase.objects.filter(scenario__in=self.scenarios, purpose=Phase.Purpose.TRAINING)
            keys = keys.union(items.filter(phase__in=training), all=True)
        return Item.objects.filter(pk__in=keys) if keys.exists() else None

    def items(self, rows: Rows, path: str = "") -> Rows:
        """Narrows items, or rows whose field `path` is an item."""
        rows = self._in_phase(rows, f"{path}__" if path else "")
        return rows if self.left_out is None else rows.filter(~Q(**{f"{path or 'pk'}__in": self.left_out}))

    def on_units(self, rows: Rows) -> Rows:
        """Narrows votes, or other rows that have a `unit`."""
        rows = self._in_phase(rows, "unit__item__")
        if self.left_out is None:
            return rows
        return rows.exclude(unit__in=Unit.objects.filter(item__in=self.left_out))

    def _in_phase(self, rows: Rows, path: str) -> Rows:
        return rows.filter(**{f"{path}phase": self.phase}) if self.phase else rows
