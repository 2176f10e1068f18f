"""The labeling task type: raters give one or more labels to a whole text or conversation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from django import forms
from django.conf import settings
from django.utils.functional import cached_property
from django.utils.translation import gettext, gettext_lazy, override
from pydantic import AfterValidator, Field, TypeAdapter, model_validator

from scenarios.shapes import WholeNumber
from scenarios.tasktypes import presets
from scenarios.tasktypes.base import Config, Outline, choice_of
from scenarios.tasktypes.codebook_shapes import CodebookConfig
from scenarios.tasktypes.coding import Coding
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidates, Category, Cell, Dimension
from scenarios.tasktypes.labels import GREY

OTHER = "other"


class LabelingConfig(CodebookConfig):
    mode: Literal["single", "multi"] = "single"
    min_labels: Annotated[WholeNumber, Field(ge=0)] = 1
    max_labels: Annotated[WholeNumber, Field(ge=1)] | None = None
    allow_other: bool = False

    @model_validator(mode="after")
    def _check_labels(self) -> "LabelingConfig":
        ids = {label.id for label in self.labels if label.is_offered and not label.flag}
        ids |= {OTHER} if self.allow_other else set()
        if self.mode == "multi" and self.min_labels > min(len(ids), self.max_labels or len(ids)):
            raise ValueError(
                gettext("sets a minimum number of labels that is higher than the number a rater can choose")
            )
        if any(label.id == EMPTY_SET for label in self.labels):
            raise ValueError(gettext("cannot have a label with the id []"))
        return self

    @property
    def built_in_entries(self) -> dict[str, list[Config]]:
        if not self.allow_other or any(label.id == OTHER for label in self.labels):
            return {}
        names = {}
        for language, _name in settings.LANGUAGES:
            with override(language):
                names[language] = gettext("Other")
        return {"labels": [{"id": OTHER, "label": names}]}


class Labeling(Coding):
    name = gettext_lazy("Labeling")
    summary = gettext_lazy(
        "Raters give one or more labels to a whole text or conversation. "
        "Choose this type for questions about the whole item, such as its topic or its outcome."
    )
    function_type_id = 7
    config_model = LabelingConfig
    icon = "tag"
    takes_copilot = True
    brief = "Label the text or conversation below as a whole. Go by the codebook, and by what is written."
    presets = (presets.SENTIMENT, presets.YES_OR_NO, presets.RESPONSE_MODES)

    @classmethod
    def fit(cls, item: Outline) -> int:
        return 1

    @property
    def is_multi(self) -> bool:
        return self.config.mode == "multi"

    @property
    def other(self) -> str | None:
        """The id of the label "Other", if it is offered. Raters explain it in the vote's note."""
        return OTHER if self.config.allow_other else None

    def built_in_categories(self) -> list[Category]:
        is_added = self.other and OTHER not in self.codebook.labels
        return [Category(OTHER, gettext("Other"), "", GREY)] if is_added else []

    def dimensions(self) -> list[Dimension]:
        [labels] = super().dimensions()
        return [replace(labels, level="set") if self.is_multi else labels]

    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        return self._multi_label_model if self.is_multi else super().answer_model(candidates)

    def cells(self, answer: Any, candidates: Candidates) -> list[Cell]:
        answer = self.counted(answer)
        values = (answer or [EMPTY_SET]) if isinstance(answer, list) else [answer]
        return [Cell("label", None, value) for value in values]

    def answer_from(self, cells: Sequence[Cell]) -> Any:
        if not self.is_multi:
            return super().answer_from(cells)
        return [cell.value for cell in cells if cell.value != EMPTY_SET]

    def is_complete(self, answer: Any, candidates: Candidates) -> bool:
        return not self.is_multi or len(answer) >= self.config.min_labels or answer in self.flag_answers()

    def flag_answers(self) -> list[Any]:
        return [[flag] if self.is_multi else flag for flag in super().flag_answers()]

    def rules_for_models(self) -> list[str]:
        least, most = self.config.min_labels, self.config.max_labels
        rules = ["Choose the one label that fits best."]
        if self.is_multi:
            rules = [
                f"Choose every label that fits: at least {least}" + (f", at most {most}." if most else ".")
            ]
        offers_other = self.other and not (
            OTHER in self.codebook.labels and self.codebook.labels[OTHER].retired
        )
        return rules + ([f'With "{OTHER}", say in the rationale what it is.'] if offers_other else [])

    def keys(self) -> list[tuple[str, str]]:
        keys = super().keys()
        if self.is_multi:
            keys[0] = ("1–9", gettext("Select or deselect a label"))
        return keys

    def accept_key(self) -> str:
        """Returns "=" if the key 0 is already used for “None of these”."""
        return "=" if self.is_multi and not self.config.min_labels else super().accept_key()

    def config_fields(self) -> dict[str, forms.Field]:
        for_multi = forms.NumberInput({"data-needs": "multi"})
        return super().config_fields() | {
            "mode": forms.ChoiceField(
                label=gettext("Labels per item"),
                choices=[("single", gettext("One")), ("multi", gettext("Several"))],
                initial=self.config.mode,
            ),
            "min_labels": forms.IntegerField(
                label=gettext("At least"), min_value=0, initial=self.config.min_labels, widget=for_multi
            ),
            "max_labels": forms.IntegerField(
                label=gettext("At most"),
                help_text=gettext("Leave empty for no limit."),
                min_value=1,
                required=False,
                initial=self.config.max_labels,
                widget=for_multi,
            ),
            "allow_other": forms.BooleanField(
                label=gettext("Offer the label “Other”, which raters explain in a note"),
                required=False,
                initial=self.config.allow_other,
            ),
        }

    @cached_property
    def _multi_label_model(self) -> TypeAdapter[Any]:
        def as_a_set(chosen: list[str]) -> list[str] | None:
            # Sorted, so that the same labels are the same answer in whatever order they were clicked.
            ids = sorted(set(chosen))
            if len(ids) > (self.config.max_labels or len(ids)):
                raise ValueError(
                    gettext("has more than %(limit)d labels") % {"limit": self.config.max_labels}
                )
            if len(ids) > 1 and any(flag in ids for [flag] in self.flag_answers()):
                raise ValueError(gettext("cannot combine a flag with other labels"))
            return ids if ids or not self.config.min_labels else None

        label: Any = choice_of(self.ids)
        return TypeAdapter(Annotated[list[label], AfterValidator(as_a_set)])
