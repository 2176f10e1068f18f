"""The page of a background task, and the helper with which other pages start one."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.files import File
from django.core.files.storage import default_storage
from django.forms import BaseForm
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import NoReverseMatch, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from scenarios.background import files
from scenarios.background.cancelling import cancel
from scenarios.background.display import ShownTask, task_of
from scenarios.background.executing import run_task
from scenarios.background.kinds import access_of, kind_of, messages_of
from scenarios.background.running import leaves_work_to_workers, mark_seen, request_task, run_unless_taken
from scenarios.background.steps import LeaseLostError
from scenarios.disk import is_disk_full
from scenarios.errors import Conflict, Fault, NotFound, Refusal
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario
from scenarios.pages import add_refusal, page, read_only_page


def start_from_page(
    request: HttpRequest,
    kind: str,
    arguments: dict[str, Any],
    *,
    is_large: bool,
    scenario: Scenario | None = None,
    upload: File | None = None,
    key: str = "",
) -> BackgroundTask:
    """Leaves large work to the workers, and does small work at once. A refusal is stored in the task."""
    runs_here = not (is_large and leaves_work_to_workers())
    task, is_new = request_task(
        kind, arguments, user=request.user, scenario=scenario, upload=upload, key=key, is_held=runs_here
    )
    if is_new and runs_here:
        try:
            run_task(task)
        except Exception as error:
            if not (isinstance(error, Refusal | LeaseLostError) or (task.has_ended and is_disk_full(error))):
                mark_seen(task)
                raise
    return task


def response_for(request: HttpRequest, task: BackgroundTask) -> HttpResponse:
    """Redirects to the task's progress or, if it has ended, to the page that shows its result."""
    if task.has_ended and "file_name" not in task.result and (address := kind_of(task).next_page(task)):
        show_result(request, task)
        return redirect(address)
    return redirect("labeling:task", task.pk)


def show_result(request: HttpRequest, task: BackgroundTask, form: BaseForm | None = None) -> None:
    """Shows the result as messages. With a form, a failure is shown as its errors."""
    lines = messages_of(task)
    if form and task.state == BackgroundTask.State.FAILED:
        refusal = Refusal(task.result["message"])
        refusal.faults = [Fault(*fault) for fault in task.result["faults"]]
        add_refusal(form, refusal)
        del lines[0]
    for level, text in lines:
        messages.add_message(request, level, text)
    mark_seen(task)


@page
def task_page(request: HttpRequest, task_id: int) -> HttpResponse:
    task = task_of(request.user, task_id)
    if request.method == "POST":
        return _act(request, task)
    if (response := response_for(request, task))["Location"] != request.path:
        return response
    context = {"shown": ShownTask(task), "back": kind_of(task).next_page(task) or _home()}
    if task.state == BackgroundTask.State.FAILED or "warnings" in task.result:
        context["details"] = "\n".join(text for _level, text in messages_of(task)).split("\n")[1:]
    return render(request, "scenarios/background/page.html", context)


def _act(request: HttpRequest, task: BackgroundTask) -> HttpResponse:
    back = request.POST.get("next", "")
    goes_back = url_has_allowed_host_and_scheme(back, None) and back.startswith("/")
    if "run" in request.POST:
        with suppress(Refusal, LeaseLostError):
            run_unless_taken(task)
    elif "dismiss" in request.POST:
        mark_seen(task)
    elif "cancel" in request.POST:
        try:
            cancel(task)
        except Conflict as refusal:
            messages.warning(request, refusal.message)
        if task.is_cancelled and goes_back:
            show_result(request, task)
    return redirect(back) if goes_back else redirect("labeling:task", task.pk)


@read_only_page
def status(request: HttpRequest, task_id: int) -> HttpResponse:
    context = {"shown": ShownTask(task_of(request.user, task_id)), "here": request.GET.get("next", "")}
    return render(request, "scenarios/background/task.html", context)


@read_only_page
def download(request: HttpRequest, task_id: int) -> HttpResponse:
    return file_of(task_of(request.user, task_id))  # type: ignore[return-value]


def file_of(task: BackgroundTask) -> FileResponse:
    if not files.has_download(task):
        raise NotFound(_("The file is not available. An export can be downloaded for one day."))
    access_of(task, Can.VIEW_RESULTS)
    # The download must also work on a full disk, on which nothing can be marked.
    try:
        mark_seen(task)
    except Exception as error:
        if not is_disk_full(error):
            raise
    return FileResponse(
        default_storage.open(files.download_path(task)),
        as_attachment=True,
        filename=task.result["file_name"],
        content_type="application/octet-stream",
    )


def _home() -> str:
    try:
        return reverse("home")
    except NoReverseMatch:  # Another project has no page of this name.
        return "/"
