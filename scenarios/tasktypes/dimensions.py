"""The parts that answers consist of. Agreement, export and import use these instead of the task types."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from django.utils.functional import cached_property

# At the level "set", an answer can have several categories at once.
Level = Literal["nominal", "ordinal", "interval", "set"]
# An empty set is stored as one cell with this value. Otherwise it would have no row in a table.
EMPTY_SET = "[]"


class Candidate(NamedTuple):
    """The id and group of a candidate, which is all that is needed to check an answer."""

    id: str
    group: str | None = None


Candidates = Sequence[Candidate]


class Cell(NamedTuple):
    """One value of an answer. It is one row in the export and one entry in the rater matrix."""

    dimension: str
    candidate: str | None
    value: Any


@dataclass(frozen=True)
class Category:
    """A value that a cell can hold, named in the reader's language. On a scale, its id is a number."""

    id: Any
    name: str
    description: str
    color: str
    is_flag: bool = False


@dataclass(frozen=True)
class Dimension:
    id: str
    level: Level
    # The categories are listed in order, if they have one.
    categories: list[Category]
    name: str = ""
    description: str = ""
    # Whether each candidate gets its own value.
    per_candidate: bool = False
    # Whether a value can be a candidate's id. If so, the first categories represent the candidates in import
    # order.
    picks_candidate: bool = False
    # Whether each value can be given to only one of an item's candidates.
    forbids_ties: bool = False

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
