"""The schema of phases in the scenario document and the API. `labeling.phases` gives them their items."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StrictBool, model_validator

from scenarios import limits
from scenarios.errors import Fault
from scenarios.shapes import Name, Shape, WholeNumber

PhaseName = Annotated[Name, AfterValidator(str.strip)]
Size = Annotated[WholeNumber, Field(ge=1, le=limits.UNITS_PER_SCENARIO)]
PhaseState = Literal["locked", "open", "closed"]
Purpose = Literal["work", "development", "test", "corpus"]
# JavaScript reads larger numbers inexactly.
Seed = Annotated[WholeNumber, Field(ge=0, lt=2**53)]


class PhaseShape(Shape):
    """A phase gets the next `size` items in import order. The last phase gets all remaining items."""

    place = "phases"

    name: PhaseName
    size: Size | None = None
    state: PhaseState = "open"
    copilot: StrictBool = True
    purpose: Purpose = "work"
    seed: Seed | None = None

    @model_validator(mode="after")
    def _follow_the_purpose(self) -> "PhaseShape":
        if self.purpose != "work":
            self.copilot = False
        if self.purpose == "corpus":
            self.state = "locked"
        return self


def faults_of_phases(phases: Sequence[PhaseShape]) -> list[Fault]:
    """Returns the errors that concern the list of phases as a whole."""
    if len(phases) > limits.PHASES_PER_SCENARIO:
        cause = _("A scenario can have at most %(limit)d phases.") % {"limit": limits.PHASES_PER_SCENARIO}
        return [Fault("phases", cause)]
    names = Counter(phase.name for phase in phases)
    twice = _("Two phases are named “%(name)s”. Give each phase its own name.")
    no_size = _("The phase “%(name)s” needs a number of items. Only the last phase gets all remaining items.")
    return [Fault("name", twice % {"name": name}) for name, count in names.items() if count > 1] + [
        Fault("size", no_size % {"name": phase.name}) for phase in phases[:-1] if phase.size is None
    ]
