"""Recognises the columns of a sheet that hold one rater's votes each, and the cells that hold no vote."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from labeling.importing.readers.table import Table

# How R, pandas, SPSS, spreadsheets and people write a missing value.
MISSING = frozenset(
    (
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "#nv",
        "<na>",
        "nan",
        "null",
        "none",
        "k.a.",
        "k. a.",
        ".",
        "-",
        "–",
        "—",
    )
)
# Names of a column of answers that do not say whose answers they are.
ANSWER_NAMES = frozenset(
    "value values label labels code codes answer category class score rating choice vote votes annotation "  # noqa: SIM905
    "wert kode antwort kategorie bewertung".split()
)
# A column with one of these words in its name is about the item, or sums up the raters.
OTHER_WORDS = frozenset(
    "id ids nr index unnamed row text content message sentence utterance prompt title speaker role "  # noqa: SIM905
    "note notes comment comments remark remarks reason rationale explanation confidence time date "
    "gold truth true correct expected reference consensus majority final adjudicated resolved settled "
    "agree agreed agreement disagreement mean median average avg sum total count "
    "meta metadata source phase cluster group condition batch round split age gender language "
    "unit segment einheit nummer zeile inhalt nachricht satz titel sprecher notiz notizen kommentar "
    "anmerkung bemerkung begründung datum goldstandard referenz konsens mehrheit übereinstimmung "
    "mittelwert summe quelle gruppe bedingung runde alter geschlecht sprache".split()
)
CELLS_SAMPLED = 200
ANSWER_CHARACTERS = 80


def is_missing(text: str, labels: Collection[str] = ()) -> bool:
    """Returns whether the cell is empty or says `NA` or the like. One of the `labels` is never missing."""
    word = text.strip().casefold()
    return word in MISSING and not (word and any(word == label.strip().casefold() for label in labels))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def may_name_a_rater(column: str) -> bool:
    """Returns False for a column without a name, and for names such as `text`, `gold_label` and `notes`."""
    is_unnamed = re.fullmatch(r"#\d+", column)
    return (
        not is_unnamed and column.casefold() not in ANSWER_NAMES and OTHER_WORDS.isdisjoint(words_of(column))
    )


def filled_cells(table: Table) -> dict[str, list[str]]:
    """Returns each column's first cells that are not missing, however far down a rater begins."""
    cells_of: list[list[str]] = [[] for _column in table.columns]
    wanted = list(range(len(cells_of)))
    for count, (_number, cells) in enumerate(table.records(), start=1):
        for place in wanted:
            if place < len(cells) and cells[place] and not is_missing(cells[place]):
                cells_of[place].append(cells[place].strip()[:1000])
        if count % CELLS_SAMPLED == 0:
            wanted = [place for place in wanted if len(cells_of[place]) < CELLS_SAMPLED]
            if not wanted:
                break
    return dict(zip(table.columns, cells_of, strict=True))


def holds_answers(cells: Sequence[str], is_answer: Callable[[str], bool]) -> bool:
    """Half of the cells suffice, so that a typo is reported as a fault, and does not hide its column."""
    answers = set(filter(is_answer, set(cells)))
    return bool(cells) and 2 * sum(cell in answers for cell in cells) >= len(cells)


def rater_columns(cells_of: Mapping[str, Sequence[str]]) -> list[str]:
    """Guesses the raters' columns from `filled_cells`, for a sheet whose labels are not known yet.

    They are the largest group of columns that share their short values. Tell the user which they are.
    """
    short = {
        column: [cell.casefold() for cell in cells]
        for column, cells in cells_of.items()
        if may_name_a_rater(column) and holds_answers(cells, lambda cell: len(cell) <= ANSWER_CHARACTERS)
    }
    groups: list[tuple[list[str], set[str]]] = []
    for column in sorted(short, key=lambda column: -len(short[column])):
        for columns, values in groups:
            if holds_answers(short[column], values.__contains__):
                columns.append(column)
                values.update(short[column])
                break
        else:
            groups.append(([column], set(short[column])))
    largest = max((columns for columns, _values in groups), key=len, default=[])
    if len(largest) > 2:
        # The first column founded the group, and may merely include the answers, as ids from 1 to 40 do.
        values = {cell for column in largest[1:] for cell in short[column]}
        largest = largest if holds_answers(short[largest[0]], values.__contains__) else largest[1:]
    return [column for column in short if column in largest] if len(largest) > 1 else []
