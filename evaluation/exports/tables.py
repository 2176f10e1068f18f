"""The tables that can be exported. A new table needs a module and an entry here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from evaluation.exports import blocks, duels, gold, history, matrix, raters, rulings, units, votes
from evaluation.exports.column_types import FIXED_TYPES, Types, answer_type
from evaluation.exports.sheets import Piece, Row, Sheet, pieces_of
from evaluation.exports.source import Source
from scenarios.errors import InvalidInput
from scenarios.models import Scenario

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

COLUMNS_LISTED = 60


class Table(NamedTuple):
    label: "StrOrPromise"
    columns: Sequence[str]
    # Its second argument is the columns that are asked for.
    pieces: Callable[[Source, Sequence[str]], Iterator[Piece]]
    # It can return a mapping, which gives each column's type.
    further_columns: Callable[[Sequence[Source]], list[str] | Types] = lambda sources: []
    why_not_for: Callable[[Scenario], str | None] = lambda scenario: None
    # The types of those of `columns` that depend on the task.
    answer_types: Callable[[Sequence[Source]], Types] = lambda sources: {}
    # Names that stand for all further columns that start alike.
    groups: Mapping[str, str] = {}
    # Whether a form offers the table. It need not be refused where it is merely empty.
    is_offered: Callable[[Scenario], bool] = lambda scenario: True

    def sheet(self, name: str, sources: Sequence[Source], chosen: Sequence[str] | None = None) -> Sheet:
        """Returns the table with the chosen columns in their order, or with all."""
        further = [] if chosen and {*chosen} <= {*self.columns} else self.further_columns(sources)
        columns = self._among(further, chosen) if chosen else [*self.columns, *further]
        types = {column: FIXED_TYPES[column] for column in self.columns if column in FIXED_TYPES}
        types |= self.answer_types(sources) | (further if isinstance(further, dict) else {})
        return Sheet(
            name, columns, lambda: (piece for one in sources for piece in self.pieces(one, columns)), types
        )

    def _among(self, further: list[str] | Types, chosen: Sequence[str]) -> list[str]:
        meanings = {column: [column] for column in (*self.columns, *further)}
        meanings |= {
            group: [column for column in further if column.startswith(start)]
            for group, start in self.groups.items()
        }
        for name in chosen:
            if name not in meanings:
                listed = ", ".join([*self.columns, *self.groups, *further][:COLUMNS_LISTED])
                cause = gettext("The table has no column “%(name)s”. Choose from %(columns)s.")
                raise InvalidInput(cause % {"name": name[:80], "columns": listed}, field="columns")
        if columns := list(dict.fromkeys(column for name in chosen for column in meanings[name])):
            return columns
        raise InvalidInput(gettext("This scenario has no such columns. Choose others."), field="columns")


def _by_row(rows_of: Callable[[Source], Iterator[Row]]) -> Callable[[Source, Sequence[str]], Iterator[Piece]]:
    return lambda source, columns: pieces_of(rows_of(source), columns)


def _answers_in(*columns: str) -> Callable[[Sequence[Source]], Types]:
    return lambda sources: dict.fromkeys(columns, answer_type(source.task for source in sources))


TABLES = {
    "votes": Table(
        _("Votes: a row for each value given"),
        votes.COLUMNS,
        votes.vote_pieces,
        answer_types=_answers_in("value", "first_value"),
    ),
    "units": Table(
        _("Units: texts, metadata, gold and votes"),
        units.COLUMNS,
        units.unit_pieces,
        further_columns=units.further_types,
        answer_types=lambda sources: {"gold": matrix.cell_type(sources)},
        groups={f"{start}*": start for start in (units.META, units.VOTE)},
    ),
    "matrix": Table(
        _("Matrix: a column for each rater"),
        matrix.COLUMNS,
        _by_row(matrix.matrix_rows),
        further_columns=matrix.rater_types,
        groups={f"{units.VOTE}*": ""},
    ),
    "duels": Table(
        _("Duels: a row for each two candidates in a vote"),
        duels.COLUMNS,
        _by_row(duels.duel_rows),
        is_offered=lambda scenario: scenario.task.has_candidates,
    ),
    "blocks": Table(
        _("Blocks: neighbouring spans with the same label"),
        blocks.COLUMNS,
        _by_row(blocks.block_rows),
        why_not_for=blocks.why_no_blocks,
    ),
    "gold": Table(
        _("Gold set: a row for each settled value"),
        gold.COLUMNS,
        _by_row(gold.gold_rows),
        answer_types=_answers_in("value"),
    ),
    "raters": Table(
        _("Raters: training, checks and agreement of each"),
        raters.COLUMNS,
        _by_row(raters.rater_rows),
        further_columns=raters.further_types,
        answer_types=lambda sources: raters.TYPES,
    ),
    "history": Table(_("History: a row for each change"), history.COLUMNS, _by_row(history.history_rows)),
    "rulings": Table(
        _("History of rulings: a row for each change"), rulings.COLUMNS, _by_row(rulings.ruling_rows)
    ),
}
