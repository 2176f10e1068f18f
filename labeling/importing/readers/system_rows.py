"""Recognises a table that has a row for each output: the case, the system and what it wrote."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from django.utils.translation import gettext as _

from labeling.importing.readers import column_guesses as guesses
from labeling.importing.readers.candidate_columns import ALONE
from labeling.importing.readers.item_fields import Columns, Field
from labeling.importing.readers.table import Table
from labeling.names import listed

CASES = "item_id id case case_id prompt_id question_id doc_id document_id example_id fall fall_id fall_nr"
# What R, pandas and spreadsheets write for a missing value.
FILLERS = {"NA", "NaN", "nan", "None", "null", "NULL", "#N/A"}
ROWS_SEARCHED = 200_000
SYSTEMS = "source system model system_name model_name system_id model_id modell generated_by"


def system_rows_in(
    table: Table, sample: Mapping[str, Sequence[str]], chosen: Columns, *, by_prompt: bool
) -> Columns:
    """Returns the columns of the case, the system and the output, or nothing if the table is of another kind.

    `chosen` are the user's choices. With `by_prompt`, rows without an id belong together by their prompt.
    """
    forms = {column: guesses.usual_form(column) for column in sample if column not in chosen}

    def columns(field: Field, names: str) -> list[str]:
        named = [column for name in names.split() for column, form in forms.items() if form == name]
        return [column for column, one in chosen.items() if one == field and column in sample] or named

    outputs = columns(Field.CANDIDATE, guesses.OUTPUTS) or [
        one for one in forms if ALONE.fullmatch(forms[one])
    ]
    systems = [one for one in columns(Field.SOURCE, SYSTEMS) if not guesses.has_long_texts(sample[one])]
    if not (outputs and systems) or [*chosen.values()].count(Field.CANDIDATE) > 1:
        return {}
    cases = dict.fromkeys(columns(Field.ID, CASES), Field.ID)
    if by_prompt and not cases:
        cases = dict.fromkeys(columns(Field.TEXT, guesses.INPUTS), Field.TEXT)
    for case, field in cases.items():
        if _has_two_outputs(table, [case, systems[0], outputs[0]]):
            return {case: field, systems[0]: Field.SOURCE, outputs[0]: Field.CANDIDATE}
    return {}


def _has_two_outputs(table: Table, columns: Sequence[str]) -> bool:
    """Looks for a case in which two systems wrote different things.

    A sample is not enough, because a table often lists all outputs of one system before those of the next.
    """
    places = [*map(table.columns.index, columns)]
    first: dict[int, tuple[int, int]] = {}
    for _number, cells in islice(table.rows(), ROWS_SEARCHED):
        case, system, output = (hash(cells[place]) for place in places)
        other = first.setdefault(case, (system, output))
        if cells[places[0]].strip() and system != other[0] and output != other[1]:
            return True
    return False


def doubts_about(systems: Iterable[str], outputs: Iterable[str]) -> Iterator[str]:
    """Yields warnings about cells that are read as they are, but may be meant otherwise."""
    spellings = defaultdict(list)
    for name in sorted({*systems}):
        spellings[re.sub(r"[\s_-]|\.$", "", unicodedata.normalize("NFKC", name).casefold())].append(name)
    if "" in spellings:
        yield _("Some outputs have no system, so they count for none in the leaderboard.")
    if alike := [" / ".join(names) for names in spellings.values() if len(names) > 1]:
        words = _("These names are read as different systems. If they are one, spell them alike: %(names)s.")
        yield words % {"names": listed(alike)}
    if fillers := FILLERS.intersection(outputs):
        words = _(
            "Raters will see “%(text)s” as an output. If it means that there is none, empty those cells."
        )
        yield words % {"text": min(fillers)}
