"""Stores a draft: its files and the form input. A background task imports it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict
from django.utils import timezone
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from labeling.importing.drafts.speakers import last_import, roles_in
from labeling.importing.readers.archives import too_many_files
from labeling.importing.readers.uploads import Upload
from labeling.models import Draft, DraftFile
from labeling.names import by_number
from scenarios import limits
from scenarios.access import User
from scenarios.background.leases import renewed
from scenarios.background.running import request_task, unfinished_with
from scenarios.background.steps import Reporter
from scenarios.db.transactions import write_transaction
from scenarios.disk import store_file
from scenarios.errors import Conflict, NotFound
from scenarios.files import UNSTORABLE, check_size
from scenarios.models import BackgroundTask, Scenario

FOLDER = "drafts"
COLUMN_PREFIX = "column:"
# How long an unfinished upload to the Data tab is kept. The wizard's drafts do not expire.
KEPT_FOR = timedelta(days=1)
STALLED_AFTER = timedelta(minutes=5)


def own_draft(user: User, draft_id: int, *kinds: Draft.Kind) -> Draft:
    draft = Draft.objects.filter(user=user, pk=draft_id).first()
    if draft is None or (kinds and draft.kind not in kinds):
        raise no_such_draft()
    return draft


def no_such_draft() -> NotFound:
    return NotFound(_("There is no such draft. It may have been finished or discarded."))


def drafts_without_scenario(user: User, kind: Draft.Kind) -> QuerySet[Draft]:
    return Draft.objects.filter(user=user, scenario=None, kind=kind)


def new_draft(
    user: User, files: Sequence[File], scenario: Scenario | None = None, kind: Draft.Kind = Draft.Kind.ITEMS
) -> Draft:
    sweep_drafts()
    check_size(sum(file.size for file in files))
    typed = _choices_made_for(scenario) if kind == Draft.Kind.ITEMS else {}
    with write_transaction():
        draft = Draft.objects.create(user=user, scenario=scenario, kind=kind, typed=typed)
    try:
        add_files(draft, files)
    except Exception:
        discard_draft(draft)
        raise
    return draft


def _choices_made_for(scenario: Scenario | None) -> dict[str, Any]:
    """Returns the column mapping and the roles of the last import, which probably suit a new file too."""
    last = last_import(scenario) if scenario else None
    return last.typed if last else {}


def uploaded_files(request: HttpRequest) -> list[File]:
    """Returns the uploaded files. Those from a folder are named by their paths, and sorted by them."""
    files = request.FILES.getlist("file")
    try:
        paths = json.loads(request.POST.get("paths", "[]"))
        named = [File(file, str(path)) for file, path in zip(files, paths, strict=True)]
    except (ValueError, TypeError):
        return list(files)
    return sorted(named, key=lambda file: by_number(str(file.name)) if "/" in str(file.name) else "")


def add_files(draft: Draft, files: Sequence[File]) -> None:
    """Adds all the files or none."""
    stored = list(draft.files.all())
    if files and len(stored) + len(files) > limits.FILES_AT_ONCE:
        raise too_many_files()
    check_size(sum(one.file.size for one in stored) + sum(file.size for file in files))
    added = []
    try:
        for file in files:
            name = UNSTORABLE.sub("", file.name or "")[-limits.NAME_CHARACTERS :]
            added.append(DraftFile(draft=draft, name=name, file=store_file(f"{FOLDER}/{uuid4().hex}", file)))
        with write_transaction():
            DraftFile.objects.bulk_create(added)
    except Exception:
        for one in added:
            default_storage.delete(str(one.file))
        raise


def uploads_of(draft: Draft) -> list[Upload]:
    return [Upload(one.name, one.file.size, partial(_content_of, one)) for one in draft.files.all()]


def first_upload_of(draft: Draft) -> Upload:
    """Returns the one file of a draft of votes or of a study."""
    for upload in uploads_of(draft):
        return upload
    raise no_such_draft()


def _content_of(stored: DraftFile) -> bytes:
    with stored.file.open("rb") as file:
        return file.read()


def remove_files(files: Sequence[DraftFile]) -> None:
    for one in files:
        with write_transaction():
            one.delete()
        one.file.delete(save=False)


def discard_draft(draft: Draft) -> None:
    remove_files(list(draft.files.all()))
    with write_transaction():
        draft.delete()


def sweep_drafts() -> None:
    """Deletes expired drafts, and the files of drafts that were deleted with their account or scenario."""
    old = timezone.now() - KEPT_FOR
    expiring = Q(scenario__isnull=False, is_finished=False) | Q(kind=Draft.Kind.CODEBOOK)
    for draft in Draft.objects.filter(expiring, touched_at__lt=old):
        if not is_running(draft):
            discard_draft(draft)
    kept = set(DraftFile.objects.values_list("file", flat=True))
    for name in default_storage.listdir(FOLDER)[1] if default_storage.exists(FOLDER) else ():
        path = f"{FOLDER}/{name}"
        if path not in kept and default_storage.get_modified_time(path) < timezone.now() - STALLED_AFTER:
            default_storage.delete(path)


def typed_in(draft: Draft, form: str) -> Any:
    return MultiValueDict(draft.typed[form]) if form in draft.typed else None


@contextmanager
def editing(draft: Draft) -> Iterator[None]:
    """Locks the draft and reloads its `typed` and `configs`. Changes to them are stored afterwards."""
    with write_transaction():
        now = Draft.objects.select_for_update().filter(pk=draft.pk).first() or draft
        draft.typed, draft.configs = now.typed, now.configs
        yield
        Draft.objects.filter(pk=draft.pk, is_finished=False).update(
            typed=draft.typed, configs=draft.configs, touched_at=timezone.now()
        )


def remember(draft: Draft, forms: dict[str, QueryDict | None], configs: dict[str, Any] | None = None) -> None:
    """Stores the input of each form. None in place of a form's data deletes its stored input."""
    with editing(draft):
        typed = draft.typed | {name: data and storable(data) for name, data in forms.items()}
        draft.typed = {name: data for name, data in typed.items() if data is not None}
        draft.configs |= configs or {}


