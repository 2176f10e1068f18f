"""Write transactions and named locks.

On PostgreSQL, writers run concurrently. To avoid deadlocks, they all acquire locks in this order: a name
(`take_turns_on`), scenarios by primary key, a scenario's items by primary key, and then anything else. Code
that locks more than one item must hold the lock on their scenario. Never wait for a lock inside a
`functools.cached_property`: before Python 3.12 it holds a lock of its own, which the database cannot see.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import OperationalError, connection, transaction

from scenarios.db.statements import execute

LOCK_ON_A_NAME = "pg_advisory_xact_lock(hashtextextended(UPPER(%s), 0))"
POLL_MILLISECONDS = 5
LARGE_CACHE_KIB = 256 * 1024
_sqlite_writers = threading.Lock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """Opens a transaction. On SQLite, it first waits for this process's other writers.

    SQLite makes a second writer sleep and poll, so under load a save can take seconds. A thread lock is
    handed over at once. A nested transaction skips the lock: it already has the database, and waiting could
    deadlock.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with ExitStack() as lock, ExitStack() as atomic:
        lock.enter_context(_sqlite_writers)
        _begin_on_sqlite(atomic)
        # The lock is released before the other commit callbacks run, because they may write too.
        transaction.on_commit(lock.close)
        yield


def _begin_on_sqlite(stack: ExitStack) -> None:
    """Waits for a writer in another process, up to the database's timeout.

    SQLite alone would soon poll only every 100 ms, and so miss the pauses between the steps of long work.
    """
    connection.ensure_connection()
    database = connection.connection
    [(timeout,)] = database.execute("PRAGMA busy_timeout")
    deadline = time.monotonic() + timeout / 1000
    database.execute(f"PRAGMA busy_timeout = {POLL_MILLISECONDS}")
    try:
        while True:
            try:
                return stack.enter_context(transaction.atomic())
            except OperationalError as error:
                # The low byte is the error's primary code.
                code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
                if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
    finally:
        database.execute(f"PRAGMA busy_timeout = {timeout}")


@contextmanager
def large_write() -> Iterator[None]:
    """Enlarges SQLite's cache for a statement that changes many rows and cannot be divided into steps.

    With the usual 2 MB, it would write the pages of each index again and again.
    """
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    database = connection.connection
    [(usual,)] = database.execute("PRAGMA cache_size")
    database.execute(f"PRAGMA cache_size = -{LARGE_CACHE_KIB}")
    try:
        yield
    finally:
        database.execute(f"PRAGMA cache_size = {usual}")


def take_turns_on(name: str) -> None:
    """Locks a name until the transaction ends.

    Use it when there is no row to lock, or when locking the row would block other work.
    """
    if connection.vendor == "postgresql":
        execute(f"SELECT {LOCK_ON_A_NAME}", [name])
