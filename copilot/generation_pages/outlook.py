"""Works out what a start of the generation would send, cost and produce, and what stands in its way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from copilot.generation.estimate import SystemEstimate, estimate_generation
from copilot.generation.items import check_systems_suit, items_per_case
from copilot.generation.placing import PLACING
from copilot.generation.status import GenerationStatus
from copilot.generation.systems import connections_named, current_systems, jobs_of
from copilot.models import Lease
from copilot.ownership import check_may_use
from copilot.runs.control import check_callable
from copilot.runs.estimate import expected_cost
from copilot.runs.status import RunState
from labeling.assignment.pool import workers_needed
from labeling.pair_form import PairsForm
from labeling.phases.progress import own_progress
from scenarios.access import Access
from scenarios.document import settings_of
from scenarios.errors import Refusal
from scenarios.merging import fingerprint_of
from scenarios.models import BackgroundTask, Scenario
from scenarios.status import progress_of
from scenarios.team import invited_assessors


def expected_items(scenario: Scenario) -> int:
    """Returns how many items the cases give if every system answers."""
    names = list(current_systems(scenario).values_list("name", flat=True))
    return items_per_case(scenario.task, names) * scenario.cases.count() if names else 0


@dataclass
class Outlook:
    access: Access
    status: GenerationStatus
    # The choice of pairs, if the user has made one that is not stored yet.
    typed: Any = None

    @cached_property
    def pairs(self) -> PairsForm | None:
        """The pairs can be chosen here until there are items."""
        scenario, names = self.access.scenario, [one.name for one in self.status.parts]
        if not (scenario.task.takes_pairs and self.access.edits) or self.status.items:
            return None
        raters = self._distribution.get("raters_per_item") or (
            progress_of([scenario])[scenario.pk].people + len(invited_assessors(scenario))
        )
        form = PairsForm(
            self.typed, systems=names, cases=self.status.cases, raters=raters or None, stored=scenario.config
        )
        return form if form.is_offered else None

    @cached_property
    def _distribution(self) -> dict[str, Any]:
        distribution = settings_of(self.access.scenario)["distribution"]
        return distribution if isinstance(distribution, dict) else {}

    @cached_property
    def estimates(self) -> Sequence[SystemEstimate]:
        return [one for one in estimate_generation(self.access.scenario, by=self.access.user) if one.calls]

    @cached_property
    def obstacle(self) -> str:
        """Why a start would be refused."""
        if not self.status.cases:
            return _("There are no cases yet. Add cases first.")
        if not self.status.parts:
            return _("Write a prompt and choose a model first.")
        models = [one.version.name for one in self.status.parts if one.done < one.total]
        connections = connections_named(models)
        try:
            if not self.pairs:
                check_systems_suit(self.access.scenario, [one.name for one in self.status.parts])
            for name in models:
                check_may_use(self.access.user, check_callable(name, connections.get(name)))
        except Refusal as refusal:
            return str(refusal)
        return ""

    @property
    def calls(self) -> int:
        return sum(one.calls for one in self.estimates)

    @cached_property
    def item_count(self) -> int:
        return self.pairs.items() if self.pairs else expected_items(self.access.scenario)

    @property
    def workers(self) -> int | None:
        if not self.access.scenario.has_pool:
            return None
        pool = self._distribution
        return workers_needed(self.item_count, pool["raters_per_item"], pool["items_per_rater"])

    @property
    def is_measured(self) -> bool:
        return all(one.is_measured for one in self.estimates)

    @property
    def fingerprint(self) -> str:
        """Changes with the systems and the cases, so that nobody starts another run than the one shown."""
        return str(fingerprint_of(repr(([one.version.pk for one in self.status.parts], self.status.cases))))

    def costs(self) -> dict[str, Any]:
        """Returns the context of the table of estimates."""
        cost, spent = expected_cost(self.estimates), self.status.spent
        return {
            "estimates": self.estimates,
            "has_prices": any(one.cost is not None for one in self.estimates),
            "unpriced": sorted({one.name for one in self.estimates if one.cost is None}),
            "expected_cost": cost,
            "spent": spent,
            "expected_total": None if cost is None else cost + spent,
            "names_runs": True,
        }


def is_attended(scenario: Scenario, status: GenerationStatus) -> bool:
    """Whether some process is making the calls or the items at this moment, or waits for the provider."""
    now, lanes = timezone.now(), [one.version.connection_id for one in status.parts]
    return (
        any(one.paused_until for one in status.parts)
        or Lease.objects.filter(lane__in=lanes, held_until__gte=now).exists()
        or BackgroundTask.objects.filter(scenario=scenario, kind=PLACING, ended_at=None).exists()
    )


def is_winding_down(scenario: Scenario, status: GenerationStatus) -> bool:
    """Whether a stopped run still waits for calls in flight, or makes items of their answers."""
    if status.state != RunState.STOPPED:
        return False
    held = Lease.objects.filter(held_until__gte=timezone.now())
    return status.is_placing or jobs_of(scenario).filter(has_failed=False, lease__in=held).exists()


def has_yet_to_rate(access: Access, status: GenerationStatus) -> bool:
    """Whether the user should not see unasked which system wrote which answer."""
    if not access.votes:
        return False
    own = own_progress([access.scenario], access.user).get(access.scenario.pk)
    return bool(status.unstarted or status.done < status.total or not own or own.done < own.total)
