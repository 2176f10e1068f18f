"""Arranges a scenario's runs in cards: one for the whole scenario, and one for each phase."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from copilot.models import Job
from copilot.runs.status import ModelRun, Progress, Run
from labeling.models import Phase
from scenarios.models import Scenario

FAILURES_LISTED = 20


@dataclass(frozen=True)
class Card:
    # Empty for runs on the whole scenario. Runs that were started on several phases together share a card.
    phases: tuple[Phase, ...]
    # The runs that were started together, the latest first.
    groups: list[Progress]

    @property
    def progress(self) -> Progress:
        return Progress([one for group in self.groups for one in group.parts])

    @property
    def is_comparable(self) -> bool:
        return len(self.phases) == 1 and self.phases[0].is_drawn and bool(self.progress.done)


def cards_of(run: Run) -> list[Card]:
    """Returns the cards of all runs except those of the chosen prompt on the whole scenario."""
    groups: defaultdict[Any, list[ModelRun]] = defaultdict(list)
    for one in run.runs:
        if one not in run.models:
            groups[one.group].append(one)
    cards = defaultdict(list)
    for group in sorted(groups, key=lambda one: -one.started_at.timestamp() if one else 0):
        phases = {one.phase for one in groups[group] if one.phase}
        cards[tuple(sorted(phases, key=lambda phase: phase.position))].append(Progress(groups[group]))
    in_order = sorted(cards, key=lambda phases: [phase.position for phase in phases])
    return [Card(phases, cards[phases]) for phases in in_order]


def shows_whole_card(run: Run) -> bool:
    return any(one.stored or one.is_simulated for one in run.models) or bool(
        run.models and not (run.has_samples or run.runs)
    )


def first_failures(scenario: Scenario) -> list[Job]:
    failed = Job.objects.filter(run__version__scenario=scenario, version__is_current=True, has_failed=True)
    listed = failed.select_related("unit__item__phase", "version__prompt").defer("unit__item__text")
    return list(listed.order_by("pk")[:FAILURES_LISTED])
