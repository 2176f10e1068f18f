"""Decides what each column of a study contains: as the user says, as the format says, or by a guess."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean, median

from django.utils.translation import gettext as _

from labeling.importing.readers import item_columns
from labeling.importing.readers.rater_columns import (
    ANSWER_CHARACTERS,
    ANSWER_NAMES,
    filled_cells,
    holds_answers,
    may_name_a_rater,
    rater_columns,
    words_of,
)
from labeling.importing.readers.studies.export import Export, Role, Roles
from labeling.importing.readers.table import plain
from scenarios.errors import InvalidInput

# Column names, each list in order of preference.
ID_NAMES = "item_id id text_id doc_id task_id unit_id item nr nr. no no. nummer fall case".split()  # noqa: SIM905
TEXT_NAMES = (
    "text content sentence utterance message tweet post body response satz nachricht inhalt äußerung".split()  # noqa: SIM905
)
RATER_WORDS = ("rater", "coder", "annotator", "judge", "labeler", "kodierer", "codierer", "bewerter")
RATER_NAMES = [f"{word}{end}" for word in RATER_WORDS for end in ("", "_id", "_name")]
NOTE_WORDS = frozenset(("notes", "remarks", "notizen", "anmerkungen", "bemerkungen"))
FEWEST_NUMBERED_ROWS = 5
SCORE = re.compile(r"-?[0-9]{1,9}([.,][0-9]+)?")
# In a sheet with a column for each rater, these name the author of the text.
PERSON_NAMES = (
    "worker_id",
    "workerid",
    "worker",
    "user",
    "user_id",
    "username",
    "participant",
    "name",
    "person",
)
BY_NAME = {
    "dimension": Role.DIMENSION,
    "rater_kind": Role.RATER_KIND,
    "cluster": Role.CLUSTER,
    "span_id": Role.ID,
    "candidate_id": Role.ID,
}
HEADER_NAMES = frozenset((*ID_NAMES[:2], *TEXT_NAMES[:2], *RATER_WORDS, "value", "label"))
OTHER_NAMES_OF_ROLES = {"item_id": Role.ID, "content": Role.TEXT}
# A row for each vote, or a column for each rater. Choosing a role of one layout rules out the other.
RULED_OUT = {Role.VOTES: {Role.RATER, Role.VALUE}, Role.RATER: {Role.VOTES}, Role.VALUE: {Role.VOTES}}


def role_named(name: str) -> Role:
    try:
        return OTHER_NAMES_OF_ROLES.get(name) or Role(name)
    except ValueError:
        cause = _("“%(field)s” is not a field. The fields are %(fields)s.")
        raise InvalidInput(cause % {"field": name, "fields": ", ".join(Role.values)}, field="map") from None


def columns_with(roles: Roles, role: Role) -> list[str]:
    return [column for column, its in roles.items() if its == role]


def check_roles(roles: Roles) -> None:
    count = {role: len(columns_with(roles, role)) for role in Role}
    for role in (Role.RATER, Role.DIMENSION, Role.RATER_KIND):
        if count[role] > 1:
            cause = _("Several columns are mapped to “%(field)s”: %(columns)s. Choose one.")
            names = {"field": role.label, "columns": ", ".join(columns_with(roles, role))}
            raise InvalidInput(cause % names, field="map")
    is_wide = count[Role.VOTES] and not (count[Role.RATER] or count[Role.VALUE])
    if not (is_wide or (count[Role.RATER] and count[Role.VALUE] and not count[Role.VOTES])):
        cause = _(
            "It is not clear which columns hold the votes. Choose either a column for each rater’s answers "
            "(--map votes=COLUMN), or one with the rater’s name and one with the answers "
            "(--map rater=COLUMN value=COLUMN). The columns are: %(columns)s."
        )
        raise InvalidInput(cause % {"columns": ", ".join(roles)[:500]}, field="map")
    if not (is_wide or count[Role.ID] or count[Role.TEXT]):
        raise InvalidInput(_("Choose a column with the text or with the item’s id."), field="map")


def doubts_about(roles: Roles) -> list[str]:
    """Warns of the layouts that can be read, but then give a figure that means something else."""
    doubts = []
    raters = (column.removeprefix("vote.") for column in columns_with(roles, Role.VOTES))
    names = [re.split(r"[\s_.:-]+", column) for column in raters]
    for cut in (1, -1):
        firsts, lasts = {tuple(one[:cut]) for one in names}, {tuple(one[cut:]) for one in names}
        if min(len(firsts), len(lasts)) > 1 and len(firsts) * len(lasts) == len(names):
            doubts.append(
                _(
                    "The raters’ columns seem to be about several questions, but each counts as a rater. "
                    "Keep only the columns of one question, or use a row for each rater and item."
                )
            )
    stems = [re.sub(r"[0-9]+", "#", column) for column in roles if column.startswith(("Input.", "Answer."))]
    if len({stem.partition(".")[0] for stem, count in Counter(stems).items() if count > 1}) > 1:
        doubts.append(
            _(
                "Each HIT seems to have several texts, but counts as one item. "
                "To import each text, make a sheet with a row for each text and rater."
            )
        )
    return doubts


class Proposal:
    def __init__(self, export: Export) -> None:
        self.export, self.table = export, export.table
        self.cells = filled_cells(export.table)
        self.roles: Roles = {}

    def complete(self, mapping: Sequence[tuple[str, str]]) -> Roles:
        """Returns the role of every column. `mapping` has the user's pairs of a field and a column."""
        chosen = {self._column(name): role_named(field) for field, name in mapping}
        closed = {*chosen.values()} - {Role.METADATA, Role.IGNORE}
        closed |= {other for role in closed for other in RULED_OUT.get(role, ())}
        for column, role in self.export.roles.items():
            if column in self.cells and role != Role.METADATA:
                self.roles[column] = Role.IGNORE if role in closed else role
        self.roles |= chosen
        self._guess_by_names(closed)
        first = self.table.columns[0]
        if Role.ID not in closed and self._numbers_the_rows(first):
            self._give(first, Role.ID)
        self._guess_votes(closed)
        self._guess_text()
        if Role.ID not in closed and self._names_the_rows(first):
            self._give(first, Role.ID)
        return {
            column: self.roles.get(column, Role.METADATA if self.cells[column] else Role.IGNORE)
            for column in self.table.columns
        }

    def _column(self, name: str) -> str:
        if name in self.cells:
            return name
        short = (column for column in self.table.columns if plain(name) == plain(short_name(column)))
        column = self.table.column_named(name) or next(short, None)
        if column is None:
            raise item_columns.no_column(name, self.table.columns)
        return column

    def _free(self) -> list[str]:
        return [column for column, cells in self.cells.items() if cells and column not in self.roles]

    def _named(self, names: Sequence[str], spelling: Callable[[str], str] = plain) -> str | None:
        free = {spelling(column): column for column in reversed(self._free())}
        return next((free[name] for name in names if name in free), None)

    def _give(self, column: str | None, role: Role) -> None:
        if column and role not in self.roles.values():
            self.roles[column] = role

    def _guess_by_names(self, closed: set[Role]) -> None:
        self._give(self._named(TEXT_NAMES, lambda column: plain(short_name(column))), Role.TEXT)
        if self.export.tool:
            return
        self._give(self._named(ID_NAMES), Role.ID)
        for name, role in BY_NAME.items():
            if role not in closed and (column := self._named([name])):
                self.roles[column] = role
        if Role.RATER not in closed:
            self._give(self._named(RATER_NAMES), Role.RATER)
        if Role.RATER not in {*closed, *self.roles.values()} and (person := self._named(PERSON_NAMES)):
            others = {column: self.cells[column] for column in self._free() if column != person}
            item = columns_with(self.roles, Role.ID) or columns_with(self.roles, Role.TEXT)
            if not rater_columns(others) or (item and self._repeats(item[0])):
                self.roles[person] = Role.RATER
        if Role.RATER in self.roles.values() and Role.ID not in closed:
            ids, texts = columns_with(self.roles, Role.ID), columns_with(self.roles, Role.TEXT)
            if len(ids) == 1 and texts and not self._repeats(ids[0], 1) and self._repeats(texts[0]):
                self.roles[ids[0]] = Role.IGNORE  # It numbers the votes, and not the items.

    def _repeats(self, column: str, share: float = 0.8) -> bool:
        """Returns whether the distinct cells of a column are fewer than this share of its cells."""
        place = self.table.columns.index(column)
        cells = [hash(cells[place]) for _number, cells in self.table.rows()]
        return len(set(cells)) < share * len(cells)

    def _numbers_the_rows(self, column: str) -> bool:
        """Returns whether the column counts 1, 2, 3. It shares these values with the raters' columns."""
        cells = self.cells[column]
        is_counting = any(cells == [*map(str, range(start, start + len(cells)))] for start in (0, 1))
        may_be_votes = len(cells) < FEWEST_NUMBERED_ROWS or {*words_of(column)} & {*RATER_WORDS}
        return is_counting and not may_be_votes and self._names_the_rows(column)

    def _names_the_rows(self, column: str) -> bool:
        """Returns whether the column is free, and has another short cell in each row of a sheet."""
        if self.export.tool or column in self.roles or {Role.ID, Role.RATER} & {*self.roles.values()}:
            return False
        place = self.table.columns.index(column)
        cells = [cells[place].strip() for _number, cells in self.table.rows()]
        return len(set(cells)) == len(cells) and all(0 < len(cell) <= ANSWER_CHARACTERS for cell in cells)

    def _guess_votes(self, closed: set[Role]) -> None:
        if Role.RATER in self.roles.values():
            if Role.VALUE not in {*closed, *self.roles.values()}:
                self.roles |= dict.fromkeys(self._questions(), Role.VALUE)
        elif Role.VOTES not in closed and not self.export.tool:
            free = {column: self.cells[column] for column in self._free()}
            named = [one for one in free if may_name_a_rater(one) and {*words_of(one)} & {*RATER_WORDS}]
            alike = rater_columns(free)
            found = alike if {*named} <= {*alike} or len(named) < 2 else named
            if not (found or self.table.header_row or self.table.is_keyed):
                found = list(free)  # The sheet has no header, because it has nothing but answers.
            self.roles |= dict.fromkeys(found or _columns_of_fine_scores(free), Role.VOTES)

    def _questions(self) -> list[str]:
        """Guesses the columns of answers in a table with a row for each rater and item."""
        free = [column for column in self._free() if column not in self.export.roles]
        if not self.export.tool and (named := [one for one in free if plain(one) in ANSWER_NAMES]):
            return named
        certain = [one for one in free if one in self.export.kinds or plain(one) in ANSWER_NAMES]
        short = [
            column
            for column in free
            if may_name_a_rater(column)
            and holds_answers(self.cells[column], lambda cell: len(cell) <= ANSWER_CHARACTERS)
        ]
        # What differs between the rows of one item is an answer. So is a column with the same values.
        varying = {*certain, *self._varying(short)}
        values = {cell for column in varying for cell in self.cells[column]}
        return [
            one
            for one in free
            if one in varying or (one in short and not (varying and values.isdisjoint(self.cells[one])))
        ]

    def _varying(self, columns: list[str]) -> set[str]:
        item = columns_with(self.roles, Role.ID) or columns_with(self.roles, Role.TEXT)
        keys, places = ([self.table.columns.index(one) for one in names] for names in (item, columns))
        first: dict[int, list[str]] = {}
        varying = set()
        for _number, cells in self.table.rows():
            own = [cells[place] for place in places]
            other = first.setdefault(hash(tuple(cells[key] for key in keys)), own)
            varying |= {column for column, a, b in zip(columns, own, other, strict=True) if a != b}
            if len(varying) == len(columns):
                break
        return varying

    def _guess_text(self) -> None:
        """Takes the column with the longest cells, if they have several words or come from a tool."""
        free = self._free()
        worded = [one for one in free if holds_answers(self.cells[one], lambda cell: " " in cell)]
        if not self.export.tool:
            # Coders' remarks have several words too, but are on few of the items.
            sample = self.table.sample()
            worded = [one for one in worded if holds_answers(sample[one], bool) and not _names_notes(one)]
        columns = worded or (free if self.export.tool else [])
        self._give(max(columns, key=lambda one: fmean(map(len, self.cells[one])), default=None), Role.TEXT)


def _columns_of_fine_scores(cells_of: dict[str, list[str]]) -> list[str]:
    """Returns the columns of numbers if they cover one range. On a fine scale, raters share few values."""
    scores = {
        column: [float(cell.replace(",", ".")) for cell in cells]
        for column, cells in cells_of.items()
        if may_name_a_rater(column) and all(map(SCORE.fullmatch, cells))
    }
    middles = [*map(median, scores.values())]
    is_one_range = all(min(one) <= min(middles) and max(middles) <= max(one) for one in scores.values())
    return [*scores] if len(scores) > 1 and is_one_range else []


def _names_notes(column: str) -> bool:
    return not NOTE_WORDS.isdisjoint(words_of(column))


def short_name(column: str) -> str:
    """Returns the name that the researcher gave, without what the tool has put around it."""
    for prefix in ("data.", "meta.", "Input.", "Answer."):
        if column.startswith(prefix):
            name = column.removeprefix(prefix)
            return name.removesuffix(".label").removesuffix(".labels") if prefix == "Answer." else name
    return column
