"""Row locks on items.

Raters take a shared lock on an item. Anything else that changes its units or votes takes an exclusive lock.
This only matters on PostgreSQL, because SQLite allows one writer at a time.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Item, Rater, Unit
from scenarios.db.statements import execute
from scenarios.db.transactions import LOCK_ON_A_NAME, take_turns_on
from scenarios.errors import Refusal

# A waiting request occupies one of the server's threads. So in each process, only this many labeling pages
# of a scenario wait for as long as it takes. The others give up when the longest wait has lasted so long.
MOST_WAITING = 2
PATIENCE_SECONDS = 0.3
SECONDS_BETWEEN_TRIES = 0.02

# When each of the waiting requests began to wait, by scenario id.
_waiting: dict[int | None, list[float]] = defaultdict(list)
_waiting_lock = threading.Lock()
_may_refuse = ContextVar("may_refuse", default=False)


class Busy(Refusal):
    status = 503
    code = "unavailable"


@contextmanager
def refusing_when_busy() -> Iterator[None]:
    """Allows `Busy` in the block. Use it only for a client that sends a refused request again."""
    token = _may_refuse.set(True)
    try:
        yield
    finally:
        _may_refuse.reset(token)


def lock_items(items: QuerySet[Item]) -> None:
    if connection.features.has_select_for_update:
        list(items.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))


def take_turn_of(rater: Rater) -> None:
    """Waits for the rater's other requests, and holds them back. Call it before locking any row."""
    take_turns_on(_name_of(rater))


def _name_of(rater: Rater) -> str:
    return f"rater {rater.pk}"


def share_item(item_id: int, rater: Rater | None) -> None:
    """Takes a shared lock on the item, for a transaction that writes only this rater's rows."""
    _share("id = %s", [item_id], rater)


def share_items_of(unit_ids: list[int]) -> None:
    """Takes shared locks on the units' items, to write a model's outputs and votes.

    These writers already run one at a time in each scenario.
    """
    if connection.features.has_select_for_update:
        of_the_units = f"id IN (SELECT item_id FROM {Unit._meta.db_table} WHERE id = ANY(%s))"
        # The best plan depends on the number of units, so the query is not prepared.
        with connection.cursor() as cursor:
            cursor.execute(f"{_select(of_the_units)} ORDER BY id FOR SHARE", [unit_ids])


def share_item_of(unit_id: int, rater: Rater) -> None:
    of_the_unit = f"id = (SELECT item_id FROM {Unit._meta.db_table} WHERE id = %s) AND scenario_id = %s"
    _share(of_the_unit, [unit_id, rater.scenario_id], rater)


def _select(condition: str) -> str:
    # The ORM has no shared lock.
    return f"SELECT id FROM {Item._meta.db_table} WHERE {condition}"


def _share(condition: str, keys: list[Any], rater: Rater | None) -> None:
    if not connection.features.has_select_for_update:
        return
    item = _select(condition)
    # Run one rater's requests one at a time: they can come from several tabs, or be sent twice. The lock in
    # FROM is taken before the one on the item.
    turn, names = (f"FROM {LOCK_ON_A_NAME}", [_name_of(rater)]) if rater else ("", [])

    def has_lock() -> bool:
        [(locked,)] = execute(f"SELECT ({item} FOR SHARE SKIP LOCKED) {turn}", [*keys, *names])
        return locked is not None or not execute(item, keys)

    if has_lock():
        return
    with _among_the_waiting(rater.scenario_id if rater else None) as waiting:
        if len(waiting) <= MOST_WAITING or not _may_refuse.get():
            execute(f"{item} FOR SHARE", keys)
            return
        while time.monotonic() < waiting[0] + PATIENCE_SECONDS:
            time.sleep(SECONDS_BETWEEN_TRIES)
            if has_lock():
                return
    raise Busy(_("This scenario is being changed right now. Try again in a few seconds."))


@contextmanager
def _among_the_waiting(scenario_id: int | None) -> Iterator[list[float]]:
    """Yields the times since which this request and the earlier ones have been waiting."""
    with _waiting_lock:
        _waiting[scenario_id].append(start := time.monotonic())
        so_far = list(_waiting[scenario_id])
    try:
        yield so_far
    finally:
        with _waiting_lock:
            _waiting[scenario_id].remove(start)
