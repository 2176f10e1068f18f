"""How many units are done, of how many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import Count, Sum

from labeling.models import Assignment, Item, Rater, Vote
from scenarios.access import User
from scenarios.hooks import Progress
from scenarios.models import Scenario


@dataclass(frozen=True)
class RaterProgress:
    rater: Rater
    done: int
    total: int


def progress_by_rater(scenarios: Sequence[Scenario], user: User = None) -> list[RaterProgress]:
    """For everyone who has work to do or has done some, or for that one user."""
    raters = Rater.objects.filter(scenario__in=scenarios)
    if user is not None:
        raters = raters.filter(user=user)
    done = dict(Vote.objects.done().filter(rater__in=raters).values_list("rater").annotate(Count("pk")))
    units = dict(_items_by_scenario(scenarios).annotate(Sum("unit_count")))
    sharing = {scenario.pk for scenario in scenarios if scenario.shares_out_items}
    assignments = Assignment.objects.filter(rater__in=raters.filter(scenario__raters_per_item__isnull=False))
    assigned = dict(assignments.values_list("rater").annotate(Sum("item__unit_count")))

    def total_of(rater: Rater) -> int:
        if not rater.has_work:
            return done[rater.pk]
        return assigned.get(rater.pk, 0) if rater.scenario_id in sharing else units.get(rater.scenario_id, 0)

    return [
        RaterProgress(rater, done.get(rater.pk, 0), total_of(rater))
        for rater in raters
        if rater.has_work or rater.pk in done
    ]


def overall_progress(scenarios: Sequence[Scenario]) -> dict[int, Progress]:
    items = dict(_items_by_scenario(scenarios).annotate(Count("pk")))
    overall = {scenario.pk: Progress(items=items.get(scenario.pk, 0)) for scenario in scenarios}
    for one in progress_by_rater(scenarios):
        progress = overall[cast(int, one.rater.scenario_id)]
        progress.people += one.rater.kind == Rater.Kind.HUMAN
        progress.models += one.rater.kind == Rater.Kind.LLM
        progress.done += one.done
        progress.total += one.total
    return overall


def _items_by_scenario(scenarios: Sequence[Scenario]) -> Any:
    return Item.objects.filter(scenario__in=scenarios).order_by().values_list("scenario")
