"""Imports a study that was finished elsewhere, as a new scenario with its items, raters and votes.

The scenario is stored first, and its votes follow. So this always runs as a background task: after a fault
it deletes the scenario again, and after a crash it goes on with the same scenario.
"""

import csv
import io
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.core.files.base import ContentFile
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.importing.drafts import storage
from labeling.importing.item_checks import read_items
from labeling.importing.item_shapes import ItemShape
from labeling.importing.readers.studies.study import Study, StudyChoices
from labeling.importing.scenario import storing
from labeling.importing.vote_cells import rater_key
from labeling.importing.votes import import_votes
from labeling.items.deletion import rulings_on
from labeling.models import Vote
from labeling.spreadsheets import guard_cell
from scenarios import limits
from scenarios.access import User, access_to, check_is_researcher
from scenarios.background.executing import run_task
from scenarios.background.files import read_upload_of
from scenarios.background.kinds import Kind, register, requested_kinds, user_of
from scenarios.background.running import mark_seen, request_task, run_unless_taken
from scenarios.background.steps import LeaseLostError, Reporter, step, store_result
from scenarios.db.transactions import write_transaction
from scenarios.document import Plan, read_plan
from scenarios.errors import Conflict, NotFound
from scenarios.files import UNSTORABLE
from scenarios.lifecycle import delete_scenario
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings

KIND = "import_study"
SECONDS_BETWEEN_CHECKS = 0.2
Result = dict[str, Any]


def import_study(
    file_name: str,
    data: bytes,
    owner: User,
    warnings: Warnings,
    choices: StudyChoices | None = None,
    *,
    dry_run: bool = False,
    report: Reporter | None = None,
) -> Result:
    """Returns the new scenario's id, as `scenario`, with its counts. A dry run has no id."""
    check_is_researcher(owner)
    choices = choices or StudyChoices()
    if dry_run:
        study = _read(file_name, data, choices, warnings, is_reviewed=False)
        return {"scenario": None} | _summary(study, checked(study, file_name)[0])
    arguments = task_arguments(file_name, choices)
    task, is_new = request_task(KIND, arguments, user=owner, upload=ContentFile(data), is_held=True)
    try:
        if is_new:
            run_task(task, report)
        else:
            run_unless_taken(task)
    finally:
        warnings.update(task.result.get("warnings", ()))
        # The caller has the outcome, so the home page need not show it.
        mark_seen(task)
    if task.state != BackgroundTask.State.DONE:
        raise Conflict(_("This import is already running."))
    return {key: value for key, value in task.result.items() if key != "warnings"}


def task_arguments(file_name: str, choices: StudyChoices) -> dict[str, Any]:
    return {"name": UNSTORABLE.sub("", file_name), "choices": choices.model_dump(mode="json")}


def without_options(message: str) -> str:
    """Removes the hints for the command, such as “(--order)”, from a message for a page."""
    return re.sub(r" \(--[a-z]+[^()]*\)", "", message)


def name_for(file_name: str) -> str:
    return UNSTORABLE.sub("", PurePath(file_name).stem).strip()[: limits.NAME_CHARACTERS] or _(
        "Imported study"
    )


def checked(study: Study, file_name: str) -> tuple[Plan, Sequence[ItemShape]]:
    document = study.document(study.choices.name.strip() or name_for(file_name))
    plan = read_plan(document, study.warnings)
    return plan, read_items(document["items"], type(plan.scenario.task), study.warnings)


def _read(name: str, data: bytes, choices: StudyChoices, warnings: Warnings, *, is_reviewed: bool) -> Study:
    study = Study(choices, warnings).read(name, data)
    if not is_reviewed:
        warnings.update(filter(None, [study.guessed_kind(), *study.guesses()]))
    return study


def _summary(study: Study, plan: Plan) -> Result:
    return {
        "name": plan.scenario.name,
        "answers": str(study.kind),
        "labels": study.config.get("labels", []),
        "dimensions": [name for name in study.votes if name],
        "items": len(study.found.items),
        "raters": len(study.votes_by_rater),
        "votes": study.votes_by_rater.total(),
        "left_out": {why.value: count for why, count in (+study.left_out).items()},
    }


def _import_in_task(task: BackgroundTask, report: Reporter) -> Result:
    warnings: Warnings = set()
    try:
        if "result" not in task.checkpoint:
            _store(task, report, warnings)
    except LeaseLostError:
        raise
    except BaseException as error:
        if _take_back(task):
            error.__notes__ = []  # They speak of votes that were stored.
        raise
    finally:
        task.result = {"warnings": sorted(warnings)}
    if "draft" in task.arguments:
        storage.remove_files_of(task)
    return task.checkpoint["result"]


