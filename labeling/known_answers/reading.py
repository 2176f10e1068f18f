"""Reads a ground truth, which is stored as it was written, as an answer to the task."""

import re
from contextlib import suppress
from typing import Any

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from labeling.importing.readers.vote_table import Row
from labeling.importing.vote_answers import AnswerReader
from labeling.known_answers.comparing import values_by_place
from scenarios.errors import InvalidInput
from scenarios.files import parse_json
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Candidates, Cell

# "fluency=4; coherence: 3". A comma before a digit is a decimal comma.
PAIR_SEPARATOR = re.compile(r"[;|\n]|,(?![0-9]+\s*(?:$|[,;|\n]))")
PAIR = re.compile(r"(.+)=(.+)|(.+):(.+)")


def is_given(truth: Any) -> bool:
    return truth is not None and truth != ""


class TruthReader:
    """Remembers each result, because a million units have few different answers."""

    def __init__(self, task: TaskType) -> None:
        self.task = task
        self._results: dict[Any, Any] = {}

    def answer(self, truth: Any, candidates: Candidates = ()) -> Any:
        """Returns the answer in the form of a vote's value, or raises `InvalidInput`."""
        key = truth if type(truth) is str else (repr(truth),), tuple(candidates)
        if key not in self._results:
            try:
                self._results[key] = self._read(truth, candidates)
            except InvalidInput as refusal:
                self._results[key] = refusal
        if isinstance(result := self._results[key], InvalidInput):
            raise InvalidInput(str(result), field="ground_truth")
        return result

    def answer_or_none(self, truth: Any, candidates: Candidates = ()) -> Any:
        try:
            return self.answer(truth, candidates) if is_given(truth) else None
        except InvalidInput:
            return None

    def fault_of(self, truth: Any, candidates: Candidates = ()) -> str | None:
        try:
            self.answer(truth, candidates)
        except InvalidInput as refusal:
            return str(refusal)
        return None

    def why_not_possible(self, truth: Any, candidates: Candidates, speaker: str | None = None) -> str | None:
        return why_not_possible(self.task, as_offered(self.task, self.answer(truth, candidates)), speaker)

    @cached_property
    def _cells(self) -> AnswerReader:
        return AnswerReader(self.task)

    def _read(self, truth: Any, candidates: Candidates) -> Any:
        try:
            answer = self.task.check_answer(truth, candidates)
        except InvalidInput:
            cells = [cell for row in self._rows(truth) for cell in self._cells_of(row, candidates)]
            answer = self.task.check_answer(self.task.answer_from(cells), candidates) if cells else None
        if answer is None:
            raise InvalidInput(_("The answer is empty."))
        return answer

    def _rows(self, truth: Any) -> list[dict[str, str]]:
        """Rewrites the ground truth as rows of a votes table."""
        first = self._cells.first
        part = "candidate_id" if first.per_candidate else "dimension"
        has_parts = first.per_candidate or len(self._cells.dimensions) > 1
        if isinstance(truth, str) and truth.lstrip().startswith("{"):
            with suppress(InvalidInput):
                truth = parse_json(truth)
        if isinstance(truth, dict):
            pairs = [(name, value) for name, value in truth.items() if self._is_filled(name, value)]
        else:
            pairs = self._pairs_in(str(truth)) if has_parts else [("", truth)]
        return [
            {part: name, "value": str(one)}
            for name, value in pairs
            for one in (value if isinstance(value, list) else [value])
        ]

    def _is_filled(self, name: str, value: Any) -> bool:
        """R and pandas write NA or NaN into the empty cells of a dimension's column."""
        return self._cells.has_value(
            Row(0, {"dimension": name, "value": "" if value is None else str(value)})
        )

    def _pairs_in(self, text: str) -> list[tuple[str, Any]]:
        pairs = [PAIR.fullmatch(one.strip()) for one in PAIR_SEPARATOR.split(text) if one.strip()]
        if not all(pairs):
            first = self._cells.first
            cause = (
                _("Name each candidate with its bucket, as in “%(example)s”.")
                if first.per_candidate
                else _("Name each dimension with its score, as in “%(example)s”.")
            )
            names = ["1", "2"] if first.per_candidate else list(self._cells.dimensions)[:2]
            raise InvalidInput(cause % {"example": "; ".join(f"{n}={first.categories[0].id}" for n in names)})
        return [((one[1] or one[3]).strip(), (one[2] or one[4]).strip()) for one in pairs if one]

    def _cells_of(self, row: dict[str, str], candidates: Candidates) -> list[Cell]:
        try:
            return self._cells.cells_of(Row(0, row), candidates)
        except InvalidInput:
            if not self._cells.first.picks_candidate:
                raise
        return self._cells.cells_of(Row(0, row | {"counts_candidates": "yes"}), candidates)


def as_offered(task: TaskType, answer: Any) -> Any:
    """Replaces merged labels with their targets, and drops retired labels from among others."""
    answer = task.counting().counted(answer)
    if isinstance(answer, list):
        [offered] = values_by_place(task, answer, ()).values()
        return sorted(offered) or answer
    return answer


def why_not_possible(task: TaskType, answer: Any, speaker: str | None) -> str | None:
    """Returns why no rater could give this valid answer, or None."""
    if isinstance(answer, list) and not task.is_complete(answer, ()):
        return _("The answer has fewer labels than this scenario requires.")
    return next(iter(task.not_offered(answer, speaker).values()), None)
