"""The background tasks that import metadata. After a crash, they store what is still missing."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from labeling.importing.drafts import storage
from labeling.importing.readers.item_files import Choices
from labeling.importing.readers.uploads import Upload, files_in
from labeling.metadata.changes import MetadataImport, import_metadata, store_updates
from labeling.metadata.drafts import Preview, plan_of
from labeling.metadata.files import read_updates
from scenarios.background.files import read_upload_of
from scenarios.background.kinds import Kind, access_of, register
from scenarios.background.steps import Reporter, store_result
from scenarios.db.transactions import write_transaction
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings


def plan_of_upload(
    scenario: Scenario, data: bytes, options: dict[str, Any], warnings: Warnings
) -> MetadataImport:
    """Reads a file or a JSON body that was sent to the API, and stores nothing."""
    files = files_in([Upload.of("file", data)], warnings)
    updates = read_updates(files, Choices.among(options), type(scenario.task), warnings)
    return import_metadata(scenario, updates, warnings, dry_run=True)


def reply_of(counts: dict[str, int], warnings: Warnings) -> dict[str, Any]:
    return {"created": 0, "replaced": 0, **counts, "warnings": sorted(warnings)}


def import_upload(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    scenario, warnings = access_of(task, Can.EDIT).scenario, set[str]()
    plan = plan_of_upload(scenario, read_upload_of(task), task.arguments, warnings)
    return reply_of(_store(scenario, plan, task, report), warnings)


def import_draft(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    if "result" not in task.checkpoint:
        scenario, draft = access_of(task, Can.EDIT).scenario, storage.draft_of(task)
        counts = _store(scenario, plan_of(scenario, draft, task.arguments["typed"], Preview()), task, report)
        with write_transaction():
            storage.finish(draft, scenario)
            store_result(task, counts)
    storage.remove_files_of(task)
    return task.checkpoint["result"]


def _store(
    scenario: Scenario, plan: MetadataImport, task: BackgroundTask, report: Reporter
) -> dict[str, int]:
    # After a crash, the new plan counts the items that this task has changed as unchanged.
    counts = task.checkpoint.setdefault("counts", plan.counts())
    # The first step saves this, so that the task can no longer be cancelled.
    task.checkpoint["is_partly_stored"] = True
    store_updates(scenario, plan.updates, report, task)
    return counts


def _next_page(task: BackgroundTask) -> str:
    if not task.scenario_id:
        return ""
    if storage.has_failed_with_draft(task):
        return reverse("labeling:import-metadata", args=[task.scenario_id, task.arguments["draft"]])
    return reverse("labeling:data", args=[task.scenario_id])


def register_kinds() -> None:
    done = _(
        "Metadata imported. Changed items: %(changed)d, unchanged: %(unchanged)d, unknown ids: %(unknown)d."
    )
    kind = Kind(_("Importing metadata"), done, _next_page)
    register("import_metadata", import_upload, kind)
    register("import_metadata_draft", import_draft, kind)
