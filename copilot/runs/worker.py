"""Makes the calls of one lease.

Only this thread uses the database, and each call runs in its own thread. A new call starts only after the
previous reply is saved to its job, which is one small write. So a crash repeats only the calls in flight.
The answers are stored from the replies in batches, while other calls are in flight.
"""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from django.db import connection as database
from django.utils import timezone

from copilot.models import Lease
from copilot.runs import leases
from copilot.runs.batches import Batch
from copilot.runs.calls import Call
from copilot.runs.pacing import Pacing
from copilot.runs.recording import keep_replies, record
from scenarios.db.transactions import write_transaction

TICK_SECONDS = 0.25
RENEWAL_SECONDS = leases.RENEWAL.total_seconds()
LULL_SECONDS = 0.015
MOST_UNRECORDED = 64
# No call starts later than this after the last check that its run is on and the lease is held.
FRESH_SECONDS = 0.4
# How long a worker that is shutting down waits for the calls in flight.
GRACE_SECONDS = 5


def make_calls(connection_id: int, token: str, ending: threading.Event, *, is_short: bool = False) -> None:
    """Works until the connection has no jobs, `ending` is set, or a later lease has taken over."""
    try:
        if lease := Lease.objects.filter(lane=connection_id, token=token).first():
            _skip_disk_flushes()
            _Worker(Batch(lease, is_short=is_short), ending).run()
            leases.release(connection_id, token)
    finally:
        if not database.in_atomic_block:
            database.close()


def _skip_disk_flushes() -> None:
    """Lets this thread's SQLite commits return before they are on the disk, until it closes its connection.

    The next call and every rater would wait for each flush. The commits still survive `kill -9`, and a
    rater's save flushes them too. A power cut can undo the latest ones, whose calls are then repeated.
    """
    if database.vendor == "sqlite" and not database.in_atomic_block:
        with database.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=NORMAL")


# The released name.
pump = make_calls


class _Worker:
    def __init__(self, batch: Batch, ending: threading.Event) -> None:
        self.batch, self.ending = batch, ending
        self.in_flight: set[Call] = set()
        self.to_send: SimpleQueue[Call | None] = SimpleQueue()
        self.completed: SimpleQueue[Call] = SimpleQueue()
        self.unrecorded: list[Call] = []
        self.threads = 0

    def run(self) -> None:
        try:
            while not self.ending.is_set() and self._step():
                pass
            self.batch.give_back()
            deadline = time.monotonic() + GRACE_SECONDS
            while self.in_flight and time.monotonic() < deadline:
                self._collect(TICK_SECONDS)
            self._record()
        finally:
            for _thread in range(self.threads):
                self.to_send.put(None)

    def _step(self) -> bool:
        """Starts calls and waits a moment for replies. Returns whether there is more to do."""
        batch = self.batch
        if self._age() > FRESH_SECONDS:
            self._catch_up()
        self._launch()
        if not (self.in_flight or self.unrecorded or batch.ready) and self._is_done():
            return False
        lacks_slots = batch.lease.slots < batch.share
        has_idle_slots = len(self.in_flight) < batch.calls_allowed
        if self._collect(self._seconds_to_wait(lacks_slots)) and len(self.unrecorded) < MOST_UNRECORDED:
            # Catching up is slow, so it waits for a moment when no reply arrives, unless calls have run out.
            if not (batch.ready or has_idle_slots) and batch.calls_allowed:
                self._catch_up()
        elif (
            self._age() > FRESH_SECONDS / 2
            or len(self.unrecorded) >= MOST_UNRECORDED
            or (self.unrecorded and not (self.in_flight and batch.ready))
            or (lacks_slots and batch.has_slots_to_take())
        ):
            self._launch()
            self._catch_up()
        return True

    def _age(self) -> float:
        return time.monotonic() - self.batch.refreshed

    def _seconds_to_wait(self, lacks_slots: bool) -> float:
        if self.unrecorded:
            return LULL_SECONDS
        if lacks_slots:
            # Slots of fast calls are freed at once. The longer it takes, the less a small delay matters.
            waited = (timezone.now() - self.batch.lease.created_at).total_seconds()
            return min(max(waited / 50, LULL_SECONDS), TICK_SECONDS)
        return TICK_SECONDS

    def _is_done(self) -> bool:
        key = self.batch.lease.lane_id
        if self.batch.lease.is_ending:
            return True
        if leases.connections_with_work([key]):
            return False
        # The next run starts with a full allowance of failures.
        with write_transaction():
            if lane := leases.lock_lane.first(key):
                Pacing(lane).forget_failures()
                lane.rejections = 0
                lane.save()
        return True

    def _catch_up(self) -> None:
        self._record()
        self.batch.refresh(len(self.in_flight), [call.job.pk for call in self.in_flight])

    def _launch(self) -> None:
        # On a slow machine, preparing the calls can itself take longer than FRESH_SECONDS.
        is_held = self._age() < leases.LEASE.total_seconds() / 2
        while is_held and self.batch.ready and len(self.in_flight) < self.batch.calls_allowed:
            self.in_flight.add(call := self.batch.ready.popleft())
            call.is_in_doubt = self.batch.doubts_the_provider
            call.follows_an_answer = bool(call.version.calls or self.unrecorded)
            self.to_send.put(call)
            if self.threads < len(self.in_flight):
                self.threads += 1
                threading.Thread(target=self._make_calls, daemon=True).start()

    def _make_calls(self) -> None:
        while call := self.to_send.get():
            call.make()
            self.completed.put(call)

    def _collect(self, seconds: float) -> bool:
        calls: list[Call] = []
        with suppress(Empty):
            calls.append(self.completed.get(timeout=seconds))
            while True:
                calls.append(self.completed.get_nowait())
        self.in_flight.difference_update(calls)
        self.unrecorded += calls
        if any(call.fault or self.batch.reservations.is_exceeded_by(call) for call in calls):
            # The fault may pause the connection or stop the run, and its job may be the next one. After a
            # call that cost more than expected, the budget may no longer pay for the prepared calls.
            self._record()
            self.batch.give_back()
            self.batch.refreshed = float("-inf")
        elif calls:
            with write_transaction():
                keep_replies(calls)
                self.batch.follow_completed_calls(len(self.in_flight))
        return bool(calls)

    def _record(self) -> None:
        calls, self.unrecorded = self.unrecorded, []
        if calls:
            with write_transaction():
                record(calls)
