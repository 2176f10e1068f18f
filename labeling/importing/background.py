"""The background tasks that import items or votes, and that create or duplicate a scenario.

Each stores its result in the transaction that makes its work visible. So after a crash, the work is either
done and not repeated, or starts again from the beginning. Only the votes of stored raters become visible in
steps, and importing their file again stores the rest.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.importing.cases import read_items_for
from labeling.importing.cutting import Cutting
from labeling.importing.drafts import storage
from labeling.importing.drafts.preview import Look, items_of, settle_same_ids
from labeling.importing.drafts.speakers import remember_roles
from labeling.importing.item_uploads import items_in_uploads
from labeling.importing.items import ItemImport, store_items
from labeling.importing.readers.item_files import Choices, items_in
from labeling.importing.readers.uploads import Upload
from labeling.importing.readers.vote_files import VoteChoices
from labeling.importing.roles import apply_roles, roles_named
from labeling.importing.same_ids import check_nothing_is_replaced
from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes_with, what_is_stored
from labeling.lifecycle import Copy, duplicate_scenario
from scenarios.background.files import read_upload_of
from scenarios.background.kinds import Kind, access_of, register, user_of
from scenarios.background.steps import Reporter, store_result
from scenarios.background.views import start_from_page
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.files import parse_json
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings
from scenarios.status import check_not_archived

# Up to these sizes, a page does the work at once, because it takes about a second.
UNITS_AT_ONCE = 5_000
DRAFT_BYTES_AT_ONCE = 2 * 1024 * 1024
# For a file that has not been read yet. A workbook of this size can have several thousand rows.
UPLOAD_BYTES_AT_ONCE = 200 * 1024

Result = dict[str, Any]


def _once(
    work: Callable[[BackgroundTask, Reporter, Warnings], None],
) -> Callable[[BackgroundTask, Reporter], Result]:
    """Skips work whose result is stored. Its warnings are kept after a refusal, which they may explain."""

    @wraps(work)
    def run(task: BackgroundTask, report: Reporter) -> Result:
        warnings: Warnings = set()
        try:
            if "result" not in task.checkpoint:
                work(task, report, warnings)
        finally:
            task.result = {"warnings": sorted(warnings)}
        return task.checkpoint["result"]

    return run


def import_draft(task: BackgroundTask, report: Reporter) -> Result:
    if "result" not in task.checkpoint:
        scenario, draft = access_of(task, Can.EDIT).scenario, storage.draft_of(task)
        cutting = task.arguments["cutting"] and Cutting(*task.arguments["cutting"])
        look = Look()
        items = items_of(draft, type(scenario.task), cutting, look)
        settle_same_ids(draft, scenario, items, look)
        if look.waits_for_answer:
            raise Conflict(
                _("Another import changed these items in the meantime. Nothing was stored. Try again.")
            )

        def finish(plan: ItemImport) -> None:
            storage.finish(draft, scenario)
            store_result(task, plan.counts())

        store_items(scenario, items, set(), report=report, when_stored=finish)
    storage.remove_files_of(task)
    return task.checkpoint["result"]


@_once
def import_item_file(task: BackgroundTask, report: Reporter, warnings: Warnings) -> None:
    """Imports an uploaded file or, if the task names no file, the JSON body of a request."""
    scenario, given = access_of(task, Can.EDIT).scenario, task.arguments
    check_not_archived(scenario)
    task_type, roles = type(scenario.task), roles_named(given.get("role", ()))
    if "name" in given:
        choices = Choices.among(given)
        raw = items_in_uploads(
            scenario, [Upload.of(given["name"], read_upload_of(task))], choices, roles, warnings
        )
    else:
        raw = items_in(parse_json(read_upload_of(task)), task_type, warnings)
        apply_roles(raw, roles, {}, warnings)
    items = read_items_for(
        scenario, raw, warnings, Cutting.if_given(given.get("speaker", []), given.get("cut"))
    )
    del raw
    if not given.get("replace", True):
        check_nothing_is_replaced(scenario, items)

    def finish(plan: ItemImport) -> None:
        remember_roles(scenario, roles)
        store_result(task, plan.counts() | {"warnings": sorted(warnings)})

    store_items(scenario, items, warnings, report=report, when_stored=finish)


def import_vote_file(task: BackgroundTask, report: Reporter) -> Result:
    """Imports the task's upload, or the file of its draft."""
    result = _store_votes(task, report)
    if "draft" in task.arguments:
        storage.remove_files_of(task)
    return result


