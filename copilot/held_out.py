"""Records each use of the test phase, so that the report can say how often it was used."""

from typing import Any

from django.db.models import Exists, OuterRef

from copilot.models import HeldOutUse, Prompt, Run, Suggestion, Version
from labeling.models import Phase, Unit
from labeling.phases.samples import phase_for
from scenarios.models import Scenario


def record_use(version: Version, prompt: Prompt | None = None) -> None:
    """Notes that a version or a trial is sent test units. Resuming or repeating its run is the same use."""
    HeldOutUse.objects.get_or_create(version=version, defaults=_facts_of(version, prompt))


def _facts_of(version: Version, prompt: Prompt | None = None) -> dict[str, Any]:
    prompt = prompt or version.prompt or version.tried_prompt
    return {
        "scenario_id": version.scenario_id,
        "model": version.name,
        "prompt": prompt.name if prompt else Prompt.DEFAULT,
        "number": version.number,
    }


def uses_of_test_phase(scenario: Scenario) -> list[HeldOutUse]:
    """Returns the recorded uses, oldest first, and then the versions that answered before the draw."""
    recorded = list(scenario.held_out_uses.all())
    if (test := phase_for(scenario, Phase.Purpose.TEST)) is None:
        return recorded
    units = Unit.objects.filter(item__phase=test)
    has_answered = Exists(Suggestion.objects.filter(version=OuterRef("pk"), unit__in=units))
    others = scenario.model_versions.exclude(number=None).exclude(
        pk__in=[one.version_id or 0 for one in recorded]
    )
    earlier = others.filter(has_answered).select_related("prompt").order_by("pk")
    return recorded + [HeldOutUse(version=one, **_facts_of(one)) for one in earlier]


def has_run_on(sample: Phase) -> bool:
    is_used_test = sample.purpose == Phase.Purpose.TEST and sample.scenario.held_out_uses.exists()
    return is_used_test or Run.objects.filter(phase=sample).exists()
