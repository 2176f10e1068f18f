"""A scenario's data as a file."""

from collections.abc import Iterator
from typing import Literal

from evaluation.exports import history, votes
from evaluation.exports.formats import FORMATS
from evaluation.selection import RaterKinds, Selection
from scenarios.models import Scenario

TABLES = {
    "votes": (votes.COLUMNS, votes.vote_rows),
    "history": (history.COLUMNS, history.history_rows),
}


class Export(Selection):
    raters: RaterKinds = "all"
    format: Literal["csv", "json", "jsonl"] = "csv"
    table: Literal["votes", "history"] = "votes"

    @property
    def content_type(self) -> str:
        return FORMATS[self.format].content_type

    def file_name(self, scenario: Scenario, *others: Scenario) -> str:
        return f"{'scenarios' if others else f'scenario-{scenario.pk}'}-{self.table}.{self.format}"

    def write(self, *scenarios: Scenario) -> Iterator[str]:
        columns, rows_of = TABLES[self.table]
        rows = (row for scenario in scenarios for row in rows_of(scenario, self))
        return FORMATS[self.format].write(columns, rows)
