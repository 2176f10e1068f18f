"""Tells managers when a change would outdate a model's answers, and where answers are missing."""

from collections.abc import Sequence

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.call_settings import settings_of
from copilot.models import Connection, Prompt, PromptExample, Suggestion, Version
from copilot.versions import chosen_prompt, current_versions, fits, spec_to_keep
from labeling.models import Unit
from scenarios.models import Scenario


def outdated_by(before: Scenario, after: Scenario) -> list[str]:
    """Returns a warning for each model and prompt whose answers the new settings would stop using."""
    return [
        _needs_a_new_run(after, version)
        for version in _answered(before)
        if version.name in after.model_names
        and spec_to_keep(after, version, version.spec["model"]) != version.spec
    ]


def outdated_by_prompt(scenario: Scenario, edited: Prompt, picked: Sequence[PromptExample]) -> list[str]:
    """Returns the warnings for saving the edited prompt with these examples."""
    return [
        _needs_a_new_run(scenario, version)
        for version in _answered(scenario).filter(prompt=edited.pk or 0)
        if spec_to_keep(scenario, version, version.spec["model"], picked, edited) != version.spec
    ]


def _answered(scenario: Scenario) -> QuerySet[Version]:
    answered = Exists(Suggestion.objects.filter(version=OuterRef("pk")))
    current = scenario.model_versions.filter(answered, is_current=True)
    return current.select_related("prompt").order_by("prompt", "pk")


def _needs_a_new_run(scenario: Scenario, version: Version) -> str:
    sentences = [_("This change alters the prompt of “%(name)s”, so it needs a new run.")]
    if version.prompt == chosen_prompt(scenario):
        if version.name in scenario.llm_assessors:
            sentences.append(
                _(
                    "Its votes so far are kept, but the figures, exports and report leave them out "
                    "unless you choose all prompt versions."
                )
            )
        if version.name == scenario.copilot_model:
            sentences.append(_("Until that run, raters get no new suggestions."))
    return " ".join(sentences) % {"name": version.title}


def outdated_by_connection(connection: Connection) -> list[str]:
    """Returns a warning if saving the connection as it is would outdate versions that have answers.

    It names no scenario, because an administrator need not be a member.
    """
    answered = Exists(Suggestion.objects.filter(version=OuterRef("pk")))
    current = Version.objects.filter(answered, name=connection.name, is_current=True, scenario__isnull=False)
    settings = settings_of(connection) | {"base_url": connection.base_url.rstrip("/")}
    outdated = [one for one in current if not fits(one, one.spec | {"model": connection.model}, settings)]
    count = len({one.scenario_id for one in outdated})
    words = ngettext(
        "“%(name)s” has answers in %(count)s scenario that were made with another model, address or call "
        "settings. After this change, they no longer count, and the scenario needs a new run. "
        "The answers are kept, and count again if you change the connection back.",
        "“%(name)s” has answers in %(count)s scenarios that were made with another model, address or call "
        "settings. After this change, they no longer count, and the scenarios need a new run. "
        "The answers are kept, and count again if you change the connection back.",
        count,
    )
    return [words % {"name": connection.name, "count": count}] if count else []


def waiting_for_a_new_run(scenario: Scenario) -> list[Version]:
    """Returns the versions that have replaced an earlier one and have not been started."""
    return [
        version
        for version in current_versions(scenario)
        if (version.number or 0) > 1
        and version.state == Version.State.IDLE
        and not version.suggestions.exists()
    ]


def units_without_suggestions(scenario: Scenario) -> dict[int, int]:
    """Returns, by phase id, for how many units the co-pilot has no suggestion and is not making one."""
    version = next((one for one in current_versions(scenario) if one.name == scenario.copilot_model), None)
    if version is None:
        return {}
    started = [run.phase_id for run in version.runs.all() if run.state == Version.State.ON]
    if None in started:
        return {}
    suggested = Suggestion.objects.filter(version=version, unit=OuterRef("pk"))
    units = Unit.objects.filter(~Exists(suggested), item__scenario=scenario, item__phase__copilot=True)
    return dict(
        units.exclude(item__phase__in=started).order_by().values_list("item__phase").annotate(Count("pk"))
    )
