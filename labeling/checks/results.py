"""Scores raters' checks. The results follow from the current votes and known answers."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from labeling.known_answers import is_right, known_answers
from labeling.models import CheckRecord, Item, Rater, Unit, Vote
from scenarios.access import Access
from scenarios.db.statements import prepared
from scenarios.models import Scenario

# A conversation is passed with this share of its spans right. One with up to four spans needs all of them.
PASS_MARK = 0.8


@dataclass(frozen=True)
class Checks:
    passed: int = 0
    failed: int = 0
    is_paused: bool = False


def checks_of(scenario: Scenario, raters: Iterable[Rater]) -> dict[int, Checks]:
    """Returns the checks of each of these raters, by rater id."""
    raters = list(raters)
    outcomes = outcomes_of(scenario, raters)
    paused = {rater.pk for rater in paused_raters(scenario)}

    def of(rater: Rater) -> Checks:
        passed = sum(outcomes[rater.pk].values())
        return Checks(passed, len(outcomes[rater.pk]) - passed, rater.pk in paused)

    return {rater.pk: of(rater) for rater in raters}


def outcomes_of(scenario: Scenario, raters: list[Rater]) -> dict[int, dict[int, bool]]:
    """Says by rater id, and the id of each check that the rater has finished, whether they passed it."""
    outcomes: dict[int, dict[int, bool]] = {rater.pk: {} for rater in raters if not rater.is_model}
    sizes = dict(_sizes(scenario))
    rows = (_own_answers(scenario, raters[0]) if len(raters) == 1 else _answers(scenario)) if sizes else []
    known = known_answers(scenario.task, {row[2] for row in rows})
    tolerance = (scenario.checks or {}).get("tolerance")
    marks: dict[tuple[int, int], list[bool | None]] = defaultdict(list)
    for rater_id, item_id, unit_id, value in rows:
        # A span that was split or merged may have no known answer.
        mark = is_right(scenario.task, value, known[unit_id], tolerance) if unit_id in known else None
        marks[rater_id, item_id].append(mark)
    for (rater_id, item_id), of_item in marks.items():
        scored = [mark for mark in of_item if mark is not None]
        if rater_id in outcomes and scored and len(of_item) == sizes.get(item_id):
            outcomes[rater_id][item_id] = sum(scored) / len(scored) >= PASS_MARK
    if sizes and scenario.task.has_spans:
        _add_kept_results(scenario, outcomes, sizes)
    return {rater.pk: outcomes.get(rater.pk, {}) for rater in raters}


def _add_kept_results(
    scenario: Scenario, outcomes: dict[int, dict[int, bool]], checks: Container[int]
) -> None:
    """A kept pass lasts. A kept failure lasts until the rater has finished the check again."""
    records = CheckRecord.objects.filter(rater__scenario=scenario)
    if len(outcomes) == 1:
        records = records.filter(rater__in=outcomes)
    for rater_id, kept in records.values_list("rater", "kept_results"):
        for key, has_passed in kept.items() if rater_id in outcomes else ():
            if (item_id := int(key)) in checks:
                outcomes[rater_id][item_id] = has_passed or outcomes[rater_id].get(item_id, False)


def keep_results(access: Access, units: Sequence[Unit]) -> None:
    """Stores the results on a check before a split or merge drops everyone's votes on these spans."""
    if not (item := units[0].item).is_check:
        return
    voters = access.scenario.raters.filter(pk__in=Vote.objects.filter(unit__in=units).values("rater"))
    for rater_id, outcomes in outcomes_of(access.scenario, list(voters.order_by("pk"))).items():
        if item.pk in outcomes:
            record, _is_new = CheckRecord.objects.select_for_update().get_or_create(rater_id=rater_id)
            record.kept_results[str(item.pk)] = outcomes[item.pk]
            record.save(update_fields=["kept_results"])


@prepared
def _sizes(scenario: Scenario) -> QuerySet[Item, tuple[int, int]]:
    return Item.objects.checks().filter(scenario=scenario).order_by().values_list("pk", "unit_count")


@prepared
def _answers(scenario: Scenario) -> QuerySet[Vote, Any]:
    units = Unit.objects.filter(item__in=Item.objects.checks().filter(scenario=scenario))
    votes = Vote.objects.done().filter(unit__in=units)
    return votes.values_list("rater", "unit__item", "unit", "value")


@prepared
def _own_answers(scenario: Scenario, rater: Rater) -> QuerySet[Vote, Any]:
    return _answers.build(scenario).filter(rater=rater)


def record_of(rater: Rater) -> CheckRecord | None:
    return _record.first(rater)


@prepared
def _record(rater: Rater) -> QuerySet[CheckRecord]:
    return CheckRecord.objects.filter(rater=rater)


def failed_checks(scenario: Scenario, rater: Rater) -> set[int]:
    return {pk for pk, has_passed in outcomes_of(scenario, [rater])[rater.pk].items() if not has_passed}


def allowed_failures(scenario: Scenario) -> int | None:
    return (scenario.checks or {}).get("allowed_failures")


def paused_raters(scenario: Scenario) -> list[Rater]:
    if allowed_failures(scenario) is None:
        return []
    paused = CheckRecord.objects.filter(rater__scenario=scenario, paused_at__isnull=False)
    return list(scenario.raters.filter(pk__in=paused.values("rater")))
