"""Parses the cells of a votes table, accepting the spellings that people and their programs use."""

import re
from collections.abc import Container, Mapping
from unicodedata import category, normalize

from django.utils.translation import gettext as _

from labeling.importing.readers.rater_columns import MISSING
from labeling.names import listed
from scenarios.errors import InvalidInput
from scenarios.files import parse_json
from scenarios.tasktypes.dimensions import Dimension

NO_NUMBER = MISSING - {""}
IDS_LISTED = 20
LABEL_SEPARATOR = re.compile(r"([,;|#+/\n])")
# The most separators that one label's name is expected to contain.
SEPARATORS_IN_A_NAME = 5
NUMBER = r"(?P<number>[+−-]?[0-9]+(?:[.,][0-9]+)?)"
# "5 - Good", "5 (Good)" and "Good (5)". A name has no digit, so that "3 or 4" is not read as 3.
NAMED_POINTS = (
    re.compile(rf"{NUMBER}\s*(?P<mark>[-–—=:.(]?)\s*(?P<name>[^\W\d][^\d()]*)\)?"),
    re.compile(rf"(?P<name>[^\W\d][^\d(]*)(?P<mark>\(){NUMBER}\)"),
)


def match(text: str, names: Mapping[str, str], column: str) -> str:
    """Returns the id that `text` refers to.

    That is the exact id, or else the only id that differs just in spelling, or the only id with this name.
    """
    if text in names:
        return text
    # pandas writes an integer column that has missing values as 1.0, 2.0.
    sought = {_plain(text), re.sub(r"^(-?[0-9]+)[.,]0$", r"\1", _plain(text))}
    alike = [id_ for id_ in names if _plain(id_) in sought] or [
        id_ for id_, name in names.items() if _plain(name) in sought
    ]
    if len(alike) != 1:
        ids = listed(names, IDS_LISTED)
        if not text.strip():
            raise InvalidInput(
                _("The column %(column)s is missing or empty. It must contain one of these values: %(ids)s.")
                % {"column": column, "ids": ids}
            )
        raise InvalidInput(
            _("The %(column)s “%(text)s” is not one of %(ids)s.")
            % {"column": column, "text": text[:80], "ids": ids}
        )
    return alike[0]


def point_of(text: str, scale: Dimension) -> float:
    typed = text.strip().replace("−", "-")
    if not re.fullmatch(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]{1,2})?", typed):
        raise InvalidInput(_("The value “%(text)s” is not a number.") % {"text": text[:80]})
    if (
        re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", typed)
        and int(re.sub("[.,]", "", typed)) <= scale.categories[-1].id
    ):
        raise InvalidInput(
            _(
                "The separator in “%(text)s” could mark decimals or thousands. "
                "Write the value without a separator."
            )
            % {"text": typed}
        )
    return float(typed.replace(",", "."))


def point_in_words(text: str, scale: Dimension, named: Mapping[str, set[float]]) -> float:
    """Reads a number, the name of a point, or both. `named` has the points for each name's spelling."""
    try:
        return point_of(text, scale)
    except InvalidInput:
        spelling = spelling_of(text)
        if len(named.get(spelling, ())) == 1:
            return min(named[spelling])
        both = next(filter(None, (one.fullmatch(spelling[:1000]) for one in NAMED_POINTS)), None)
        if not (any(map(str.isalpha, spelling)) and (named or (both and both["mark"]))):
            raise
    values = {"text": text[:80], "names": ", ".join(list(named)[:IDS_LISTED])}
    if both is None or not (both["mark"] or both["name"].strip() in named):
        cause = _(
            "The value “%(text)s” is neither a number nor the name of one point. The names are: %(names)s."
        )
        raise InvalidInput(cause % values)
    point, meant = point_of(both["number"], scale), named.get(both["name"].strip())
    # The file's scale may run the other way round.
    if point not in meant if meant else any(point in points for points in named.values()):
        cause = _(
            "In “%(text)s”, the name does not belong to that point of this scenario’s scale. "
            "Check that the file uses the same scale, and write the number alone."
        )
        raise InvalidInput(cause % values)
    return point


def labels_in(text: str, known: Container[str] = ()) -> list[str]:
    """Splits a cell with several labels. A separator inside a `known` spelling does not split."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        try:
            return [str(part) for part in parse_json(text)]
        except InvalidInput:
            # pandas writes a list as Python does.
            quoted = re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", text[1:-1])
            return ["".join(groups) for groups in quoted]
    pieces, labels, start = LABEL_SEPARATOR.split(text), [], 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 2 * SEPARATORS_IN_A_NAME + 1), start, -2)
        end = next((end for end in ends if spelling_of("".join(pieces[start:end])) in known), start + 1)
        labels.append("".join(pieces[start:end]).strip())
        start = end + 1
    return list(dict.fromkeys(filter(None, labels)))


def spelling_of(text: str) -> str:
    return " ".join(_plain(text).split())


def rater_key(name: str) -> str:
    """Returns what is left of a name without its case, spaces, Unicode form and closing punctuation."""
    visible = (one for one in normalize("NFKC", name).casefold() if category(one) != "Cf")
    return "".join("".join(visible).split()).rstrip(".,;:")


def is_no_number(text: str) -> bool:
    return text.strip().casefold() in NO_NUMBER


def number_in(text: str) -> str | None:
    return None if is_no_number(text) else text.strip().removesuffix("%").replace(",", ".")


def milliseconds_in(text: str) -> str | None:
    if is_no_number(text):
        return None
    # "1.000" is one or a thousand, depending on who wrote it.
    whole = re.fullmatch(r"([0-9]+)([.,]00?)?", text.strip())
    if whole is None:
        raise InvalidInput(
            _("time_ms must be a whole number without thousands separators, not “%(text)s”.")
            % {"text": text[:80]}
        )
    return whole[1]


def _plain(text: str) -> str:
    return normalize("NFC", text.strip().casefold())
