"""The schema of phases in the scenario document and the API. `labeling.phases` gives them their items."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from pydantic import AfterValidator, Field, StrictBool, model_validator

from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.shapes import Name, Number, Shape, WholeNumber

PhaseName = Annotated[Name, AfterValidator(str.strip)]
Size = Annotated[WholeNumber, Field(ge=0, le=limits.UNITS_PER_SCENARIO)]
PhaseState = Literal["locked", "open", "closed"]
Purpose = Literal["work", "training", "development", "test", "corpus"]
# JavaScript reads larger numbers inexactly.
Seed = Annotated[WholeNumber, Field(ge=0, lt=2**53)]
PASS_MARK, ATTEMPTS, MOST_ATTEMPTS = 0.8, 2, 1000
PassMark = Annotated[Number, Field(ge=0, le=1)]
Attempts = Annotated[WholeNumber, Field(ge=1, le=MOST_ATTEMPTS)]
Tolerance = Annotated[Number, Field(ge=0)]
TRAINING_SETTINGS = ("pass_mark", "attempts", "tolerance")


class PhaseShape(Shape):
    """A phase gets the next `size` items in import order. The last phase gets all remaining items.

    A development or test phase gets `size` items at random, rounded up to whole clusters. If it is the last
    phase, a corpus is added for the remaining items.
    """

    place = "phases"

    name: PhaseName
    size: Size | None = None
    state: PhaseState = "open"
    copilot: StrictBool = True
    purpose: Purpose = "work"
    seed: Seed | None = None
    pass_mark: PassMark | None = None
    attempts: Attempts | None = None
    tolerance: Tolerance | None = None

    @model_validator(mode="after")
    def _follow_the_purpose(self) -> "PhaseShape":
        if self.purpose != "work":
            self.copilot = False
        if self.purpose == "corpus":
            self.state, self.size = "locked", None
        if not self.is_drawn:
            self.seed = None
        if self.purpose == "training":
            self.pass_mark = PASS_MARK if self.pass_mark is None else self.pass_mark
            self.attempts = self.attempts or ATTEMPTS
        else:
            self.pass_mark = self.attempts = self.tolerance = None
        return self

    @model_validator(mode="after")
    def _check_the_size(self) -> "PhaseShape":
        if self.size == 0 and self.purpose != "training":
            cause = _("Only a training phase can have the size 0. Give “%(name)s” at least one item.")
            raise InvalidInput(cause % {"name": self.name}, field="size")
        return self

    @property
    def is_drawn(self) -> bool:
        return self.purpose in ("development", "test")


def last_with_imports(phases: Sequence[PhaseShape]) -> PhaseShape | None:
    """Returns the phase that gets all remaining items. A training phase of size 0 gets no imported item."""
    return next((phase for phase in reversed(phases) if phase.size != 0), None)


def unused_name(name: str, phases: Sequence[PhaseShape]) -> str:
    taken = {phase.name for phase in phases}
    return next(one for one in (name, *(f"{name} {n + 2}" for n in range(len(taken)))) if one not in taken)


def missing_corpus(phases: Sequence[PhaseShape]) -> list[PhaseShape]:
    """Returns a corpus for the remaining items if the last phase is drawn, and so cannot take them."""
    if not ((last := last_with_imports(phases)) and last.is_drawn):
        return []
    return [PhaseShape(name=unused_name(pgettext("purpose", "Corpus"), phases), purpose="corpus")]


def faults_of_phases(phases: Sequence[PhaseShape]) -> list[Fault]:
    """Returns the errors that concern the list of phases as a whole."""
    if len(phases) + len(missing_corpus(phases)) > limits.PHASES_PER_SCENARIO:
        cause = _("A scenario can have at most %(limit)d phases.") % {"limit": limits.PHASES_PER_SCENARIO}
        return [Fault("phases", cause)]
    names = Counter(phase.name for phase in phases)
    twice = _("Two phases are named “%(name)s”. Give each phase its own name.")
    no_size = _("The phase “%(name)s” needs a number of items. Only the last phase gets all remaining items.")
    faults = [Fault("name", twice % {"name": name}) for name, count in names.items() if count > 1]
    if (last := last_with_imports(phases)) is None and phases:
        faults.append(
            Fault("size", _("At least one phase must take the imported items. Give it a size above 0."))
        )
    for place, phase in enumerate(phases, start=1):
        if phase.purpose == "corpus" and place < len(phases):
            cause = _("The corpus “%(name)s” gets all remaining items, so it must be the last phase.")
            faults.append(Fault("purpose", cause % {"name": phase.name}))
        elif phase.size is None and phase.is_drawn:
            cause = _("The sample “%(name)s” needs a number of items to draw.")
            faults.append(Fault("size", cause % {"name": phase.name}))
        elif phase.size is None and phase is not last:
            faults.append(Fault("size", no_size % {"name": phase.name}))
    if sum(phase.purpose == "test" for phase in phases) > 1:
        cause = _("A scenario can have only one test sample. To get more items, raise its size.")
        faults.append(Fault("purpose", cause))
    return faults
