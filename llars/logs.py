"""Logs say what failed and where in the code, and never with which text, key or token."""

import logging
import re
import traceback
from collections.abc import Iterator, Mapping

from django.db import InterfaceError, OperationalError

# A token in a path, and a query, which can hold the words of a search.
SECRET_PARTS = re.compile(r"(/(?:join|demo|set-password)/|(?<=\S)\?(?=\S))\S+")
CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
DATABASE_TROUBLE = (OperationalError, InterfaceError)


class Discreet(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        message = CREDENTIALS.sub("", SECRET_PARTS.sub(r"\1[hidden]", _message_of(record, error)))
        if isinstance(error, DATABASE_TROUBLE):
            # No fault of the code, and it comes with every request for as long as it lasts.
            message += f" The database cannot be used: {str(error).partition(chr(10))[0]}"
        elif error:
            message += "\n" + "".join(_trace_of(error)).rstrip()
        plain = {"msg": message, "args": None, "exc_info": None, "exc_text": None}
        return super().format(logging.makeLogRecord(vars(record) | plain))


def _message_of(record: logging.LogRecord, error: BaseException | None) -> str:
    if error and isinstance(record.args, Mapping):
        # Celery's way to report a task, with the exception's words among the arguments.
        return str(record.msg) % {**record.args, "exc": type(error).__name__}
    return record.getMessage()


def _trace_of(error: BaseException) -> Iterator[str]:
    """Without the exceptions' own words, since databases and parsers quote their input in them."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    for one in reversed(chain):
        yield "Traceback (most recent call last):\n"
        yield from traceback.format_tb(one.__traceback__)
        cause = f": {one.strerror}" if isinstance(one, OSError) and one.strerror else ""
        yield f"{type(one).__module__}.{type(one).__qualname__}{cause}\n"
