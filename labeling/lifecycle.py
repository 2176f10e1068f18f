"""What becomes of items and votes when their scenario is changed, duplicated or deleted."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.assignment.pool_changes import close_pool, look_at_holds_again
from labeling.assignment.sharing import redistribute
from labeling.codebook.splitting import follow_codebook
from labeling.guidelines.versions import follow_wording
from labeling.importing.scenario import create_scenario
from labeling.importing.staging import discard
from labeling.items.documents import scenario_document
from labeling.items.locks import lock_items
from labeling.known_answers.preserving import keep_known_answers
from labeling.models import ImportBatch, PendingShareOut, Revision, Unit, Vote
from labeling.voting.config_changes import follow_config
from scenarios import limits
from scenarios.access import Access, check_is_researcher
from scenarios.background.steps import Reporter
from scenarios.document import usable_models
from scenarios.grants import Can
from scenarios.lifecycle import delete_large_scenario
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Name, Shape, Warnings
from scenarios.tasktypes.prompting import with_new_salt


def follow_settings(before: Scenario, after: Scenario) -> None:
    distribution_changed = (after.raters_per_item, after.common_items, after.has_pool) != (
        before.raters_per_item,
        before.common_items,
        before.has_pool,
    )
    if distribution_changed or (after.config, after.instructions) != (before.config, before.instructions):
        lock_items(after.items.all())
    if after.task.config != before.task.config:
        follow_config(before, after)
        keep_known_answers(before, after)
        follow_codebook(after)
        look_at_holds_again(after)
    follow_wording(before, after)
    if before.has_pool and not after.has_pool:
        close_pool(after)
    if distribution_changed:
        redistribute(after)


class Copy(Shape):
    """What to copy. The settings are always copied, and votes never are."""

    name: Name | None = None
    items: bool = False
    team: bool = False


def name_of_copy(scenario: Scenario) -> str:
    return Truncator(_("Copy of %(name)s") % {"name": scenario.name}).chars(limits.NAME_CHARACTERS)


def duplicate_scenario(
    access: Access,
    copy: Copy,
    warnings: Warnings,
    report: Reporter | None = None,
    *,
    task: BackgroundTask | None = None,
) -> Scenario:
    access.require(Can.EDIT)
    check_is_researcher(access.user)
    document = scenario_document(access.scenario, with_items=copy.items, with_team=copy.team)
    document |= {
        "name": copy.name or name_of_copy(access.scenario),
        "config": with_new_salt(document["config"]),
    }
    if access.scenario.ends_at and access.scenario.ends_at <= timezone.now():
        document |= {"starts_at": None, "ends_at": None}
        warnings.add(_("The end date has passed, so the copy has no start and no end."))
    _leave_out_models(document, {*access.scenario.model_names} - usable_models(access.user), warnings)
    if generate := document.get("generate"):
        answered = {one["model"] for one in generate["systems"]}
        for name in {*generate["models"]} - answered - usable_models(access.user):
            _warn_of_model(name, warnings)
            generate["models"].remove(name)
    return create_scenario(document, access.user, warnings, report, task=task)


def _warn_of_model(name: str, warnings: Warnings) -> None:
    words = _("The copy does not use the model “%(name)s”, because its connection is not available to you.")
    warnings.add(words % {"name": name})


def _leave_out_models(document: dict[str, Any], names: set[str], warnings: Warnings) -> None:
    for name in names:
        _warn_of_model(name, warnings)
        document["llm_assessors"] = [one for one in document["llm_assessors"] if one != name]
        for prompt in document.get("prompts") or ():
            if prompt.get("chosen_model") == name:
                prompt["chosen_model"] = None
        if (copilot := document["config"].get("copilot")) and copilot.get("model") == name:
            document["config"] = document["config"] | {"copilot": copilot | {"enabled": False, "model": None}}


def contents_of(scenario: Scenario) -> list[str]:
    items = scenario.items.count()
    votes = Vote.objects.holding_work().filter(rater__scenario=scenario).count()
    return [
        ngettext("%(count)s item", "%(count)s items", items)
        % {"count": number_format(items, force_grouping=True)},
        ngettext(
            "%(count)s vote, with its note and history",
            "%(count)s votes, with their notes and history",
            votes,
        )
        % {"count": number_format(votes, force_grouping=True)},
    ]


def large_tables(scenario: Scenario) -> list[QuerySet[Any]]:
    return [
        # This goes first, to stop a share-out that is under way.
        PendingShareOut.objects.filter(scenario=scenario),
        Unit.objects.filter(item__scenario=scenario),
        scenario.items.all(),
        scenario.retired_units.all(),
        Revision.objects.filter(rater__scenario=scenario),
    ]


def set_aside(scenario: Scenario) -> Callable[[], None]:
    """Detaches the scenario's items and raters, and returns a function that deletes them in steps."""
    batch = ImportBatch.objects.create()
    scenario.items.update(scenario=None, batch=batch, phase=None)
    scenario.raters.update(scenario=None, batch=batch)
    return lambda: discard(batch)


def delete_contents(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    delete_large_scenario(task, report)
    for hook in hooks.contents_deleted:
        hook()
    return {}
