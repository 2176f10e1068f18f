import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

_sqlite_writers = threading.Lock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """A transaction that waits its turn.

    SQLite makes a second writer sleep and poll, so under load an unlucky save takes seconds. A lock
    hands over at once. Inside a transaction the database is ours already, and waiting could deadlock.
    """
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writers if queues else nullcontext(), transaction.atomic():
        yield
