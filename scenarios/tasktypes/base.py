from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from django import forms
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from scenarios.errors import InvalidInput
from scenarios.shapes import Shape, Warnings, faults_of, number_as_text, parse
from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.dimensions import Candidates, Category, Cell, Dimension
from scenarios.tasktypes.guidance import Guidance, guidance_in
from scenarios.tasktypes.pairs import Pairing
from scenarios.tasktypes.picker import Picker
from scenarios.tasktypes.prompting import Copilot, Prompting

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FutureSpans = Literal["dimmed", "hidden", "visible"]
Config = dict[str, Any]


@dataclass(frozen=True)
class ViewRules:
    """How much of an item a rater sees. By default, a rater sees everything except the sources."""

    turn_by_turn: bool = False
    context_window: int | None = None
    future_spans: FutureSpans = "visible"
    shows_reference: bool = True
    shows_source: bool = False
    # The speaker whose messages are highlighted.
    focus_role: str | None = None


class Outline(NamedTuple):
    """The structure of an item, without its texts."""

    has_content: bool
    roles: Sequence[str]
    has_spans: bool
    has_reference: bool
    candidates: Candidates
    ground_truth: Any


class Preset(NamedTuple):
    name: "StrOrPromise"
    config: Config


class TaskType(ABC):
    """A task type. An instance holds the configuration of one scenario."""

    name: ClassVar["StrOrPromise"]
    # A short description, shown where a researcher chooses the type.
    summary: ClassVar["StrOrPromise"]
    function_type_id: ClassVar[int]
    config_model: ClassVar[type[Shape]]
    template: ClassVar[str]
    icon: ClassVar[str]
    # A new scenario starts with the first preset.
    presets: ClassVar[Sequence[Preset]]
    # The config key under which a pasted list is stored.
    list_key: ClassVar[str | None] = None
    has_spans: ClassVar[bool] = False
    has_candidates: ClassVar[bool] = False
    takes_copilot: ClassVar[bool] = False
    # What becomes of a case with several systems' outputs: pairs of them, or an item for each.
    takes_pairs: ClassVar[bool] = False
    rates_outputs: ClassVar[bool] = False
    # Whether a model can be asked again with the candidates reversed. See `answer_from_both_orders`.
    takes_both_orders: ClassVar[bool] = False
    # Whether its items can be generated.
    judges_systems: ClassVar[bool] = False
    # The start of the default prompt. It is always in English, whatever the language of the pages.
    brief: ClassVar[str] = "Judge the material below, as the codebook says."
    # Only the two labeling types have one.
    codebook: Codebook | None = None
    do_not_call_in_templates = True

    def __init__(self, config: Any, warnings: Warnings | None = None) -> None:
        # Kept separate from the type's own config, because raters may read that config.
        self.prompting: Prompting | None = None
        if isinstance(config, dict) and "copilot" in config:
            config = dict(config)
            if (given := config.pop("copilot")) is not None:
                model = Copilot if self.takes_copilot else Prompting
                self.prompting = parse(model, given, "config.copilot", warnings)
        self.config: Any = parse(self.config_model, config, "config", warnings)

    @property
    def copilot(self) -> Copilot | None:
        """The co-pilot's settings, even while the co-pilot is switched off."""
        return self.prompting if isinstance(self.prompting, Copilot) else None

    @property
    def has_copilot(self) -> bool:
        return bool(self.copilot and self.copilot.enabled)

    def whole_config(self) -> Config:
        prompting = {"copilot": self.prompting.model_dump(mode="json")} if self.prompting else {}
        return self.own_config() | prompting

    def own_config(self) -> Config:
        """Returns the config without the co-pilot's part."""
        return self.config_for_raters()

    # Items

    @classmethod
    def why_unsuited(cls, item: Outline) -> str | None:
        """Returns why this type cannot use the item under any config, or None if it can."""
        return None if item.has_content else _("the content is empty.")

    @classmethod
    def why_unsuited_as_case(cls, case: Outline) -> str | None:
        """Works like `why_unsuited`, for an item that is yet to be turned into pairs or single outputs."""
        return None if cls.rates_outputs and case.candidates else cls.why_unsuited(case)

    @property
    def pairing(self) -> Pairing | None:
        """How an import makes pairs of an item with more than two candidates, if it does."""
        return None

    @classmethod
    def fit(cls, item: Outline) -> int:
        """Scores how well this type suits the item. The wizard proposes the type with the highest total."""
        return 0

    @classmethod
    def fitted(cls, config: Config, items: Sequence[Outline]) -> Config:
        """Returns a preset's config, adapted to the items."""
        return config

    @classmethod
    def with_truths(cls, config: Config, truths: Sequence[str]) -> Config:
        """Returns the first preset's config, adapted to the ground truth values in the data."""
        return config

    @classmethod
    def with_truth_parts(cls, config: Config, names: Sequence[str]) -> Config:
        """Returns the first preset's config, adapted to a ground truth that has parts with these names."""
        return config

    def faults_of_candidates(self, candidates: Candidates) -> Iterator[str]:
        """Yields the reasons why an item's candidates do not suit this config."""
        return iter(())

    def in_page_order(self, candidates: Candidates) -> Candidates:
        """Returns the already shuffled candidates in the order in which the page shows them."""
        return candidates

    def view_rules(self) -> ViewRules:
        return ViewRules()

    def raters_may_change_spans(self) -> bool:
        return False

    # Answers

    @abstractmethod
    def dimensions(self) -> list[Dimension]: ...

    @abstractmethod
    def answer_model(self, candidates: Candidates) -> TypeAdapter[Any]:
        """Returns the validator for answers. It accepts partial answers, and gives None for an empty one."""

    def cells(self, answer: Any, candidates: Candidates) -> list[Cell]:
        """Splits an answer into cells. By default, an answer is one value of the first dimension."""
        return [Cell(self._first_dimension, None, answer)]

    def counting(self, depth: int | None = None, *, merges: bool = True) -> Self:
        """Returns the task as the figures see it, for its `dimensions`, `cells` and `counted`.

        It counts a merged label as its target and, with `depth`, a label as its group at that level.
        """
        return self

    def counted(self, answer: Any) -> Any:
        """Returns a stored answer as it is counted. Do not pass the result to `cells` or `check_answer`."""
        return answer

    def answer_from(self, cells: Sequence[Cell]) -> Any:
        """Builds an answer from its cells, for votes that come as a table. This is the inverse of `cells`."""
        return only_value(cells)

    def is_complete(self, answer: Any, candidates: Candidates) -> bool:
        return True

    def needs_confidence(self, answer: Any) -> bool:
        """Returns whether a rater who gives this complete answer is done only with a confidence."""
        return False

    def with_candidates_renamed(self, answer: Any, names: Mapping[str, str]) -> Any:
        return answer

    def answer_from_both_orders(self, first: Any, second: Any) -> Any:
        """Returns the vote for a model's two answers, the second with the candidates in reverse."""
        return first

    def rule_for_both_orders(self) -> str:
        """Says what `answer_from_both_orders` makes of two different answers."""
        return ""

    def flag_answers(self) -> list[Any]:
        """Returns the answers that report a problem instead of choosing a category."""
        return []

    def check_answer(self, value: Any, candidates: Candidates = ()) -> Any:
        try:
            return self.answer_model(candidates).validate_python(value)
        except ValidationError as error:
            raise InvalidInput.of(faults_of(error, "value")) from error

    def not_offered(self, answer: Any, speaker: str | None) -> dict[str, str]:
        """Maps each label of a valid answer that cannot be chosen now for this speaker to the reason."""
        return {}

    def categories(self) -> dict[tuple[str, Any], Category]:
        """Returns all categories, keyed by dimension id and value."""
        return {(d.id, category.id): category for d in self.dimensions() for category in d.categories}

    def describe(self, answer: Any, candidates: Candidates = ()) -> str:
        """Returns an answer in the words that the rater saw."""
        dimensions, categories = {d.id: d for d in self.dimensions()}, self.categories()
        parts = []
        for cell in [] if answer is None else self.cells(answer, candidates):
            category = categories.get((cell.dimension, cell.value))
            about = cell.candidate or (len(dimensions) > 1 and dimensions[cell.dimension].name)
            words = category.name if category else str(cell.value)
            parts.append(f"{about}: {words}" if about else words)
        return ", ".join(parts)

    def rules_for_models(self) -> list[str]:
        """Returns the page's rules for raters, apart from the dimensions, as lines for the prompt."""
        return []

    @cached_property
    def _first_dimension(self) -> str:
        return self.dimensions()[0].id

    # Pages

    @abstractmethod
    def config_fields(self) -> dict[str, forms.Field]:
        """Returns the form fields for the config, with its current values as initial values."""

    def config_from(self, values: Config) -> Config:
        """Converts form values to a config.

        Override it if the form's fields differ from the config's keys.
        """
        return values

    def with_list(self, entries: list[Config]) -> Config:
        """Returns the config with the list under `list_key` replaced by `entries`."""
        return self.config.model_dump(mode="json") | {str(self.list_key): entries}

    def config_for_raters(self) -> Config:
        return self.config.model_dump(mode="json")

    def picker(self) -> Picker:
        """Returns the labels for the template `labeling.html`, which any type can extend."""
        return Picker(self.dimensions()[0].categories, self.codebook)

    def keys(self) -> list[tuple[str, str]]:
        """Returns the keyboard help as pairs: the keys, separated by spaces, and what they do."""
        return [("1–9", _("Choose an answer. Press the same key again to withdraw it."))]

    def accept_key(self) -> str:
        """Returns the key that accepts the co-pilot's suggestion."""
        return "0"

    def question_and_criteria(self) -> list[str]:
        """Returns what raters are asked, for the methods report, unless the dimensions already say it."""
        return []

    def guidance(self) -> list[Guidance]:
        """Returns the config's part of the guidelines. Any change to it makes a new guidelines version."""
        return [*guidance_in(self.config)]

    def legend(self) -> list[tuple[str, str]]:
        """Returns the names and descriptions that do not fit next to the controls on a phone."""
        named: list[Any] = [one for d in self.dimensions() for one in (d, *d.categories)]
        return list(dict.fromkeys((one.name, one.description) for one in named if one.description))


def only_value(cells: Sequence[Cell]) -> Any:
    values = list(dict.fromkeys(cell.value for cell in cells))
    if len(values) > 1:
        raise InvalidInput(
            _("The same rater has several values where only one is allowed: %(values)s.")
            % {"values": ", ".join(map(str, values))}
        )
    return values[0]


def choice_of(ids: Sequence[str]) -> Any:
    return Annotated[Literal[tuple(ids)], number_as_text]


@lru_cache(maxsize=256)
def one_of(*ids: str) -> TypeAdapter[Any]:
    return TypeAdapter(choice_of(ids))


def mapping_of(fields: dict[str, Any]) -> Any:
    """Returns the type of an object with any of these keys. A null value counts as an omitted key."""
    typed: Any = TypedDict("Answer", {key: kind | None for key, kind in fields.items()}, total=False)  # type: ignore[misc]

    def given(answer: dict[str, Any]) -> dict[str, Any] | None:
        return {key: value for key, value in answer.items() if value is not None} or None

    return Annotated[with_config(ConfigDict(extra="forbid"))(typed), AfterValidator(given)]
