"""Starts background tasks, either for the workers or in the calling process."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from scenarios.access import User
from scenarios.background import files, leases
from scenarios.background.executing import run_task
from scenarios.background.steps import LeaseLostError, Reporter
from scenarios.db.transactions import take_turns_on, write_transaction
from scenarios.files import check_size
from scenarios.models import BackgroundTask, Scenario


@dataclass
class _Block:
    user: User | None
    started: list[BackgroundTask] = field(default_factory=list)


_left_to_workers: ContextVar[_Block | None] = ContextVar("left_to_workers", default=None)


@contextmanager
def in_background(user: User | None = None) -> Iterator[list[BackgroundTask]]:
    """Leaves the tasks that are started in the block to the workers, and collects them.

    Tasks that are started without a user become those of `user`.
    """
    outer = _left_to_workers.get()
    block = _Block(outer.user if outer and user is None else user)
    token = _left_to_workers.set(block)
    try:
        yield block.started
    finally:
        _left_to_workers.reset(token)


def leaves_work_to_workers() -> bool:
    return _left_to_workers.get() is not None


def has_left_work(kind: str) -> bool:
    """Returns whether this `in_background` block has left a task of this kind to the workers."""
    block = _left_to_workers.get()
    return block is not None and any(task.kind == kind for task in block.started)


def start_task(
    kind: str,
    arguments: dict[str, Any],
    *,
    scenario: Scenario | None = None,
    user: User | None = None,
    report: Reporter | None = None,
) -> BackgroundTask:
    """Stores a task. Outside `in_background`, this process runs it as soon as the transaction is committed.

    Routes, commands and scripts therefore return when the work is done, and get its refusal. If their
    process dies, a worker resumes the task.
    """
    block = _left_to_workers.get()
    task = new_task(kind, arguments, scenario, user or (block and block.user), is_held=block is None)
    with write_transaction():
        task.save()
    if block is None:
        transaction.on_commit(lambda: run_task(task, report))
    else:
        block.started.append(task)
    return task


def request_task(
    kind: str,
    arguments: dict[str, Any],
    *,
    user: User,
    scenario: Scenario | None = None,
    upload: File | None = None,
    key: str = "",
    is_held: bool = False,
) -> tuple[BackgroundTask, bool]:
    """Stores a task that a user asks for, unless the same one is unfinished. Also returns whether it is new.

    Tasks are the same if they have the same `key`, which by default stands for all the other arguments.
    The task is left to the workers, unless `is_held` says that the caller runs it.
    """
    check_size(upload.size if upload is not None else 0)
    task = new_task(kind, arguments, scenario, user, is_held=is_held)
    digest = hashlib.sha256(json.dumps([kind, arguments, user.pk, task.scenario_id], sort_keys=True).encode())
    for chunk in upload.chunks() if upload is not None else ():
        digest.update(chunk)
    task.key = key or digest.hexdigest()
    if upload is not None:
        task.upload = files.store_upload(upload)
    try:
        with write_transaction():
            take_turns_on(f"task {task.key}")
            if (same := unfinished_with(task.key).first()) is None:
                task.save()
    except BaseException:
        files.delete_upload(task)
        raise
    if same:
        files.delete_upload(task)
    return same or task, same is None


def unfinished_with(key: str) -> QuerySet[BackgroundTask]:
    return BackgroundTask.objects.filter(key=key, ended_at=None)


def new_task(
    kind: str, arguments: dict[str, Any], scenario: Scenario | None, user: User | None, *, is_held: bool
) -> BackgroundTask:
    task = BackgroundTask(
        kind=kind,
        arguments=arguments,
        scenario=scenario,
        user_id=user.pk if user else None,
        language=translation.get_language() or "",
    )
    if is_held:
        task.holder, task.held_until = leases.new_token(), timezone.now() + leases.LEASE
    return task


def run_unless_taken(task: BackgroundTask) -> None:
    """Runs a waiting task in this process, unless another process has started it."""
    if token := leases.lease(task.pk, even_if_queued=True):
        task.refresh_from_db()
        if task.holder != token:
            raise LeaseLostError
        run_task(task)


def try_again(tasks: QuerySet[BackgroundTask]) -> int:
    """Hands failed tasks to the workers again, which resume them from their checkpoints."""
    with write_transaction():
        return tasks.filter(state=BackgroundTask.State.FAILED).update(
            state=BackgroundTask.State.WAITING,
            starts=0,
            result={},
            holder="",
            held_until=timezone.now(),
            ended_at=None,
            is_seen=False,
        )


def mark_seen(task: BackgroundTask) -> None:
    with write_transaction():
        BackgroundTask.objects.filter(pk=task.pk, ended_at__isnull=False).update(is_seen=True)
