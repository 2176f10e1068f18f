"""Keeps a scenario's prompt versions and their raters consistent with its settings."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import islice
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from copilot.call_settings import keeps_answers, settings_of
from copilot.models import Connection, Job, Prompt, PromptExample, Suggestion, Version
from copilot.prompts.examples import codebook_examples, link_codebook_examples, usable_examples
from copilot.prompts.history import keep_revision
from copilot.prompts.picking import pick_examples, store_examples
from copilot.prompts.spec import spec_of
from copilot.runs import jobs
from labeling.assignment.raters import free_name
from labeling.items.locks import lock_items
from labeling.models import Item, Rater, Unit, Vote
from labeling.voting.write import LOOKUP_BATCH, Changes, Decision, write_votes
from scenarios.access import lock_scenario
from scenarios.background.running import has_left_work
from scenarios.db.deleting import delete_in_steps
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.models import Scenario, Status
from scenarios.tasktypes.prompting import Prompting


def chosen_prompt(scenario: Scenario) -> Prompt:
    found = scenario.prompts.filter(Q(is_chosen=True) | Q(name=Prompt.DEFAULT)).order_by("-is_chosen").first()
    return found or Prompt(scenario=scenario, name=Prompt.DEFAULT)


def prompt_named(scenario: Scenario, name: str) -> Prompt:
    if prompt := scenario.prompts.filter(name=name).first():
        return prompt
    cause = _("This scenario has no prompt named “%(name)s”.")
    raise InvalidInput(cause % {"name": name}, field="prompts", code="no_prompt")


def of_the_chosen_prompt(scenario: Scenario) -> QuerySet[Version]:
    """Returns the chosen prompt's current versions, in one query."""
    has_choice = Exists(Prompt.objects.filter(scenario=scenario, is_chosen=True))
    is_chosen = Q(prompt__is_chosen=True) | Q(~has_choice, prompt__name=Prompt.DEFAULT)
    return Version.objects.filter(is_chosen, scenario=scenario, is_current=True)


def current_versions(scenario: Scenario) -> list[Version]:
    """Returns the chosen prompt's current version for each model, starting with the co-pilot's."""
    stored = of_the_chosen_prompt(scenario).select_related("connection__lane", "rater", "prompt")
    by_name = {version.name: version for version in stored.prefetch_related("runs")}
    return [by_name[name] for name in scenario.model_names if name in by_name]


def versions_for(scenario: Scenario, prompts: Sequence[str], models: Sequence[str]) -> list[Version]:
    """Returns the current version of each pair, ready to be run. It creates those that are missing.

    No prompts mean the chosen one, and no models mean all of the scenario's.
    """
    with write_transaction():
        scenario = lock_scenario(scenario)
        names = list(dict.fromkeys(models)) or scenario.model_names
        for name in names:
            if name not in scenario.model_names:
                cause = _("“%(name)s” is neither the co-pilot nor an LLM assessor of this scenario.")
                raise InvalidInput(cause % {"name": name}, field="models", code="no_model")
        wanted = _prompts_named(scenario, prompts)
        for prompt in wanted:
            if awaits_examples(scenario, prompt):
                store_examples(prompt, pick_examples(scenario, prompt))
        follow_scenario(scenario, also=[(prompt.pk, name) for prompt in wanted for name in names])
        stored = scenario.model_versions.filter(is_current=True, prompt__in=wanted)
        by_pair = {
            (one.prompt_id, one.name): one
            for one in stored.select_related("connection__lane", "rater", "prompt")
        }
        return [by_pair[prompt.pk, name] for prompt in wanted for name in names]


def preview_versions(scenario: Scenario, prompts: Sequence[str], models: Sequence[str]) -> list[Version]:
    """Works like `versions_for`, but saves nothing. It also takes models that the scenario lacks."""
    versions = []
    for prompt in _prompts_named(scenario, prompts):
        picked = pick_examples(scenario, prompt) if awaits_examples(scenario, prompt) else None
        for name in dict.fromkeys(models or scenario.model_names):
            stored, version, fields = _planned(scenario, name, prompt, picked)
            version = version or Version(scenario=scenario, prompt=prompt, name=name, number=_next(stored))
            for field, value in fields.items():
                setattr(version, field, value)
            versions.append(version)
    return versions


def _prompts_named(scenario: Scenario, names: Sequence[str]) -> list[Prompt]:
    return [prompt_named(scenario, name) for name in dict.fromkeys(names)] or [chosen_prompt(scenario)]


def awaits_examples(scenario: Scenario, prompt: Prompt) -> bool:
    """Whether the prompt lacks examples, and can take more without outdating an answer."""
    return (
        prompt.examples > 0
        and len(usable_examples(scenario, prompt)) < prompt.examples
        and not any(map(_is_used, prompt.versions.filter(is_current=True)))
    )


