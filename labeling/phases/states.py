"""What the state of an item's phase means for raters."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Item, Phase
from scenarios.db.statements import prepared
from scenarios.errors import Conflict
from scenarios.models import Scenario


def phases_of(scenario: Scenario) -> list[Phase]:
    """Works like `scenario.phases.all()`, for the requests that raters send all the time."""
    phases = _phases(scenario)
    for phase in phases:
        phase.scenario = scenario
    return phases


@prepared
def _phases(scenario: Scenario) -> QuerySet[Phase]:
    return Phase.objects.filter(scenario=scenario)


def is_locked(item: Item) -> bool:
    return item.phase is not None and item.phase.is_locked


def why_phase_is_closed(item: Item) -> str | None:
    if item.phase is None or not item.phase.is_closed:
        return None
    words = _("The phase “%(name)s” is closed. You can read your votes, but not change them.")
    return words % {"name": item.phase.name}


def check_phase_is_open(item: Item) -> None:
    if reason := why_phase_is_closed(item):
        raise Conflict(reason, code="closed")
