"""Says which units a run is for."""

from django.db.models import Q, QuerySet, Sum

from labeling.models import Phase, Unit
from scenarios.models import Scenario


def covered(phase: int | None, is_for_copilot: bool, path: str = "item__") -> Q:
    """Returns a filter for the items that such a run covers. `path` leads to the item."""
    condition = ~Q(**{f"{path}phase__purpose": Phase.Purpose.TRAINING})
    condition &= Q(**{f"{path}is_check": False})
    if phase:
        condition &= Q(**{f"{path}phase": phase})
    if is_for_copilot:
        condition &= Q(**{f"{path}phase": None}) | Q(**{f"{path}phase__copilot": True})
    return condition


def units_of(scenario: Scenario | int | None, phase: int | None, is_for_copilot: bool) -> QuerySet[Unit]:
    return Unit.objects.filter(covered(phase, is_for_copilot), item__scenario=scenario)


class Sizes:
    """The number of units in each of a scenario's phases."""

    def __init__(self, scenario: Scenario) -> None:
        self.phases = {phase.pk: phase for phase in Phase.objects.filter(scenario=scenario)}
        items = scenario.items.filter(is_check=False)
        if self.phases:
            self.units = dict(items.order_by().values_list("phase").annotate(Sum("unit_count")))
        else:
            self.units = {None: items.count_units()}

    def keys(self, phase: int | None, is_for_copilot: bool) -> list[int | None]:
        """Returns the phases with items that such a run covers. None stands for items without a phase."""
        with_copilot = {None, *(key for key, one in self.phases.items() if one.copilot)}
        training = {key for key, one in self.phases.items() if one.is_training}
        keys = [key for key in self.units if phase in (None, key) and key not in training]
        return [key for key in keys if key in with_copilot or not is_for_copilot]

    def of(self, phase: int | None, is_for_copilot: bool) -> int:
        return sum(self.units[key] for key in self.keys(phase, is_for_copilot))
