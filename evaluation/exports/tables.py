"""The tables that can be exported. A new one takes a module and an entry here."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from django.utils.translation import gettext_lazy as _

from evaluation.exports import blocks, gold, history, matrix, votes
from evaluation.exports.sheets import Row, Sheet
from evaluation.exports.source import Source
from scenarios.models import Scenario

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Table(NamedTuple):
    label: "StrOrPromise"
    columns: Sequence[str]
    # A row may leave out the further columns.
    rows: Callable[[Source], Iterator[Row]]
    further_columns: Callable[[Sequence[Source]], list[str]] = lambda sources: []
    why_not_for: Callable[[Scenario], str | None] = lambda scenario: None

    def sheet(self, name: str, sources: Sequence[Source]) -> Sheet:
        further = self.further_columns(sources)
        columns = [*self.columns, *further]
        empty = dict.fromkeys(columns)

        def rows() -> Iterator[Row]:
            for source in sources:
                yield from (empty | row for row in self.rows(source)) if further else self.rows(source)

        return Sheet(name, columns, rows)


TABLES = {
    "votes": Table(_("Votes: a row for each value given"), votes.COLUMNS, votes.vote_rows),
    "matrix": Table(
        _("Matrix: a column for each rater"),
        matrix.COLUMNS,
        matrix.matrix_rows,
        further_columns=matrix.rater_columns,
    ),
    "blocks": Table(
        _("Blocks: neighbouring spans with one label"),
        blocks.COLUMNS,
        blocks.block_rows,
        why_not_for=blocks.why_no_blocks,
    ),
    "gold": Table(_("Gold: a row for each settled value"), gold.COLUMNS, gold.gold_rows),
    "history": Table(_("History: a row for each change"), history.COLUMNS, history.history_rows),
}