def _store(task: BackgroundTask, report: Reporter, warnings: Warnings) -> None:
    check_is_researcher(owner := user_of(task))
    name, choices = task.arguments["name"], StudyChoices(**task.arguments["choices"])
    draft = storage.draft_of(task) if "draft" in task.arguments else None
    data = storage.first_upload_of(draft).read() if draft else read_upload_of(task)
    study = _read(name, data, choices, warnings, is_reviewed=draft is not None)
    plan, items = checked(study, name)
    summary, votes = _summary(study, plan), _votes_table(study, owner)
    del study, data
    if "scenario" not in task.checkpoint:
        with storing(plan, items, owner, report) as created, step(task, pauses=False):
            # `is_partly_stored` resumes a task that can neither go on nor delete, as on a full disk.
            task.checkpoint |= {"scenario": created.pk, "is_partly_stored": True}
    del items
    scenario = Scenario.objects.filter(pk=task.checkpoint["scenario"]).first()
    if scenario is None:
        raise NotFound(_("The scenario has been deleted."))
    _finish_follow_ups(scenario)
    import_votes(scenario, votes, {}, warnings, report=report)
    # After a preview, they are one notice, so that alpha stays in view.
    said = [without_options(" ".join(sorted(warnings)))] if draft and warnings else sorted(warnings)
    with write_transaction():
        if draft:
            storage.finish(draft, scenario)
        store_result(task, {"scenario": scenario.pk, **summary, "warnings": said})


def _finish_follow_ups(scenario: Scenario) -> None:
    """Runs or awaits the tasks that storing a large scenario has left, since the votes need all its items."""
    unfinished = BackgroundTask.objects.filter(scenario=scenario, ended_at=None)
    while follow_up := unfinished.exclude(kind__in=requested_kinds()).first():
        with suppress(LeaseLostError):
            run_unless_taken(follow_up)
        time.sleep(SECONDS_BETWEEN_CHECKS)


def _votes_table(study: Study, owner: User) -> bytes:
    """Writes the votes as `import_votes` reads them. It would refuse “Anna” beside the member “anna”."""
    own = owner.get_username()
    names = {name: own if rater_key(name) == rater_key(own) else name for name in study.found.rater_kinds}
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(("item_id", "rater", "rater_kind", "dimension", "value"))
    writer.writerows(
        map(guard_cell, (item, names[rater], study.found.rater_kinds[rater], dimension, value))
        for dimension, votes in study.votes.items()
        for (item, rater), values in votes.items()
        for value in values
    )
    return text.getvalue().encode()


def _take_back(task: BackgroundTask) -> bool:
    """Deletes the task's scenario, unless someone has worked in it. Returns whether none is left."""
    if "scenario" not in task.checkpoint:
        return True
    with write_transaction():
        # What is in memory may come from a transaction that failed.
        task.refresh_from_db(fields=["checkpoint"])
        if "result" in task.checkpoint:
            return False
        with step(task, pauses=False):
            task.checkpoint.pop("is_partly_stored", None)
            for scenario in Scenario.objects.filter(pk=task.checkpoint.get("scenario", 0)):
                decided = Vote.objects.filter(rater__scenario=scenario, decided_at__isnull=False)
                if decided.exists() or rulings_on(scenario.items.all()) or task.user is None:
                    return False
                delete_scenario(access_to(task.user, [scenario])[0])
            task.checkpoint.pop("scenario", None)
    return True


def _after_crash(task: BackgroundTask) -> str:
    """Cleans up after a task that is given up, since its own work is not called again."""
    return (
        ""
        if _take_back(task)
        else _("Its scenario was kept, because people have worked in it. It lacks votes.")
    )


def _next_page(task: BackgroundTask) -> str:
    if task.state == BackgroundTask.State.DONE:
        return evaluation_of(task.result["scenario"])
    if storage.has_failed_with_draft(task):
        return reverse("labeling:study-preview", args=[task.arguments["draft"]])
    return ""


def evaluation_of(scenario_id: int) -> str:
    try:
        return reverse("evaluation:page", args=[scenario_id])
    except NoReverseMatch:  # Another project has no Evaluation tab.
        return reverse("labeling:data", args=[scenario_id])


def register_kind() -> None:
    imported = gettext_lazy("The study was imported. Items: %(items)d, raters: %(raters)d, votes: %(votes)d.")
    kind = Kind(gettext_lazy("Importing a study"), imported, _next_page, after_crash=_after_crash)
    register(KIND, _import_in_task, kind)
