"""Finds what each column of a votes table contains: a field, one rater's votes, or one dimension's scores."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from labeling.importing.readers.item_columns import no_column
from labeling.importing.readers.rater_columns import (
    ANSWER_NAMES,
    filled_cells,
    holds_answers,
    may_name_a_rater,
    words_of,
)
from labeling.importing.readers.table import Table, plain
from labeling.importing.readers.vote_table import FIELDS, no_field
from labeling.spreadsheets import unguard_cell
from labeling.voting.columns import COLUMNS
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType

# What a column can be besides a field. LABEL is the label that a row of ones and zeros is about.
VOTES, MODEL_VOTES, LABEL, IGNORE = "votes", "model_votes", "label", "ignore"
# Followed by a dimension's id.
SCORES = "value."
REPEATABLE = (VOTES, MODEL_VOTES, IGNORE)
# The columns with which the `matrix` and `units` exports say what a row is about.
KEYS = ("item_id", "span_id", "dimension", "candidate_id", LABEL)
ID_NAMES = ("id", "item", "text_id", "doc_id", "document_id", "conversation_id", "case", "fall", "nr", "nr.")
RATER_NAMES = (
    "coder", "annotator", "rater_id", "coder_id", "annotator_id", "worker_id", "rater_name", "kodierer",
    "bewerter",
)  # fmt: skip
TICKS = dict.fromkeys(("1", "1.0", "1,0", "x", "true", "wahr", "yes", "ja"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "falsch", "no", "nein"), False
)
PREFIX = re.compile(r"^votes?\.", re.IGNORECASE)
# The table adds this to the name of a column that it has twice.
REPEATED = re.compile(r" \(#[0-9]+\)$")


@dataclass(frozen=True)
class Expected:
    """What the scenario has, by which the columns are recognised."""

    task: TaskType
    item_ids: Container[str]
    # The kind of each rater and member, by name.
    kinds: Mapping[str, str]
    # The dimensions that each id or name, in lower case, could mean.
    dimensions: Mapping[str, set[str]]
    is_answer: Callable[[str], bool]


class VoteColumns:
    """`parts` says what each column is. The columns that it lacks are not read, and a warning names them."""

    def __init__(self, table: Table, expected: Expected, rater: str = "") -> None:
        self.table, self.expected, self.rater = table, expected, rater
        self.parts: dict[str, str] = {}
        # The columns whose part was guessed from something else than the field's own name.
        self.guessed: list[str] = []
        self.dimensions = expected.task.dimensions()
        names = list(map(plain, table.columns))
        # R and pandas put a column of row numbers in front.
        self.is_matrix = ["scenario_id", *KEYS] in (names[:6], names[1:7])
        self.is_units = {*KEYS} <= {*names} and not self.is_matrix and any(map(PREFIX.match, names))

    @property
    def is_export(self) -> bool:
        return self.is_matrix or self.is_units

    def named(self, *parts: str) -> list[str]:
        return [name for name in self.table.columns if self.parts.get(name) in parts]

    def with_values(self) -> list[str]:
        """Returns the columns of a wide table that have votes."""
        return self.named(VOTES, MODEL_VOTES, *(SCORES + one.id for one in self.dimensions))

    def choose(self, chosen: Sequence[tuple[str, str]], *, is_reviewed: bool) -> None:
        """Takes the user's choices. Unless the user reviews the result, chosen raters are the only ones."""
        known = [*FIELDS, LABEL, *REPEATABLE, *(SCORES + one.id for one in self.dimensions)]
        for part, name in chosen:
            if part not in known:
                raise no_field(part, known)
            if column := self.table.column_named(name):
                self.parts[column] = part
            elif self.table.columns and not is_reviewed:
                raise no_column(name, self.table.columns)
        if len(several := self.named("rater")) > 1:
            self.parts |= dict.fromkeys(several, VOTES)
        # The keys of a JSON object are columns of their own, which are read instead of the object.
        objects = {path.rpartition(".")[0] for path in self.table.paths}
        self.parts |= {name: IGNORE for name in self._free() if name in objects}
        self._complete(finds_raters=is_reviewed or not self.named(VOTES))

    def _complete(self, *, finds_raters: bool) -> None:
        if self.is_export:
            self._take_export(finds_raters=finds_raters)
            return
        self._take_fields("item_id", "span_id", "dimension", "candidate_id", "rater_kind")
        if not self.named(VOTES, MODEL_VOTES):
            self._take_fields("rater", *(() if self.with_values() else ("value",)))
        if not self.named("item_id"):
            names = [name for usual in ID_NAMES for name in self._free() if plain(name) == usual]
            names = names or [name for name in self.table.columns[:1] if name not in self.parts]
            self._guess("item_id", [name for name in names if self._holds(name, self._is_item)][:1])
        if not self.named("rater", VOTES, MODEL_VOTES):
            self._guess("rater", [name for name in self._free() if plain(name) in RATER_NAMES][:1])
        if not (self.rater or self.named("rater", "value")):
            self._find_raters(finds_raters=finds_raters)
        if not self.named("value", VOTES, MODEL_VOTES):
            self._find_values()
        if self.named(VOTES, MODEL_VOTES):
            # A note or a time in such a table belongs to no particular rater.
            self._take_fields("span_start", "span_end")
        else:
            self._take_fields(*(field for field in FIELDS if field not in ("rater", "value")))
            self.parts |= {name: IGNORE for name in self._free() if name in COLUMNS and name not in FIELDS}

    def _take_export(self, *, finds_raters: bool) -> None:
        self._take_fields(*KEYS)
        for name in self._free():
            if plain(name) == "scenario_id" or (self.is_units and not PREFIX.match(name)):
                self.parts[name] = IGNORE
            elif finds_raters and (self.is_units or not self._was_added_to_matrix(name)):
                self._take_rater(name)

    def _was_added_to_matrix(self, name: str) -> bool:
        """Recognises a user's own column, such as `gold`. A rater can be called `text-davinci` here."""
        if self.rater_and_dimension(name)[0] in self.expected.kinds:
            return False
        fits = self._is_tick if self.dimensions[0].level == "set" else self.expected.is_answer
        is_described = all(word.isdecimal() or not may_name_a_rater(word) for word in words_of(name))
        return (is_described and not (name.isdecimal() or name.endswith("_"))) or not self._holds(name, fits)

    def _find_raters(self, *, finds_raters: bool) -> None:
        is_answer = self.expected.is_answer
        others = [name for name in self._free() if self._may_be_a_rater(name)] + self.named(
            VOTES, MODEL_VOTES
        )
        if self.dimensions[0].level == "set" and any(self._holds(name, self._is_tick) for name in others):
            labels = [name for name in self._free() if plain(name) == LABEL and self._holds(name, is_answer)]
            self.parts |= dict.fromkeys(labels, LABEL)
        for name in self._free() if finds_raters else ():
            is_known = self.rater_and_dimension(name)[0] in self.expected.kinds and self._cells[name]
            fits = self._is_tick if self.named(LABEL) else is_answer
            if is_known or (name in others and self._holds(name, fits)):
                self._take_rater(name)

    def _take_rater(self, name: str) -> None:
        kind = self.expected.kinds.get(self.rater_and_dimension(name)[0])
        self._guess(MODEL_VOTES if kind == "llm" else VOTES, [name])

    def _find_values(self) -> None:
        for name in self._free() if not self.named("dimension") else ():
            rest, dimension = self._split(name)
            if dimension and (not rest or rest.casefold() in ANSWER_NAMES):
                part = SCORES + dimension if len(self.dimensions) > 1 else "value"
                self.parts |= {} if self.named(part) else {name: part}
        if self.with_values() or self.named("value"):
            return
        names = [name for name in self._free() if plain(name) in ANSWER_NAMES]
        if self.rater and not names:
            names = [name for name in self._free() if may_name_a_rater(name)]
        if len(names := [name for name in names if self._holds(name, self.expected.is_answer)]) == 1:
            self._guess("value", names)

    def rater_and_dimension(self, column: str) -> tuple[str, str]:
        """Reads a name such as `anna`, `vote.anna`, `anna_clear` or `Clear (anna)`."""
        name = REPEATED.sub("", unguard_cell(column) if self.table.is_guarded else column)
        if self.is_matrix:
            return name[:-1] if name.endswith("_") and name.rstrip("_") in (
                "scenario_id",
                *KEYS,
            ) else name, ""
        name = PREFIX.sub("", name)
        if self.is_units or self.named("dimension") or name in self.expected.kinds:
            return name, ""
        rater, dimension = self._split(name)
        # With one dimension, label_1 is a better name than 1.
        return (name, "") if len(self.dimensions) == 1 and rater.isdecimal() else (rater, dimension)

    def _split(self, name: str) -> tuple[str, str]:
        """Returns the name without the dimension that it starts or ends with, and that dimension."""
        for pattern, dimension in self._patterns:
            if found := pattern.fullmatch(name):
                rest = found[1] or found[2] or ""
                return rest[:-1] if rest[-1:] in ")]" and not {*"(["} & {*rest} else rest, dimension
        return name, ""

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        patterns = []
        for spelling, ids in sorted(self.expected.dimensions.items(), key=lambda pair: -len(pair[0])):
            name = r"[\s_.-]+".join(map(re.escape, plain(spelling).split("_")))
            if len(ids) == 1:
                pattern = rf"{name}(?:[\W_]+(\w.*))?|(.*?\w)[\W_]+?{name}[)\]]?"
                patterns.append((re.compile(pattern, re.IGNORECASE), min(ids)))
        return patterns

    def check(self) -> None:
        """Refuses a table whose columns do not say which rater gave which value to which item."""
        if not self.table.columns:
            return
        for part in {*self.parts.values()} - {*REPEATABLE}:
            if len(self.named(part)) > 1:
                cause = _("The columns %(columns)s are all mapped to %(field)s. Choose one.")
                raise _fault(cause % {"columns": ", ".join(self.named(part)), "field": part})
        of_raters = self.named(VOTES, MODEL_VOTES)
        if self.rater and (clashing := self.named("rater") or of_raters):
            cause = _(
                "The column %(column)s already says whose votes these are. Do not give a rater’s name too."
            )
            raise _fault(cause % {"column": clashing[0]})
        others = [name for name in self.named("rater", "value") + self.with_values() if name not in of_raters]
        if (of_raters and others) or (self.named("value") and self.with_values()):
            cause = _(
                "The columns %(one)s and %(other)s do not go together. A table has either the columns rater "
                "and value, or a column for each rater, or a rater and a column for each dimension."
            )
            raise _fault(cause % {"one": others[0], "other": (of_raters or self.with_values())[0]})
        has = {
            "item_id": self.named("item_id"),
            "rater": self.rater or self.named("rater") or of_raters,
            "value": self.named("value") or self.with_values(),
        }
        if missing := [field for field, found in has.items() if not found]:
            raise self._incomplete(missing)
        seen: dict[tuple[str, str], str] = {}
        for name in of_raters:
            if (first := seen.setdefault(self.rater_and_dimension(name), name)) != name:
                cause = _("The columns %(one)s and %(other)s name the same rater. Rename or leave out one.")
                raise _fault(cause % {"one": first, "other": name})

    def _incomplete(self, missing: list[str]) -> InvalidInput:
        cause = _("The table has no column %(missing)s. Its columns are: %(found)s.")
        advice = _("Say what each column contains (on the command line: --map FIELD=COLUMN).")
        if missing == ["rater"]:
            advice = _(
                "If the votes are one person’s, give that rater’s name (on the command line: --rater NAME)."
            )
        elif missing == ["rater", "value"]:
            advice = _("No column has mostly answers that this scenario offers.") + " " + advice
        values = {"missing": ", ".join(missing), "found": ", ".join(self.table.columns)[:500]}
        return _fault(f"{cause % values} {advice}")

    def warn_of_guesses(self, warnings: Warnings) -> None:
        for name in self.guessed:
            if self.parts[name] not in REPEATABLE:
                cause = _("The column %(column)s was read as %(field)s.")
                warnings.add(cause % {"column": name, "field": self.parts[name]})
        new = [name for name in self.guessed if self.rater_and_dimension(name)[0] not in self.expected.kinds]
        if people := [name for name in new if self.parts[name] == VOTES]:
            cause = _(
                "These columns were read as the votes of people: %(columns)s. If one is not, map it to "
                "model_votes or ignore."
            )
            warnings.add(cause % {"columns": ", ".join(people)})

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        return filled_cells(self.table)

    def _holds(self, name: str, fits: Callable[[str], bool]) -> bool:
        read = unguard_cell if self.table.is_guarded else str
        return holds_answers(self._cells[name], lambda cell: fits(read(cell)))

    def _is_item(self, cell: str) -> bool:
        return cell in self.expected.item_ids

    def _is_tick(self, cell: str) -> bool:
        return cell.casefold() in TICKS

    def _may_be_a_rater(self, name: str) -> bool:
        rater = self.rater_and_dimension(name)[0]
        return bool(rater) and may_name_a_rater(rater) and plain(name) not in COLUMNS

    def _free(self) -> list[str]:
        return [name for name in self.table.columns if name not in self.parts]

    def _take_fields(self, *fields: str) -> None:
        wanted = {*fields} - {*self.parts.values()}
        self.parts |= {name: plain(name) for name in self._free() if plain(name) in wanted}

    def _guess(self, part: str, names: list[str]) -> None:
        self.parts |= dict.fromkeys(names, part)
        self.guessed += names


def _fault(cause: str) -> InvalidInput:
    return InvalidInput(cause, field="file")