def follow_settings(before: Scenario, after: Scenario) -> None:
    """Updates the versions, runs and trials after the scenario's settings have changed."""
    link_codebook_examples(after, codebook_examples(after).keys() - codebook_examples(before).keys())
    follow_scenario(after)
    if after.fixed_status == Status.ARCHIVED:
        jobs.stop(after.model_versions.all())
    if after.task.config != before.task.config:
        after.model_versions.trials().delete()


def follow_scenario(scenario: Scenario, also: Collection[tuple[int, str]] = ()) -> None:
    """Updates the versions to match the settings. A new version makes no calls until someone starts it.

    The chosen prompt has a version for each model. Another prompt gets one when `also` names its id with
    the model.
    """
    _follow_config(scenario)
    stored, chosen = scenario.model_versions, chosen_prompt(scenario)
    if chosen.chosen_model and chosen.chosen_model not in scenario.llm_assessors:
        scenario.prompts.update(chosen_model="")
    if not (scenario.model_names or stored.exists()):
        return
    # Without the lock, a concurrent split could miss a starting run, or delete a unit that gets a job.
    lock_items(scenario.items.all())
    retire(stored.filter(is_current=True).exclude(name__in=scenario.model_names))
    pairs = {*stored.values_list("prompt", "name"), *also}
    for prompt in scenario.prompts.order_by("pk"):
        for name in scenario.model_names:
            if prompt == chosen or (prompt.pk, name) in pairs:
                version = _version_for(scenario, name, prompt)
                _update_rater(
                    scenario, version, is_assessor=name in scenario.llm_assessors, counts=prompt == chosen
                )
    # A model that has left the scenario still counts with its last version under the chosen prompt.
    raters = Rater.objects.filter(version__scenario=scenario)
    raters.filter(is_superseded=False).exclude(version__prompt=chosen).update(is_superseded=True)
    raters.filter(is_superseded=True, version__prompt=chosen, version__was_last=True).update(
        is_superseded=False
    )
    # A former assessor that never voted would otherwise remain as an empty column.
    raters.filter(is_assessor=False, revisions=None).delete()


def retire(versions: QuerySet[Version]) -> None:
    """Ends the runs of current versions that get no successor. Their answers and votes are kept."""
    jobs.clear(versions)
    Rater.objects.filter(version__in=versions).update(is_assessor=False)
    versions.update(is_current=False, was_last=True)


def _follow_config(scenario: Scenario) -> None:
    given = scenario.task.prompting or Prompting()
    texts = {"text": given.prompt or "", "codebook": given.codebook or ""}
    keep_revision(scenario.prompts.update_or_create(name=Prompt.DEFAULT, defaults=texts)[0])


def _planned(
    scenario: Scenario, name: str, prompt: Prompt, picked: Sequence[PromptExample] | None = None
) -> tuple[list[Version], Version | None, dict[str, Any]]:
    """Returns the pair's versions with the last one first, the one that fits, and the fields it must have."""
    stored = list(prompt.versions.filter(name=name).order_by("-is_current", "-number"))
    last, connection = next(iter(stored), None), Connection.objects.filter(name=name).first()
    model = connection.model if connection else last.spec["model"] if last else ""
    settings = settings_of(connection) if connection else last.settings if last else {}
    spec_for = cache(lambda one: spec_to_keep(scenario, one, model, picked))
    version = last
    if not (last and (last.spec, last.settings) == (spec_for(last), settings)):
        # Undoing a change restores the earlier version, so that its answers are not paid for again. Several
        # versions fit if they differ only in a token limit that has been raised.
        fitting = [one for one in stored if fits(one, spec_for(one), settings)]
        version = max(fitting, key=lambda one: one.suggestions.count(), default=None)
    spec = (
        spec_for(version)
        if version
        else spec_of(scenario, name, model, prompt=prompt, picked=picked).model_dump()
    )
    return stored, version, {"spec": spec, "settings": settings, "connection": connection, "is_current": True}


def _next(stored: Sequence[Version]) -> int:
    return max((one.number or 0 for one in stored), default=0) + 1


def _version_for(scenario: Scenario, name: str, prompt: Prompt) -> Version:
    """Returns the version for the present settings, and makes it the current one."""
    stored, version, fields = _planned(scenario, name, prompt)
    if stored and stored[0] != version:
        version = _replace(stored[0], version)
    version = version or Version(scenario=scenario, prompt=prompt, name=name, number=_next(stored))
    for field, value in fields.items():
        setattr(version, field, value)
    version.save(update_fields=[*fields] if version.pk else None)
    prompt.versions.filter(name=name, was_last=True).update(was_last=False)
    return version