@_once
def _store_votes(task: BackgroundTask, report: Reporter, warnings: Warnings) -> None:
    scenario, given = access_of(task, Can.EDIT).scenario, task.arguments
    draft = storage.draft_of(task) if "draft" in given else None
    data = storage.first_upload_of(draft).read() if draft else read_upload_of(task)
    choices = VoteChoices.among(given)
    counts = import_votes_with(scenario, data, choices, warnings, report=report, task=task)
    with write_transaction():
        if draft:
            storage.finish(draft, scenario)
        store_result(task, asdict(counts) | {"warnings": sorted(warnings)})


@_once
def create_from_file(task: BackgroundTask, report: Reporter, warnings: Warnings) -> None:
    create_scenario(parse_json(read_upload_of(task)), user_of(task), warnings, report, task=task)


@_once
def duplicate(task: BackgroundTask, report: Reporter, warnings: Warnings) -> None:
    warnings.update(task.arguments.get("warnings", ()))
    duplicate_scenario(access_of(task, Can.EDIT), Copy(**task.arguments["copy"]), warnings, report, task=task)


def duplicate_from_page(request: HttpRequest, scenario: Scenario, copy: Copy) -> BackgroundTask:
    is_large = copy.items and scenario.items.count_units() > UNITS_AT_ONCE
    return start_from_page(
        request, "duplicate", {"copy": copy.model_dump()}, is_large=is_large, scenario=scenario
    )


def _data_tab(task: BackgroundTask) -> str:
    return reverse("labeling:data", args=[task.scenario_id]) if task.scenario_id else ""


def _after_draft(task: BackgroundTask) -> str:
    if task.scenario_id and storage.has_failed_with_draft(task):
        preview = "labeling:import-votes" if task.kind == "import_votes" else "labeling:import"
        return reverse(preview, args=[task.scenario_id, task.arguments["draft"]])
    return _data_tab(task)


def overview_of_result(task: BackgroundTask) -> str:
    """Returns the address of the scenario that the task created, or else of the one that it belongs to."""
    if (scenario_id := task.result.get("scenario", task.scenario_id)) is None:
        return ""
    return overview_of(scenario_id)


def overview_of(scenario_id: int) -> str:
    try:
        return reverse("workspace", args=[scenario_id])
    except NoReverseMatch:  # Another project has no Overview tab.
        return reverse("labeling:data", args=[scenario_id])


def register_kinds() -> None:
    importing = gettext_lazy("Importing items")
    imported = gettext_lazy(
        "Imported. New items: %(created)d, replaced: %(replaced)d, unchanged: %(unchanged)d."
    )
    register("import_draft", import_draft, Kind(importing, imported, _after_draft))
    register("import_items", import_item_file, Kind(importing, imported, _data_tab))
    imported = gettext_lazy(
        "Imported. New votes: %(created)d, changed: %(changed)d, unchanged: %(unchanged)d."
    )
    kind = Kind(gettext_lazy("Importing votes"), imported, _after_draft, after_crash=what_is_stored)
    register("import_votes", import_vote_file, kind)
    created = gettext_lazy("The scenario was created.")
    kind = Kind(gettext_lazy("Creating a scenario"), created, overview_of_result)
    register("create_scenario", create_from_file, kind)
    created = gettext_lazy("The scenario was duplicated without its votes. The copy is “%(name)s”.")
    register("duplicate", duplicate, Kind(gettext_lazy("Duplicating"), created, overview_of_result))
