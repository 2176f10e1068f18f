"""Works out which prompts, models and phases a start means. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from copilot.models import Connection
from copilot.ownership import may_use, usable_by
from copilot.versions import chosen_prompt, prompt_named
from labeling.models import Phase
from scenarios.access import User
from scenarios.errors import InvalidInput
from scenarios.models import Scenario

# A phase, its id or its name.
PhaseRef = Phase | int | str
Phases = PhaseRef | Sequence[PhaseRef] | None


@dataclass(frozen=True)
class RunScope:
    # Holds only None for a run on the whole scenario.
    phases: list[Phase | None]
    prompts: list[str]
    models: list[str]
    # The scenario's LLM assessors after the start.
    assessors: list[str]

    def phases_of(self, model: str) -> list[Phase | None]:
        return [one for one in self.phases if one is None or one.copilot or model in self.assessors]


def scope_of(
    scenario: Scenario, phase: Phases, prompts: Sequence[str], models: Sequence[str], by: User
) -> RunScope:
    """A named model becomes an LLM assessor if it could not be run otherwise."""
    given = [] if phase is None else [phase] if isinstance(phase, Phase | int | str) else phase
    phases = list(dict.fromkeys(find_phase(scenario, one) for one in given))
    for training in (one for one in phases if one.is_training):
        cause = _("“%(name)s” is a training for people. Models are not run on it.")
        raise InvalidInput(cause % {"name": training.name}, field="phase")
    _check_models(scenario, models, by)
    suits_copilot = all(one.copilot for one in phases)
    added = [name for name in models if not (name == scenario.copilot_model and suits_copilot)]
    assessors = list(dict.fromkeys([*scenario.llm_assessors, *added]))
    has_copilot = not phases or any(one.copilot for one in phases)
    usual = [name for name in scenario.model_names if has_copilot or name in assessors]
    of_others = {one.name for one in Connection.objects.filter(name__in=usual) if not may_use(by, one)}
    return RunScope(
        [*phases] or [None],
        [prompt_named(scenario, name).name for name in dict.fromkeys(prompts)]
        or [chosen_prompt(scenario).name],
        list(dict.fromkeys(models)) or [name for name in usual if name not in of_others] or usual,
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


def _check_models(scenario: Scenario, models: Sequence[str], by: User) -> None:
    for name in models:
        if name not in scenario.model_names and not usable_by(by).filter(name=name).exists():
            words = _("There is no model connection “%(name)s” that you can use.")
            raise InvalidInput(words % {"name": name}, field="models", code="no_model")
