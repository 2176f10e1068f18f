"""What managers are told about checks: in imports, on the Overview and in the Data tab."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from labeling.checks.results import paused_raters
from labeling.importing.item_shapes import ItemShape
from labeling.known_answers.loading import items_without_any_known_answer
from labeling.models import Phase
from labeling.names import listed
from scenarios.errors import Conflict
from scenarios.models import Scenario


def why_no_checks(scenario: Scenario, *, has_check_items: bool) -> str | None:
    """Says which of the two is missing if a scenario has only the setting, or only the items."""
    if has_check_items and not scenario.checks:
        return _("Some items are checks, but raters get none until you turn on checks in the settings.")
    if scenario.checks and not has_check_items:
        return _("Checks are turned on, but raters get none until you mark items as checks in the Data tab.")
    return None


def notices_of(scenario: Scenario) -> dict[str, Any]:
    """Returns the context of `labeling/checks/notice.html`, and the number of checks."""
    count = scenario.items.checks().count()
    no_checks = why_no_checks(scenario, has_check_items=count > 0)
    paused = [rater.name for rater in paused_raters(scenario) if rater.has_work and not rater.is_excluded]
    return {
        "check_count": count,
        "no_checks": no_checks,
        "not_scored": count and _why_not_scored(scenario),
        "paused": paused,
    }


def _why_not_scored(scenario: Scenario) -> str | None:
    lost = items_without_any_known_answer(scenario.task, scenario.items.checks())
    if not (ids := list(lost.values_list("external_id", flat=True))):
        return None
    cause = _(
        "These checks have lost their known answers, so they are neither scored nor copied into a duplicate: "
        "%(ids)s. Type the answers under “Known answers” in the Data tab."
    )
    return cause % {"ids": listed(ids)}


def warnings_on_import(scenario: Scenario, new: Sequence[ItemShape]) -> list[str]:
    if not any(shape.check for shape in new):
        return []
    warnings = [why_no_checks(scenario, has_check_items=True)]
    if scenario.pk and scenario.items.exists():
        warnings.append(
            _(
                "These checks get higher database ids than the earlier items. The pages hide that, but a "
                "rater who reads the API’s replies could notice. To prevent it, import checks together with "
                "the other items, or duplicate the scenario with its items before raters start."
            )
        )
    return [*filter(None, warnings)]


def check_marks_stay(scenario: Scenario, changed: Mapping[int, ItemShape]) -> None:
    """Refuses replacements that would take items out of a sample's population, or add some, unnoticed."""
    if changed and scenario.phases.filter(purpose__in=Phase.DRAWN).exists():
        checks = set(scenario.items.checks().values_list("pk", flat=True))
        for pk, shape in changed.items():
            if bool(shape.check) != (pk in checks):
                cause = _(
                    "This import would change whether item “%(id)s” is a check. Nothing was stored. "
                    "In a study with samples, change that in the Data tab."
                )
                raise Conflict(cause % {"id": shape.id}, code="is_drawn", field="items")
