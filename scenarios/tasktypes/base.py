from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from django import forms
from pydantic import TypeAdapter, ValidationError

from scenarios.errors import InvalidInput
from scenarios.shapes import Shape, Warnings, faults_of, parse

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FutureSpans = Literal["dimmed", "hidden", "visible"]


class Cell(NamedTuple):
    """One value of an answer: a row of the export, an entry of the rater matrix."""

    dimension: str
    candidate: str | None
    value: Any


@dataclass(frozen=True)
class Category:
    """A value that a cell can hold, worded in the reader's language."""

    id: str
    name: str
    description: str
    color: str
    is_flag: bool


@dataclass(frozen=True)
class Dimension:
    id: str
    level: Literal["nominal"]
    categories: list[Category]


@dataclass(frozen=True)
class ViewRules:
    """How much of an item a rater gets to see. By default, all of it."""

    turn_by_turn: bool = False
    context_window: int | None = None
    future_spans: FutureSpans = "visible"
    shows_reference: bool = True


class TaskType(ABC):
    """A kind of task, bound to one scenario's configuration."""

    name: ClassVar["StrOrPromise"]
    function_type_id: ClassVar[int]
    config_model: ClassVar[type[Shape]]
    template: ClassVar[str]
    icon: ClassVar[str]
    has_spans: ClassVar[bool] = False

    def __init__(self, config: Any, warnings: Warnings | None = None) -> None:
        self.config: Any = parse(self.config_model, config, "config", warnings)

    @abstractmethod
    def answer_model(self) -> TypeAdapter[Any]: ...

    @abstractmethod
    def dimensions(self) -> list[Dimension]: ...

    @abstractmethod
    def cells(self, answer: Any) -> list[Cell]: ...

    @abstractmethod
    def answer_from(self, cells: Sequence[Cell]) -> Any:
        """The inverse of `cells`, for votes that come as a table."""

    @abstractmethod
    def config_fields(self) -> dict[str, forms.Field]:
        """A form field for each key of the config, starting at its present value."""

    def view_rules(self) -> ViewRules:
        return ViewRules()

    def raters_may_change_spans(self) -> bool:
        return False

    def flag_answers(self) -> list[Any]:
        """The answers that report a problem instead of deciding."""
        return []

    def categories(self) -> dict[tuple[str, Any], Category]:
        """By dimension and value."""
        return {(d.id, category.id): category for d in self.dimensions() for category in d.categories}

    def describe(self, answer: Any) -> str:
        """An answer in the words that the rater saw."""
        names = {key: category.name for key, category in self.categories().items()}
        cells = [] if answer is None else self.cells(answer)
        return ", ".join(names.get((cell.dimension, cell.value), str(cell.value)) for cell in cells)

    def config_for_raters(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")

    def check_answer(self, value: Any) -> Any:
        try:
            return self.answer_model().validate_python(value)
        except ValidationError as error:
            raise InvalidInput.of(faults_of(error, "value")) from error
