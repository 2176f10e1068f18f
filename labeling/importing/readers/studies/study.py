"""Turns a file into a study: a task, its items and their votes. Nothing is stored here."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from pydantic import BaseModel

from labeling.importing.readers.studies import codes
from labeling.importing.readers.studies.answers import Question, scale_of
from labeling.importing.readers.studies.export import Export, Kind, LeftOut, Role, Roles
from labeling.importing.readers.studies.files import open_export
from labeling.importing.readers.studies.roles import (
    HEADER_NAMES,
    Proposal,
    check_roles,
    columns_with,
    doubts_about,
    short_name,
)
from labeling.importing.readers.studies.rows import Answer, Cell, Collected, Collector
from labeling.importing.readers.table import SEPARATOR_NAMES, Hints, plain
from labeling.importing.vote_rows import fault_in
from labeling.names import by_number, listed
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes.scales import MOST_ORDINAL_POINTS

MEDIA = re.compile(
    r"\S+\.(jpe?g|png|gif|webp|svg|tiff?|mp3|wav|ogg|flac|m4a|mp4|webm|pdf)(\?\S*)?", re.IGNORECASE
)
# The labels, or the one point, of each item and rater.
Votes = dict[tuple[str, str], tuple[str, ...]]


class StudyChoices(BaseModel):
    """What the user has decided. The rest is detected."""

    name: str = ""
    # Pairs of a role and a column.
    columns: list[tuple[str, str]] = []
    sheet: str = ""
    # The character, or its name.
    separator: str = ""
    header_row: int = 0
    answers: Kind | None = None
    question: str = ""
    # Typed lists: the answers that stand for no answer, and the words of a scale from the lowest up.
    missing: str = ""
    order: str = ""

    def hints(self) -> Hints:
        """The columns that the user has named help to find the header, and may be dotted paths."""
        known = {*HEADER_NAMES, *(plain(column) for _role, column in self.columns)}
        separator = SEPARATOR_NAMES.get(self.separator, self.separator)
        return Hints(known, self.sheet, separator=separator, header_row=self.header_row)


@dataclass
class Study:
    """`read` fills in the fields in their order, so that a preview can show what came before a refusal."""

    choices: StudyChoices
    warnings: Warnings
    export: Export | None = None
    examples: dict[str, list[str]] = field(default_factory=dict)
    roles: Roles = field(default_factory=dict)
    found: Collected = field(default_factory=Collected)
    # All the questions of the file, and those of the study.
    questions: list[Question] = field(default_factory=list)
    taken: list[Question] = field(default_factory=list)
    likely_kind: Kind | None = None
    likely_missing: set[str] = field(default_factory=set)
    # By the id of the dimension, which is empty for labels.
    votes: dict[str, Votes] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    left_out: Counter[LeftOut] = field(default_factory=Counter)

    @property
    def kind(self) -> Kind | None:
        return self.choices.answers or (Kind.SCALE if self.choices.order else self.likely_kind)

    @cached_property
    def votes_by_rater(self) -> Counter[str]:
        return Counter(rater for _item, rater in {key for votes in self.votes.values() for key in votes})

    def document(self, name: str) -> dict[str, Any]:
        type_ = "rating" if self.kind == Kind.SCALE else "labeling"
        return {"name": name, "type": type_, "config": self.config, "items": [*self.found.items.values()]}

    def read(self, name: str, data: bytes) -> "Study":
        choices = self.choices
        export = open_export(name, data, choices.hints(), self.warnings)
        self.export, self.left_out, proposal = export, export.left_out, Proposal(export)
        self.examples = proposal.cells
        self.roles = proposal.complete(choices.columns)
        self._check_columns(export)
        self.found = Collector(export, self.roles).collect()
        if len(self.found.questions) > limits.COLUMNS:
            cause = _("The file has more than %(limit)d questions. Check which column names the question.")
            raise InvalidInput(cause % {"limit": limits.COLUMNS}, field="map")
        for question, answers in self.found.questions.items():
            one = self._question_of(export, question, answers)
            self.questions += [one] if one.answers else []
        self.found.questions.clear()
        self._take_questions()
        if self.kind == Kind.SCALE:
            self._read_scales()
        else:
            self._read_labels(self.kind or Kind.CATEGORIES)
        self._check_items()
        self._say_what_is_left_out()
        return self

    def _question_of(self, export: Export, name: str, answers: list[Answer]) -> Question:
        missing = codes.entries_in(self.choices.missing)
        self.likely_missing.update(() if export.tool else codes.likely_missing(answers))
        kept = codes.without(answers, missing) if missing else answers
        question = Question(name, kept, export.kinds.get(name), is_typed=export.tool is None)
        question.missing += len(answers) - len(kept)
        return question

    def _check_columns(self, export: Export) -> None:
        has_answers = any(
            self.examples[one] for one, role in self.roles.items() if role in (Role.VALUE, Role.VOTES)
        )
        if export.left_out[LeftOut.REGIONS] and not has_answers:
            cause = _(
                "The answers in this file mark regions, such as spans or boxes, which cannot be imported. "
                "A study needs labels or ratings of whole items."
            )
            raise InvalidInput(cause, field="file")
        if export.tool and not (has_answers or self.choices.columns):
            raise self._no_votes()
        check_roles(self.roles)
        self.warnings.update(doubts_about(self.roles))

    def _no_votes(self) -> InvalidInput:
        self._say_what_is_left_out()
        return InvalidInput(
            _("The file has no votes. Check the file, and which columns hold the answers."), field="file"
        )

    def _take_questions(self) -> None:
        """A scenario has either one question with labels, or any number of scales."""
        if not self.questions:
            raise self._no_votes()
        numeric = [one for one in self.questions if one.has_numbers]
        first = self._question_named(self.choices.question) if self.choices.question else self.questions[0]
        self.likely_kind = first.likely_kind(is_one_of_several=len(numeric) > 1)
        self.taken = numeric if self.kind == Kind.SCALE and first in numeric else [first]
        self.left_out[LeftOut.MISSING] = sum(one.missing for one in self.taken)
        if others := [short_name(one.name) for one in self.questions if one not in self.taken]:
            words = _(
                "A scenario has either one question with labels, or several scales. These questions "
                "were left out: %(others)s. To get a scenario for one of them, import the file again and "
                "choose it (--question)."
            )
            self.warnings.add(words % {"others": listed(others)})
        if doubtful := sorted(self.likely_missing - {*codes.entries_in(self.choices.missing)}):
            words = _(
                "These numbers often stand for a missing answer, but count as votes: %(numbers)s. "
                "If they mean no answer, mark them (--missing)."
            )
            self.warnings.add(words % {"numbers": listed(doubtful)})

    def _question_named(self, name: str) -> Question:
        for one in self.questions:
            if plain(name) in (plain(one.name), plain(short_name(one.name))):
                return one
        cause = _("The file has no question “%(name)s”. Its questions are: %(questions)s.")
        names = {"name": name, "questions": listed(short_name(one.name) for one in self.questions)}
        raise InvalidInput(cause % names, field="question")

    def _read_labels(self, kind: Kind) -> None:
        [question] = self.taken
        by_cell, replaced = question.labels(kind)
        self.votes[""] = self._votes_of(question, by_cell)
        labels = sorted({label for labels in self.votes[""].values() for label in labels}, key=by_number)
        self.config = {"labels": labels, "mode": "multi" if kind == Kind.SEVERAL else "single"}
        if replaced:
            words = _("These answers were read as labels with almost the same spelling: %(names)s.")
            self.warnings.add(words % {"names": listed(sorted(replaced))})

    @property
    def needs_order(self) -> bool:
        """Returns whether the answers are words that were chosen to be a scale."""
        return self.kind == Kind.SCALE and any(one.has_words for one in self.taken)

    def _read_scales(self) -> None:
        questions = self.taken
        if self.needs_order:
            if not (order := codes.entries_in(self.choices.order)):
                cause = _(
                    "The answers are words. To read them as a scale, list them in their order (--order)."
                )
                raise InvalidInput(cause, field="order")
            questions = [
                Question(one.name, codes.numbered(one.answers, order), Kind.SCALE, is_typed=True)
                for one in questions
            ]
        names = [short_name(one.name)[: limits.NAME_CHARACTERS] for one in questions]
        for name, question in zip(names, questions, strict=True):
            self.votes[name] = self._votes_of(question, question.points())
        scales = [scale_of([one]) for one in questions]
        # Short scales are most likely the same one, whose ends some questions did not use.
        short = [one for one, scale in zip(questions, scales, strict=True) if _is_short(scale)]
        if not (short and _is_short(shared := scale_of(short))):
            short, shared = questions[:1], scales[0]
        dimensions = [
            {"id": name} | ({} if one in short else {"scale": scale})
            for name, one, scale in zip(names, questions, scales, strict=True)
        ]
        self.config = {"scale": shared, "dimensions": dimensions}

    def _votes_of(self, question: Question, by_cell: dict[Cell, tuple[str, ...]]) -> Votes:
        votes: Votes = {}
        faults: list[Fault] = []
        cause = _(
            "“%(rater)s” has already given item “%(item)s” another answer. Delete one of the rows or, "
            "if each row is one of several labels, choose “Several labels” (--answers several)."
        )
        for row, item, rater, cell in question.answers:
            earlier, answer = votes.get((item, rater)), by_cell[cell]
            if earlier and question.is_typed and self.kind == Kind.SEVERAL:
                answer = tuple(sorted({*earlier, *answer}))
            elif earlier and question.is_typed and earlier != answer and len(faults) <= limits.FAULTS_COUNTED:
                faults.append(fault_in([row], cause % {"rater": rater, "item": item[:80]}))
            elif earlier:
                self.left_out[LeftOut.REPEATED] += 1
            votes[item, rater] = answer
        if faults:
            raise InvalidInput.of(faults)
        return votes

    @property
    def has_texts(self) -> bool:
        return Role.TEXT in self.roles.values()

    def _check_items(self) -> None:
        items = self.found.items
        if not self.has_texts:
            for item in items.values():
                item["content"] = item["id"]
        elif MEDIA.fullmatch(next(iter(items.values()))["content"][:2000]):
            self.warnings.add(_("The items are images or other media. LLARS shows their addresses as text."))
        voted = {item for votes in self.votes.values() for item, _rater in votes}
        if len(voted) < len(items):
            words = _(
                "Items without a vote: %(count)d. They do not change the agreement, and the gold set "
                "lists them as waiting."
            )
            self.warnings.add(words % {"count": len(items) - len(voted)})
        if len(voted) == self.votes_by_rater.total():
            self.warnings.add(_("No item has votes of two raters, so agreement cannot be computed."))

    def _say_what_is_left_out(self) -> None:
        self.warnings.update(str(why.label) % {"count": count} for why, count in (+self.left_out).items())
        if self.found.varying:
            words = _(
                "These columns were not kept as metadata, because they differ within an item: %(columns)s."
            )
            self.warnings.add(words % {"columns": listed(sorted(self.found.varying))})

    def guesses(self) -> list[str]:
        """Says what was guessed, for a user who has seen no preview."""
        chosen = {role for role, _column in self.choices.columns}
        words = [
            _("Read as “%(field)s”: %(columns)s.") % {"field": role.label, "columns": listed(columns)}
            for role in (Role.TEXT, Role.VOTES, Role.VALUE, Role.METADATA)
            if role not in chosen and (columns := columns_with(self.roles, role))
        ]
        if not self.has_texts:
            words.append(_("No column has the items’ texts, so each item shows its id instead."))
        chosen_columns = {plain(column) for _role, column in self.choices.columns}
        ignored = columns_with(self.roles, Role.IGNORE)
        if unread := [one for one in ignored if self.examples[one] and plain(one) not in chosen_columns]:
            words.append(_("These columns were not read: %(columns)s.") % {"columns": listed(unread)})
        return words

    def guessed_kind(self) -> str:
        """Says which kind was taken, if the user has not chosen and the file allows another."""
        if self.choices.answers or not self.taken:
            return ""
        if self.kind == Kind.SEVERAL and self.taken[0].is_typed:
            return _(
                "Cells were split into several labels. If each cell is one label, choose categories "
                "(--answers categories)."
            )
        if not any(one.could_be_either for one in self.taken):
            return ""
        if self.kind == Kind.SCALE:
            return _(
                "The numbers were read as a scale, so close answers count as partial agreement. "
                "If they are codes, choose categories (--answers categories)."
            )
        return _(
            "The numbers were read as categories, so all different answers disagree equally. "
            "If they are ratings, choose a scale (--answers scale)."
        )


def _is_short(scale: dict[str, Any]) -> bool:
    return (scale["max"] - scale["min"]) / scale["step"] < MOST_ORDINAL_POINTS
