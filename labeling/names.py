"""Lists, sorts and numbers names, such as those of files, columns, items and raters."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from scenarios import limits
from scenarios.db.search import fold
from scenarios.files import UNSTORABLE

NAMES_LISTED = 10
LISTED_CHARACTERS = 300


def cleaned(name: str) -> str:
    # macOS writes "ä" as two characters, which would give the same file another id.
    return unicodedata.normalize("NFC", UNSTORABLE.sub("", name))


def listed(names: Iterable[object], most: int = NAMES_LISTED) -> str:
    """Returns the first names for a message, and says how many more there are."""
    every = list(names)
    first = ", ".join(Truncator(cleaned(str(one))).chars(LISTED_CHARACTERS) for one in every[:most])
    if len(every) <= most:
        return first
    return _("%(names)s and %(count)d more") % {"names": first, "count": len(every) - most}


def by_number(name: str) -> str:
    """Returns a key that sorts "Interview 2" before "Interview 10". Only equal names have the same key."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), fold(name)) + "\0" + name


def numbered(name: str) -> Iterator[str]:
    """Yields "Anna", "Anna (2)", "Anna (3)" and so on, shortened so that the number fits."""
    yield name
    for number in count(2):
        ending = f" ({number})"
        yield name[: limits.NAME_CHARACTERS - len(ending)] + ending
