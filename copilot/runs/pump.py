"""Works off one connection's jobs, for as long as it holds the lease.

This thread alone uses the database, and each call has a thread of its own. A call's place is filled
only once its outcome is stored, so a crash repeats no more calls than the concurrency.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from datetime import timedelta
from queue import Empty, SimpleQueue

from django.db import connection as database
from django.utils import timezone

from copilot.models import Connection, Lane
from copilot.runs import lanes, ledger
from copilot.runs.calls import Call, prepare
from copilot.runs.pacing import Pacing
from copilot.runs.recording import record
from scenarios.transactions import write_transaction

TICK_SECONDS = 0.25
RENEWAL_SECONDS = 2
# How long an ending process waits for the calls under way.
GRACE_SECONDS = 5


def pump(connection_id: int, token: str, ending: threading.Event) -> None:
    try:
        lane = Lane.objects.filter(pk=connection_id, holder=token).select_related("connection").first()
        if lane:
            _Pump(lane, ending).run()
            lanes.release(connection_id, token)
    finally:
        if not database.in_atomic_block:
            database.close()


class _Pump:
    def __init__(self, lane: Lane, ending: threading.Event) -> None:
        self.lane, self.ending = lane, ending
        self.ready: deque[Call] = deque()
        self.flying: set[Call] = set()
        self.landed: SimpleQueue[Call] = SimpleQueue()
        self.pacing = Pacing()
        self.renewed = self.looked_in_vain = float("-inf")

    def run(self) -> None:
        while not self.ending.is_set() and self._holds_the_lease():
            self._launch()
            if self._refill():
                self._launch()
            if not (self.flying or ledger.open_jobs().filter(version__connection=self.lane.pk).exists()):
                return
            self._collect()
        deadline = time.monotonic() + GRACE_SECONDS
        while self.flying and time.monotonic() < deadline:
            self._collect()

    def _holds_the_lease(self) -> bool:
        if time.monotonic() - self.renewed < RENEWAL_SECONDS:
            return True
        self.renewed = time.monotonic()
        return lanes.renew(self.lane.pk, self.lane.holder)

    def _refill(self) -> bool:
        """Ahead of time, so that a free place need not wait for its prompt."""
        if self.ready or self._is_paused() or time.monotonic() - self.looked_in_vain < TICK_SECONDS:
            return False
        connection = self.lane.connection
        self.ready += prepare(connection.pk, connection.concurrency, [call.job.pk for call in self.flying])
        if not self.ready:
            self.looked_in_vain = time.monotonic()
        return bool(self.ready)

    def _launch(self) -> None:
        if self._is_paused():
            self.ready.clear()
        while self.ready and self._room() > 0:
            calls = [self.ready.popleft() for _place in range(min(len(self.ready), self._room()))]
            # Read now: the run may have been stopped, or the connection changed, since they were prepared.
            wanted = ledger.open_jobs().filter(pk__in=[call.job.pk for call in calls])
            jobs = {job.pk: job for job in wanted.select_related("version__connection")}
            for call in calls:
                if (job := jobs.get(call.job.pk)) and job.version.connection:
                    self.lane.connection = job.version.connection
                    self.flying.add(call)
                    threading.Thread(target=self._fly, args=[call, self.lane.connection], daemon=True).start()

    def _is_paused(self) -> bool:
        return self.lane.paused_until is not None and self.lane.paused_until > timezone.now()

    def _room(self) -> int:
        return self.lane.connection.concurrency - len(self.flying)

    def _fly(self, call: Call, connection: Connection) -> None:
        call.make(connection)
        self.landed.put(call)

    def _collect(self) -> None:
        """All that have landed go into one transaction."""
        calls: list[Call] = []
        with suppress(Empty):
            calls.append(self.landed.get(timeout=TICK_SECONDS))
            while True:
                calls.append(self.landed.get_nowait())
        if not calls:
            return
        with write_transaction():
            record(calls)
            for call in calls:
                self._pace(call)
        self.flying.difference_update(calls)
        self.looked_in_vain = float("-inf")

    def _pace(self, call: Call) -> None:
        if seconds := self.pacing.pause_after(call):
            until = timezone.now() + timedelta(seconds=seconds)
            self.lane.paused_until = max(until, self.lane.paused_until or until)
            Lane.objects.filter(pk=self.lane.pk).update(paused_until=self.lane.paused_until)
        if call.fault and self.pacing.gives_up_on(call.fault):
            ledger.stop(
                self.lane.connection.versions.filter(pk=call.version.pk), call.fault.cause, call.fault.detail
            )
