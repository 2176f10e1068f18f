"""The slots and the batch of jobs of one lease, as its holder sees them."""

import time
from collections import deque
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from copilot.models import Job, Lane, Lease
from copilot.runs import leases
from copilot.runs.budgets import Reservations
from copilot.runs.calls import Call, calls_for, versions_of
from copilot.runs.choosing import next_jobs
from copilot.runs.jobs import open_jobs
from copilot.runs.pacing import Pacing
from scenarios.db.statements import prepared, update
from scenarios.db.transactions import write_transaction

# Without a successor, as when all of a worker's threads are in use, a task ends after so many task times.
LONGEST_IN_TASK_TIMES = 3


class Batch:
    def __init__(self, lease: Lease, *, is_short: bool) -> None:
        self.lease, self.is_short = lease, is_short
        self.ready: deque[Call] = deque()
        self.reservations = Reservations()
        self.share = 0
        self.paused_until: datetime | None = None
        self.doubts_the_provider = False
        self.refreshed = float("-inf")

    @property
    def is_paused(self) -> bool:
        return self.paused_until is not None and self.paused_until > timezone.now()

    @property
    def calls_allowed(self) -> int:
        return 0 if self.is_paused else min(self.share, self.lease.slots)

    def refresh(self, in_flight: int, taken: Collection[int]) -> None:
        """Renews the lease, adjusts its slots, and prepares the next calls. `taken` jobs are being called."""
        with write_transaction():
            self.refreshed = time.monotonic()
            lane = leases.lock_lane.first(self.lease.lane_id)
            live = leases.live_leases(lane) if lane else []
            if lane is None or self.lease not in live:
                self.lease.is_ending, self.share, self.ready = True, 0, deque()
                return
            self.lease = live[live.index(self.lease)]
            self._end_if_too_old(live)
            self.share = leases.adjust(self.lease, live, lane.connection.concurrency, in_flight)
            self.paused_until, self.doubts_the_provider = lane.paused_until, Pacing(lane).doubts_the_provider
            # Calls are also prepared for slots that another lease has yet to free.
            size = 0 if self.is_paused else 2 * self.share - min(in_flight, self.share)
            self._keep(size)
            new = self._take_jobs(lane, size, taken, [one for one in live if one != self.lease])
        versions = versions_of([*new, *(call.job for call in self.ready)])
        # The key or the token limit may have changed.
        kept = [call.under(versions[call.version.pk]) for call in self.ready if call.version.pk in versions]
        calls = sorted([*kept, *calls_for(new, versions)], key=lambda call: call.job.can_wait)
        self.ready = deque(self.reservations.admit(self.lease, calls, taken))
        if len(self.ready) < len(calls):
            with write_transaction():
                leases.give_back({call.job.pk for call in {*calls} - {*self.ready}}, self.lease)

    def follow_completed_calls(self, in_flight: int) -> None:
        """Frees the slots beyond the share, and notices another worker's pause. Call it in a transaction."""
        if self.lease.slots > (slots := max(self.share, in_flight)):
            self.lease.slots = slots
            update(self.lease, "slots")
        [self.paused_until] = _pause.first(self.lease.lane_id) or [None]

    def has_slots_to_take(self) -> bool:
        """Whether others have freed slots of this lease's share. It is much cheaper than `refresh`."""
        stored = leases.leases_on(self.lease.lane_id)
        return sum(one.slots for one in stored) < _concurrency_of(self.lease.lane_id)

    def give_back(self) -> None:
        with write_transaction():
            self._keep(0)

    def _end_if_too_old(self, live: list[Lease]) -> None:
        is_old = timezone.now() - self.lease.created_at > LONGEST_IN_TASK_TIMES * leases.TASK_TIME
        if (
            self.is_short
            and is_old
            and not any(one.is_ending for one in live if one.process == self.lease.process)
        ):
            self.lease.is_ending = True
            update(self.lease, "is_ending")

    def _keep(self, size: int) -> None:
        """Keeps up to so many prepared calls whose run is still on, and gives the other jobs back."""
        keys = [call.job.pk for call in self.ready]
        still_open = dict(open_jobs().filter(pk__in=keys).values_list("pk", "run")) if keys else {}
        kept = [call for call in self.ready if still_open.get(call.job.pk) == call.job.run_id]
        self.ready = deque(kept[:size])
        leases.give_back({*keys} - {call.job.pk for call in self.ready}, self.lease)

    def _take_jobs(self, lane: Lane, size: int, taken: Collection[int], others: list[Lease]) -> list[Job]:
        room = size - len(self.ready)
        # Jobs that people wait for are taken even if the batch is full of others.
        room_for_urgent = size - sum(not call.job.can_wait for call in self.ready)
        if not room_for_urgent:
            return []
        due = next_jobs(lane, max(room, 1), [*taken, *(call.job.pk for call in self.ready)], others)
        chosen = [job for place, job in enumerate(due) if place < room or not job.can_wait]
        ours = leases.assign([job.pk for job in chosen], self.lease)
        if chosen and chosen[-1].run_id != lane.last_run:
            Lane.objects.filter(pk=lane.pk).update(last_run=chosen[-1].run_id)
        return [job for job in chosen if job.pk in ours]


@prepared
def _pause(key: int) -> QuerySet[Lane, Any]:
    return Lane.objects.filter(pk=key).values_list("paused_until")


@prepared
def _concurrency(key: int) -> QuerySet[Lane, Any]:
    return Lane.objects.filter(pk=key).values_list("connection__concurrency")


def _concurrency_of(key: int) -> int:
    return sum(concurrency for (concurrency,) in _concurrency(key))
