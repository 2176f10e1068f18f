"""Form fields for the ground truth of units: a choice for each cell of an answer, and an explanation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from labeling.known_answers.comparing import Place
from labeling.known_answers.editing import AnswerChange
from labeling.known_answers.reading import TruthReader, is_given
from labeling.models import Item, Unit
from labeling.voting.candidates import candidates_by_item
from scenarios import limits
from scenarios.guarded_forms import GuardedForm
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import EMPTY_SET, Cell, Dimension

SPANS_PER_PAGE = 50
# The id of a generated answer means nothing to a reader.
GENERATED_ID = re.compile(r"[0-9a-f]{8}")
# The choice that stands for a stored ground truth which is not a valid answer.
AS_STORED = " as stored"


@dataclass
class Question:
    place: Place
    dimension: Dimension
    label: str
    # The words for each value.
    options: dict[Any, str]


class AnswerFields:
    """The Data tab and the admin put these fields into their forms."""

    def __init__(
        self,
        task: TaskType,
        item: Item,
        units: Sequence[Unit],
        *,
        names_spans: bool = False,
        is_blind: bool = False,
    ) -> None:
        """If `is_blind`, candidates get letters, because an id can be the name of a system."""
        self.names_spans = names_spans
        self.task, self.item, self.units, self.reader = task, item, units, TruthReader(task)
        self.candidates = candidates_by_item(task, item=item.pk)[item.pk]
        ids = [one.id for one in self.candidates]
        by_letter = (is_blind or all(map(GENERATED_ID.fullmatch, ids))) and len(ids) <= len(ascii_uppercase)
        self.candidate_names = dict(zip(ids, ascii_uppercase if by_letter else ids, strict=False))
        self.questions = list(self._questions())

    def _questions(self) -> Iterator[Question]:
        dimensions = self.task.dimensions()
        for one in dimensions:
            options = {category.id: category.name for category in one.categories}
            if one.picks_candidate:
                options = self.candidate_names | dict(list(options.items())[len(self.candidates) :])
            if one.level == "set" and self.task.is_complete([], ()):
                options[EMPTY_SET] = _("None of these")
            if not one.per_candidate:
                yield Question((one.id, None), one, one.name if one.is_scale else _("Ground truth"), options)
            for candidate in self.candidates if one.per_candidate else ():
                if len(dimensions) == 1 or candidate.group == one.id:
                    yield Question((one.id, candidate.id), one, self.candidate_names[candidate.id], options)

    def names_of(self, unit: Unit) -> list[str]:
        """The explanation's field comes last."""
        return [*(f"truth-{unit.pk}-{n}" for n in range(len(self.questions))), f"explanation-{unit.pk}"]

    def fields(self) -> dict[str, forms.Field]:
        fields: dict[str, forms.Field] = {}
        for unit in self.units:
            fields |= dict(zip(names := self.names_of(unit), self._fields_of(unit), strict=True))
            if self.names_spans and unit.text:
                fields[names[0]].label, fields[names[0]].help_text = unit.span_id, escape(unit.text)
        return fields

    def _fields_of(self, unit: Unit) -> Iterator[forms.Field]:
        holder = unit if self.task.has_spans else self.item
        answer = self.reader.answer_or_none(holder.ground_truth, self.candidates)
        cells = [] if answer is None else self.task.counting().cells(answer, self.candidates)
        for question in self.questions:
            chosen = [str(cell.value) for cell in cells if cell[:2] == question.place]
            choices = [
                (str(value), words)
                for value, words in question.options.items()
                if str(value) in chosen or not self.task.not_offered(value, unit.speaker)
            ]
            if answer is None and is_given(holder.ground_truth) and question is self.questions[0]:
                written = {"value": Truncator(str(holder.ground_truth)).chars(60)}
                chosen, choices = [AS_STORED], [(AS_STORED, _("Not valid: %(value)s") % written), *choices]
            common: Any = {"label": question.label, "required": False}
            if question.dimension.level == "set":
                widget = forms.CheckboxSelectMultiple
                yield forms.MultipleChoiceField(choices=choices, initial=chosen, widget=widget, **common)
            else:
                yield forms.ChoiceField(choices=[("", "–"), *choices], initial="".join(chosen), **common)
        yield forms.CharField(
            label=_("Explanation"),
            required=False,
            max_length=limits.NOTE_CHARACTERS,
            initial=holder.explanation,
            widget=forms.Textarea({"rows": 2, "dir": "auto"}),
        )

    def changes_in(self, form: forms.BaseForm) -> dict[int | None, AnswerChange]:
        changes: dict[int | None, AnswerChange] = {}
        # A script may leave fields out. A browser leaves out only a list of boxes with no tick.
        for unit in (one for one in self.units if any(name in form.data for name in self.names_of(one))):
            *names, explanation = self.names_of(unit)
            change = (
                {"explanation": form.cleaned_data[explanation]} if explanation in form.changed_data else {}
            )
            if {*names} & {*form.changed_data}:
                change["ground_truth"] = self._answer_in([form.cleaned_data[name] for name in names])
            changes[unit.pk] = AnswerChange(**change)
        return changes

    def _answer_in(self, entered: Sequence[str | list[str]]) -> Any:
        cells = [
            Cell(*question.place, value)
            for question, chosen in zip(self.questions, entered, strict=True)
            for value in question.options
            if str(value) in (chosen if isinstance(chosen, list) else [chosen])
        ]
        return self.task.answer_from(cells) if cells else None


class KnownAnswersForm(GuardedForm):
    def __init__(self, data: Any, answers: AnswerFields) -> None:
        super().__init__(data)
        self.answers = answers
        self.fields.update(answers.fields())
        # Spans that are newer than the page keep what they have inherited.
        if self.is_bound and answers.task.has_spans:
            self.data = data = data.copy()
            for names in map(answers.names_of, answers.units):
                if not any(name in data for name in names):
                    data.update({name: self.fields[name].initial for name in names})

    def clean(self) -> None:
        sent = {name for name in self.data if name.startswith("explanation-")}
        if sent - self.fields.keys():
            raise forms.ValidationError(
                _("Spans were split or merged while this page was open. Check the answers, and save again.")
            )
