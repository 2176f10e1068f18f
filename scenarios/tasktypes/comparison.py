"""The comparison task type: raters pick the better of two candidates."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from django import forms
from django.utils.translation import gettext, gettext_lazy
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from scenarios import limits
from scenarios.fields import WordingField
from scenarios.shapes import Name, Shape, WholeNumber, Wording, in_language
from scenarios.tasktypes.base import Config, Outline, Preset, TaskType, ViewRules, one_of
from scenarios.tasktypes.dimensions import Candidate, Candidates, Category, Dimension
from scenarios.tasktypes.entry_editor import EntriesField
from scenarios.tasktypes.guidance import Guidance
from scenarios.tasktypes.labels import GREY, PALETTE, Entry, distinct
from scenarios.tasktypes.pairs import PAIR_KEYS, Pairing

TIE = "tie"
MOST_PAIRS = Pairing().count(limits.CANDIDATES_PER_ITEM)


class Baseline(Shape):
    place = "config.pairs"

    baseline: Name


def _known_pairs(value: Any) -> Any:
    name = value.get("baseline") if isinstance(value, dict) else None
    is_name = type(name) in (str, int) and 0 < len(str(name).strip()) <= limits.NAME_CHARACTERS
    if not (is_name or value in (None, "all", "balanced")):
        raise ValueError(gettext('must be "all", "balanced" or {"baseline": SOURCE}'))
    return value | {"baseline": str(name).strip()} if is_name else value


class ComparisonConfig(Shape):
    place = "config"

    question: Annotated[Wording | None, AfterValidator(lambda words: words or None)] = None
    criteria: Annotated[list[Entry], Field(max_length=limits.LABELS), distinct] = []
    allow_tie: bool = True
    show_source: bool = False
    pairs: Annotated[Literal["all", "balanced"] | Baseline | None, BeforeValidator(_known_pairs)] = None
    pairs_per_case: Annotated[WholeNumber, Field(ge=1, le=MOST_PAIRS)] | None = None

    @model_validator(mode="after")
    def _counts_only_balanced_pairs(self) -> Self:
        if self.pairs != "balanced":
            self.pairs_per_case = None
        elif self.pairs_per_case is None:
            raise ValueError(
                gettext("needs the number of pairs per case (pairs_per_case) for a balanced subset")
            )
        return self


class Comparison(TaskType):
    name = gettext_lazy("Comparison")
    summary = gettext_lazy("Raters pick the better of two candidates, such as the answers of two models.")
    usual_question: ClassVar[Any] = gettext_lazy("Which one is better?")
    function_type_id = 4
    config_model = ComparisonConfig
    template = "scenarios/tasktypes/comparison.html"
    icon = "scale"
    brief = (
        "Compare the two candidates below under the question. "
        "Their order is random, and neither it nor their length is a reason to prefer one."
    )
    list_key = "criteria"
    has_candidates = True
    takes_pairs = True
    takes_both_orders = True
    judges_systems = True
    presets = (Preset("", {}),)

    @classmethod
    def why_unsuited(cls, item: Outline) -> str | None:
        if len(item.candidates) != 2:
            cause = gettext("it needs exactly two candidates, but has %(count)d.")
            advice = gettext("To compare them two at a time, choose “Pairs” in the settings (config.pairs).")
            return cause % {"count": len(item.candidates)} + (f" {advice}" if item.candidates[2:] else "")
        if any(candidate.id == TIE for candidate in item.candidates):
            return gettext("a candidate cannot have the id “tie”.")
        return None

    @classmethod
    def why_unsuited_as_case(cls, case: Outline) -> str | None:
        # A case with too few outputs is left out later, with a warning.
        suspects = [one for one in case.candidates if one.id == TIE]
        return cls.why_unsuited(case._replace(candidates=[*suspects, *[Candidate("", None)] * 2][:2]))

    @property
    def pairing(self) -> Pairing | None:
        pairs = self.config.pairs
        if isinstance(pairs, Baseline):
            return Pairing("baseline", baseline=pairs.baseline)
        return pairs and Pairing(pairs, self.config.pairs_per_case or 1)

    def config_for_raters(self) -> Config:
        """Leaves out the pairs, because a baseline is a source."""
        return self.config.model_dump(mode="json", exclude=PAIR_KEYS)

    def own_config(self) -> Config:
        pairs = self.config.model_dump(mode="json", include=PAIR_KEYS, exclude_none=True)
        return self.config_for_raters() | pairs

    @classmethod
    def fit(cls, item: Outline) -> int:
        return 7

    @property
    def question(self) -> str:
        return in_language(self.config.question or "") or str(self.usual_question)

    def dimensions(self) -> list[Dimension]:
        if self.pairing:
            first, second = gettext("First of the pair"), gettext("Second of the pair")
        else:
            first, second = gettext("First in the import"), gettext("Second in the import")
        categories = [
            Category("first", first, "", PALETTE[0]),
            Category("second", second, "", PALETTE[1]),
            *([Category(TIE, gettext("Tie"), "", GREY)] if self.config.allow_tie else []),
        ]
        return [Dimension("choice", "nominal", categories, gettext("Choice"), picks_candidate=True)]

    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        return one_of(*(candidate.id for candidate in candidates), *([TIE] if self.config.allow_tie else []))

    def with_candidates_renamed(self, answer: str, names: Mapping[str, str]) -> str:
        return names.get(answer, answer)

    def answer_from_both_orders(self, first: str, second: str) -> str:
        """Without ties, the first answer stands. Its order is random, so it favours neither candidate."""
        return TIE if first != second and self.config.allow_tie else first

    def rule_for_both_orders(self) -> str:
        if self.config.allow_tie:
            return gettext("Where the two answers differ, the vote is a tie.")
        return gettext(
            "Ties are not allowed, so the vote is always the first answer, whose order is random. The second "
            "answer only shows whether the model contradicts itself."
        )

    def describe(self, answer: Any, candidates: Candidates = ()) -> str:
        return gettext("Tie") if answer == TIE else answer or ""

    def view_rules(self) -> ViewRules:
        return ViewRules(shows_source=self.config.show_source)

    def rules_for_models(self) -> list[str]:
        criteria = [f"Criterion: {name}" + (words and f" ({words})") for name, words in self.legend()]
        tie = [f'Answer "{TIE}" only if neither is better.'] if self.config.allow_tie else []
        return [f"Question: {self.question}", *criteria, *tie]

    def keys(self) -> list[tuple[str, str]]:
        tie = [("3", gettext("Tie"))] if self.config.allow_tie else []
        return [
            ("1 2", gettext("Choose candidate A or B. Press the same key again to withdraw your choice.")),
            *tie,
        ]

    def question_and_criteria(self) -> list[str]:
        return [self.question, *(": ".join(filter(None, criterion)) for criterion in self.legend())]

    def guidance(self) -> list[Guidance]:
        question = [Guidance("question", self.config.question)] if self.config.question else []
        return question + super().guidance()

    def legend(self) -> list[tuple[str, str]]:
        return [(criterion.name, criterion.explanation) for criterion in self.config.criteria]

    def config_fields(self) -> dict[str, forms.Field]:
        config = self.config
        return {
            "question": WordingField(
                label=gettext("Question"),
                rows=1,
                initial=config.question,
                help_text=gettext("Leave empty to ask “%(question)s”") % {"question": self.usual_question},
            ),
            "criteria": EntriesField(
                config.model_dump()["criteria"], [], label=gettext("Criteria"), required=False
            ),
            "allow_tie": forms.BooleanField(
                label=gettext("Allow a tie"), required=False, initial=config.allow_tie
            ),
            "show_source": forms.BooleanField(
                label=gettext("Show raters the source of each candidate"),
                required=False,
                initial=config.show_source,
            ),
        }