def _is_used(version: Version) -> bool:
    return bool(version.calls or version.runs.exists() or version.suggestions.exists())


def spec_to_keep(
    scenario: Scenario,
    version: Version,
    model: str,
    picked: Sequence[PromptExample] | None = None,
    edited: Prompt | None = None,
) -> dict[str, Any]:
    """Returns the spec that the version must have to stay in use, if need be with an `edited` prompt.

    Once it is started, it goes on offering labels that are merged later, so a merge outdates no answer.
    """
    merged = version.spec.get("merged", ()) if _is_used(version) else None
    prompt, texts = edited or version.prompt, edited.prompting if edited else None
    spec = spec_of(scenario, version.name, model, texts, merged=merged, prompt=prompt, picked=picked)
    return spec.model_dump()


def fits(version: Version, spec: dict[str, Any], settings: dict[str, Any]) -> bool:
    return version.spec == spec and keeps_answers(version.settings, settings)


def _replace(last: Version, earlier: Version | None) -> Version | None:
    """Ends the last version's run. Returns the stored version that takes its place, if there is one."""
    jobs.clear(Version.objects.filter(pk=last.pk))
    last.refresh_from_db()
    if last.calls or last.suggestions.exists():
        last.is_current = False
        last.save(update_fields=["is_current"])
    elif earlier:
        Rater.objects.filter(version=last, votes=None).delete()
        last.delete()
    else:
        # A version without calls or suggestions is reused instead of being kept as history.
        return last
    return earlier


def _update_rater(scenario: Scenario, version: Version, *, is_assessor: bool, counts: bool) -> None:
    """Creates or updates the version's rater. Each version votes as a separate rater."""
    older = Rater.objects.filter(
        version__in=scenario.model_versions.filter(name=version.name, prompt=version.prompt).exclude(
            pk=version.pk
        )
    )
    older.update(is_assessor=False, is_superseded=True)
    Rater.objects.filter(version=version, is_superseded=counts).update(is_superseded=not counts)
    if version.rater is None and is_assessor:
        wanted = version.title if version.number == 1 else str(version)
        version.rater = Rater.objects.create(
            scenario=scenario, name=free_name(scenario, wanted), kind=Rater.Kind.LLM, is_superseded=not counts
        )
        version.save(update_fields=["rater"])
    if (rater := version.rater) and rater.is_assessor != is_assessor:
        rater.is_assessor = is_assessor
        rater.save(update_fields=["is_assessor"])
        # The suggestions that it made as the co-pilot become its votes, without new calls.
        voted = Vote.objects.filter(rater=rater, unit=OuterRef("unit"))
        unvoted = iter(version.suggestions.filter(~Exists(voted)).defer("raw_reply") if is_assessor else ())
        while batch := list(islice(unvoted, LOOKUP_BATCH)):
            vote_as(rater, batch)


def vote_as(rater: Rater, suggestions: Sequence[Suggestion]) -> None:
    """Turns suggestions into votes. Those on checks are only for the co-pilot's card."""
    on_checks = Unit.objects.filter(item__in=Item.objects.checks().filter(scenario=rater.scenario_id))
    skipped = set(on_checks.filter(pk__in=[one.unit_id for one in suggestions]).values_list("pk", flat=True))
    decisions = []
    for one in (one for one in suggestions if one.unit_id not in skipped):
        changes = Changes(value=one.value, note=one.rationale, time_ms=one.time_ms or 0)
        decisions.append(
            Decision(one.unit_id, changes, one.created_at, is_own=True, blind=True, positions=one.positions)
        )
    write_votes(rater, decisions)


def set_aside(scenario: Scenario) -> Callable[[], None]:
    """Stops the runs of a scenario that is being deleted, and returns a function that deletes the rest.

    If a worker deletes the units, their suggestions go with them, and `delete_leftovers` follows.
    """
    jobs.stop(scenario.model_versions.all())
    keys = list(scenario.model_versions.values_list("pk", flat=True))

    def remove() -> None:
        if not has_left_work("delete_scenario"):
            delete_in_steps(Version.objects.filter(pk__in=keys))
        delete_leftovers()

    return remove


def delete_leftovers() -> None:
    """Deletes the prompts of deleted scenarios, and those of their versions that no unit refers to."""
    is_empty = [~Exists(model.objects.filter(version=OuterRef("pk"))) for model in (Suggestion, Job)]
    delete_in_steps(Version.objects.filter(*is_empty, scenario=None))
    delete_in_steps(Prompt.with_deleted.filter(scenario=None))