def task_key(draft: Draft) -> str:
    return f"draft {draft.pk}"


def task_arguments(draft: Draft) -> dict[str, Any]:
    return {"draft": draft.pk, "files": list(draft.files.values_list("pk", flat=True))}


def running_task(draft: Draft) -> BackgroundTask | None:
    return unfinished_with(task_key(draft)).first()


def is_running(draft: Draft) -> bool:
    return running_task(draft) is not None


def has_draft(task: BackgroundTask) -> bool:
    return Draft.objects.filter(pk=task.arguments["draft"], is_finished=False).exists()


def has_failed_with_draft(task: BackgroundTask) -> bool:
    """Returns whether the user can go back to the preview of a failed task, and try again."""
    return task.state == BackgroundTask.State.FAILED and "draft" in task.arguments and has_draft(task)


def draft_of(task: BackgroundTask) -> Draft:
    """Returns the draft that a task imports, if it still has the files that the user confirmed."""
    draft = own_draft(task.user, task.arguments["draft"])
    if draft.is_finished:
        raise Conflict(_("This upload has already been imported."))
    if task_arguments(draft)["files"] != task.arguments.get("files"):
        raise Conflict(_("The draft’s files changed in the meantime. Nothing was stored. Try again."))
    return draft


def remove_files_of(task: BackgroundTask) -> None:
    remove_files(list(DraftFile.objects.filter(draft=task.arguments["draft"])))


@contextmanager
def running(draft: Draft) -> Iterator[Reporter]:
    """Marks the draft's import as running, for a program that imports it itself."""
    task, is_new = request_task(
        "import_draft", {"draft": draft.pk}, user=draft.user, key=task_key(draft), is_held=True
    )
    if not is_new:
        raise Conflict(_("This import is already running."))

    def report(done: int, total: int) -> None:
        task.done, task.total = done, total

    try:
        if not has_draft(task):
            raise Conflict(_("This upload has already been imported."))
        with renewed(task):
            yield report
        remove_files_of(task)
    finally:
        with write_transaction():
            task.delete()


def finish(draft: Draft, scenario: Scenario) -> None:
    columns = {
        key: value for key, value in draft.typed.get("columns", {}).items() if key.startswith(COLUMN_PREFIX)
    }
    typed: dict[str, Any] = {"columns": columns} | ({"roles": roles} if (roles := roles_in(draft)) else {})
    with write_transaction():
        Draft.objects.filter(pk=draft.pk).update(is_finished=True, scenario=scenario, typed=typed, configs={})


def storable(data: QueryDict) -> dict[str, list[str]]:
    return {
        UNSTORABLE.sub("", name): [UNSTORABLE.sub("", str(value)) for value in values]
        for name, values in data.lists()
        if name != "csrfmiddlewaretoken"
    }
