"""What answers are made of. Agreement, export and import know these, and no task type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

# A set is several categories at once.
Level = Literal["nominal", "ordinal", "interval", "set"]
# The value of the one cell of an empty set, which would otherwise have no row in a table.
EMPTY_SET = "[]"


class Candidate(NamedTuple):
    """What an answer needs to know of one of an item's candidates."""

    id: str
    group: str | None = None


Candidates = Sequence[Candidate]


class Cell(NamedTuple):
    """One value of an answer: a row of the export, an entry of the rater matrix."""

    dimension: str
    candidate: str | None
    value: Any


@dataclass(frozen=True)
class Category:
    """A value that a cell can hold, worded in the reader's language. On a scale, its id is a number."""

    id: Any
    name: str
    description: str
    color: str
    is_flag: bool = False


@dataclass(frozen=True)
class Dimension:
    id: str
    level: Level
    # In their order, where they have one.
    categories: list[Category]
    name: str = ""
    description: str = ""
    # Each candidate gets a value of its own.
    per_candidate: bool = False
    # A value may name a candidate. The first categories then stand for the candidates in import order.
    picks_candidate: bool = False

    @cached_property
    def is_scale(self) -> bool:
        return not isinstance(self.categories[0].id, str)

    def candidate_in(self, cell: Cell, candidates: Candidates) -> str | None:
        if self.picks_candidate and any(candidate.id == cell.value for candidate in candidates):
            return cell.value
        return cell.candidate

    def category_of(self, cell: Cell, candidates: Candidates) -> Any:
        ids = [candidate.id for candidate in candidates] if self.picks_candidate else []
        return self.categories[ids.index(cell.value)].id if cell.value in ids else cell.value
