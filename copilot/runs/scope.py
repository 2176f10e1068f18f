"""Works out which prompts, models and phases a start means. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from copilot import connections
from copilot.models import Prompt
from copilot.prompts.named import chosen_prompt
from labeling.models import Phase
from scenarios.errors import InvalidInput
from scenarios.models import Scenario

# A phase, its id or its name.
PhaseRef = Phase | int | str
Phases = PhaseRef | Sequence[PhaseRef] | None


@dataclass(frozen=True)
class Scope:
    # Holds only None for a run on the whole scenario.
    phases: list[Phase | None]
    prompts: list[str]
    models: list[str]
    # The scenario's LLM assessors after the start.
    assessors: list[str]

    def phases_of(self, model: str) -> list[Phase | None]:
        return [one for one in self.phases if one is None or one.copilot or model in self.assessors]


def scope_of(scenario: Scenario, phase: Phases, prompts: Sequence[str], models: Sequence[str]) -> Scope:
    """A named model becomes an LLM assessor if it could not be run otherwise."""
    given = [] if phase is None else [phase] if isinstance(phase, Phase | int | str) else phase
    phases = list(dict.fromkeys(find_phase(scenario, one) for one in given))
    _check_names(scenario, prompts, models)
    suits_copilot = all(one.copilot for one in phases)
    added = [name for name in models if not (name == scenario.copilot_model and suits_copilot)]
    assessors = list(dict.fromkeys([*scenario.llm_assessors, *added]))
    has_copilot = not phases or any(one.copilot for one in phases)
    usual = [name for name in scenario.model_names if has_copilot or name in assessors]
    return Scope(
        [*phases] or [None],
        list(dict.fromkeys(prompts)) or [chosen_prompt(scenario).name],
        list(dict.fromkeys(models)) or usual,
        assessors,
    )


def find_phase(scenario: Scenario, given: PhaseRef) -> Phase:
    """Returns the phase with this id or, if there is none, with this name."""
    phases, text = list(scenario.phases.all()), str(given.pk if isinstance(given, Phase) else given)
    found = [one for one in phases if str(one.pk) == text] or [one for one in phases if one.name == given]
    if found:
        return found[0]
    words = _("The scenario has no phase “%(name)s”.") % {"name": given}
    if phases:
        listed = ", ".join(f"{one.name} ({one.pk})" for one in phases)
        words += " " + _("Its phases are: %(names)s.") % {"names": listed}
    raise InvalidInput(words, field="phase")


def _check_names(scenario: Scenario, prompts: Sequence[str], models: Sequence[str]) -> None:
    known = {Prompt.DEFAULT, *scenario.prompts.values_list("name", flat=True)} if prompts else set()
    for name in prompts:
        if name not in known:
            words = _("The scenario has no prompt “%(name)s”. Its prompts are: %(names)s.")
            raise InvalidInput(words % {"name": name, "names": ", ".join(sorted(known))}, field="prompts")
    for name in models:
        if name not in scenario.model_names and not connections.offered().filter(name=name).exists():
            raise InvalidInput(_("There is no model connection “%(name)s”.") % {"name": name}, field="models")
