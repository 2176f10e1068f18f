"""Which background tasks a user sees, and what a page says about each."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from scenarios.access import User, scenarios_granting, scenarios_of
from scenarios.background import files
from scenarios.background.cancelling import cancellable
from scenarios.background.kinds import Kind, kind_of, messages_of, requested_kinds
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario

UNTAKEN_AFTER = timedelta(seconds=10)
TASKS_LISTED = 10
State = BackgroundTask.State


def tasks_of(user: User) -> QuerySet[BackgroundTask]:
    """Returns the user's tasks, and the follow-ups in the scenarios that they edit.

    A result can quote a scenario's data, so it is hidden from a user who no longer manages the scenario.
    """
    is_follow_up = ~Q(kind__in=requested_kinds())
    may_know = (
        Q(scenario=None)
        | Q(scenario__in=scenarios_granting(user, Can.VIEW_RESULTS))
        | (is_follow_up & Q(scenario__in=scenarios_of(user)))
    )
    concerns_editors = is_follow_up & Q(scenario__in=scenarios_granting(user, Can.EDIT))
    tasks = BackgroundTask.objects.filter((Q(user=user) & may_know) | concerns_editors)
    return tasks.select_related("scenario").order_by("-pk")


def task_of(user: User, task_id: int) -> BackgroundTask:
    task = tasks_of(user).filter(pk=task_id).first()
    if task is None:
        raise NotFound(_("There is no such task. Tasks are deleted a week after they end."))
    return task


def listed_for(user: User, scenario: Scenario | None = None) -> list["ShownTask"]:
    """Returns the unfinished tasks, and those whose result the user has not seen."""
    has_news = Q(ended_at=None) | (Q(is_seen=False) & (Q(kind__in=requested_kinds()) | Q(state=State.FAILED)))
    if scenario:
        has_news &= Q(scenario=scenario)
    # Nearly always there is none, which this finds out with a much simpler query.
    if not BackgroundTask.objects.filter(has_news).exists():
        return []
    listed: dict[object, ShownTask] = {}
    for task in tasks_of(user).filter(has_news).defer("arguments", "checkpoint")[:TASKS_LISTED]:
        # Each change of the team starts a share-out, and one bar is enough for them.
        listed.setdefault(task.key or (task.kind, task.scenario_id, task.has_ended), ShownTask(task))
    return list(listed.values())


@dataclass
class ShownTask:
    task: BackgroundTask

    @property
    def kind(self) -> Kind:
        return kind_of(self.task)

    @property
    def percent(self) -> int | None:
        return min(100, 100 * self.task.done // self.task.total) if self.task.total else None

    @cached_property
    def is_untaken(self) -> bool:
        """Whether the task has been free or queued for so long that no worker seems to run."""
        task = self.task
        # While the broker is down, a worker keeps leasing the task without being able to start it.
        is_queued = task.state == State.WAITING and task.holder and not task.result
        since = task.created_at if is_queued else task.held_until or task.created_at
        return not task.has_ended and since < timezone.now() - UNTAKEN_AFTER

    @cached_property
    def can_be_cancelled(self) -> bool:
        return not self.task.has_ended and cancellable(self.task).exists()

    @cached_property
    def has_download(self) -> bool:
        return files.has_download(self.task)

    @property
    def has_expired(self) -> bool:
        return "file_name" in self.task.result and not self.has_download

    @property
    def outcome(self) -> str:
        """Returns the first line of the result. The task's page has the rest."""
        return messages_of(self.task)[0][1].partition("\n")[0]
