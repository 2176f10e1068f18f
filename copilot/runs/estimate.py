"""Estimates the calls, tokens and cost of a run before it is started."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Q, QuerySet

from copilot.costs import CHARACTERS_PER_TOKEN as CHARACTERS_PER_TOKEN
from copilot.costs import DECIMALS, USUAL_REPLY_TOKENS, tokens_in
from copilot.models import Run, Version
from copilot.prompts.material import Material, materials_of
from copilot.prompts.request import request_for
from copilot.prompts.spec import Spec
from copilot.runs.coverage import covered, units_of
from copilot.runs.scope import Phases, scope_of
from copilot.versions import preview_versions
from labeling.models import Phase, Unit
from scenarios.access import User
from scenarios.models import Scenario

SAMPLE = 50


@dataclass(frozen=True)
class Estimate:
    name: str
    model: str
    host: str
    calls: int
    prompt_tokens: int
    reply_tokens: int
    prompt: str = ""
    phase: Phase | None = None
    # None without prices.
    cost: float | None = None
    # The run that the start would resume.
    run: Run | None = None
    is_own: bool = False
    both_orders: bool = False


def spread_over(scenario: Scenario, count: int) -> list[int]:
    """Returns the ids of up to `count` evenly spaced units. Kept for released callers."""
    return evenly_spaced(Unit.objects.filter(item__scenario=scenario), count)


def evenly_spaced(units: QuerySet[Unit], count: int) -> list[int]:
    return spread(list(units.order_by("pk").values_list("pk", flat=True)), count)


def spread(keys: Sequence[int], count: int) -> list[int]:
    return list(
        dict.fromkeys(keys[(2 * n + 1) * len(keys) // (2 * count)] for n in range(count if keys else 0))
    )


def estimates_of(
    scenario: Scenario,
    *,
    phase: Phases = None,
    prompts: Sequence[str] = (),
    models: Sequence[str] = (),
    by: User | None = None,
) -> list[Estimate]:
    """Estimates what `start_run` would send with these arguments. It leaves out the units with an answer."""
    scope, estimates = scope_of(scenario, phase, prompts, models, by), []

    @cache
    def sample(key: int | None, is_for_copilot: bool) -> tuple[int, list[Material]]:
        keys = list(units_of(scenario, key, is_for_copilot).order_by("pk").values_list("pk", flat=True))
        return len(keys), list(materials_of(scenario.task, "", spread(keys, SAMPLE)).values())

    for version in preview_versions(scenario, scope.prompts, scope.models):
        if not (connection := version.connection) or connection.is_simulated:
            continue
        spec = Spec(**version.spec)
        for part in scope.phases_of(version.name):
            coverage = (part.pk if part else None, version.name not in scope.assessors)
            units, materials = sample(*coverage)
            lengths = [tokens_in(request_for(scenario.task, spec, one)) for one in materials]
            calls = units * version.calls_per_unit - _calls_answered(
                version, covered(*coverage, "unit__item__")
            )
            prompt, reply = (calls * tokens for tokens in _tokens_per_call(version, lengths))
            cost = connection.cost(prompt, reply)
            estimates.append(
                Estimate(
                    version.name,
                    version.spec["model"],
                    connection.host,
                    calls,
                    round(prompt),
                    round(reply),
                    version.prompt.name if version.prompt else "",
                    part,
                    None if cost is None else round(cost, DECIMALS),
                    version.runs.filter(phase=part).last() if version.pk else None,
                    connection.is_own,
                    version.asks_in_both_orders,
                )
            )
    return estimates


def _calls_answered(version: Version, units: Q) -> int:
    if not version.pk:
        return 0
    halves = (
        version.jobs.filter(units, first_answer__isnull=False).count() if version.asks_in_both_orders else 0
    )
    return version.suggestions.filter(units).count() * version.calls_per_unit + halves


def expected_cost(estimates: Sequence[Estimate]) -> float | None:
    """Returns the total, or None unless every model has prices."""
    costs = [one.cost for one in estimates if one.cost is not None]
    return round(sum(costs), DECIMALS) if costs and len(costs) == len(estimates) else None


def _tokens_per_call(version: Version, lengths: Sequence[float]) -> tuple[float, float]:
    """Returns the input and output tokens per call, from the provider's counts or else the prompt length."""
    if version.calls >= SAMPLE and version.prompt_tokens:
        return version.prompt_tokens / version.calls, version.reply_tokens / version.calls
    return sum(lengths) / max(1, len(lengths)), USUAL_REPLY_TOKENS
