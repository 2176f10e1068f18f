"""Records each use of the test phase, so that the report can say how often it was used."""

from copilot.models import HeldOutUse, Prompt, Run, Version
from labeling.models import Phase
from scenarios.models import Scenario


def record_use(version: Version, prompt: Prompt | None = None) -> None:
    """Notes that a version or a trial is sent test units. Resuming or repeating its run is the same use."""
    prompt = prompt or version.prompt or version.tried_prompt
    HeldOutUse.objects.get_or_create(
        version=version,
        defaults={
            "scenario_id": version.scenario_id,
            "model": version.name,
            "prompt": prompt.name if prompt else Prompt.DEFAULT,
            "number": version.number,
        },
    )


def uses_of_test_phase(scenario: Scenario) -> list[HeldOutUse]:
    """Returns the uses, oldest first."""
    return list(scenario.held_out_uses.all())


def has_run_on(sample: Phase) -> bool:
    is_used_test = sample.purpose == Phase.Purpose.TEST and sample.scenario.held_out_uses.exists()
    return is_used_test or Run.objects.filter(phase=sample).exists()
