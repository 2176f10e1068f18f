"""Offers round precisions, each with the sample that it needs and the work that this makes."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import product

from evaluation.analysis.estimates import Estimates, Plan, plan_for
from evaluation.tables import numbers
from labeling.assignment.sharing import assignable_raters
from scenarios.models import Scenario

PLUS_MINUS = "±\N{NARROW NO-BREAK SPACE}"
CHOICES = 4
ROUND_NUMBERS = (8, 7, 6, 5, 4, 3, 2.5, 2, 1.5, 1)


@dataclass(frozen=True)
class Precision:
    """All half-widths are those of the widest interval, as shares or in points of the scale."""

    is_share: bool
    now: float
    # The half-widths to choose from, in descending order. Empty if no round one can be reached.
    choices: list[float]
    plan: Plan
    # The number of items that must be added to the test sample.
    to_draw: int
    # The decisions that the planned sample still needs, if this many people rate each item.
    decisions: int
    people: int
    # Whether the half-widths are those of the groups that are compared.
    is_for_groups: bool = False

    def written(self, half_width: float, *, is_exact: bool = False) -> str:
        value = round(half_width * (100 if self.is_share else 1), 7)
        if is_exact:
            return PLUS_MINUS + numbers.plain(int(value) if value.is_integer() else value)
        return PLUS_MINUS + numbers.decimal(value, 1 if self.is_share else 2)


def precision_of(found: Estimates, scenario: Scenario, wanted: float | None) -> Precision | None:
    """Returns None if no figure has an interval, or if there is nothing left to label."""
    for_groups = any(one.variances for one in found.results if one.group is not None)
    planning = partial(plan_for, found, for_groups=for_groups)
    present = planning(math.inf)
    if present is None or found.is_all_labelled or not present.half_width:
        return None
    utmost = planning(0)
    assert utmost
    choices = [one for one in _below(present.half_width) if one >= utmost.half_width]
    if wanted:
        choices = sorted({*choices, wanted}, reverse=True)
    plan = (choices and planning(wanted or choices[0])) or utmost
    sample, corpus = found.sample, found.corpus
    units_each = (corpus.units - sample.units) / max(1, corpus.items - sample.items)
    team = len(assignable_raters(scenario))
    people = min(team, scenario.raters_per_item or team) or 1
    return Precision(
        is_share=bool(found.overall[0].label),
        now=present.half_width,
        choices=choices,
        plan=plan,
        to_draw=max(0, (plan.items or 0) - found.drawn.items) if found.test_phase else 0,
        decisions=round((plan.more or 0) * units_each) * people,
        people=people,
        is_for_groups=for_groups,
    )


def _below(half_width: float) -> list[float]:
    """Returns the round numbers that are noticeably below the half-width."""
    top = math.floor(math.log10(half_width))
    steps = (float(f"{number}e{power}") for power, number in product((top, top - 1), ROUND_NUMBERS))
    return [step for step in steps if step < 0.95 * half_width][:CHOICES]
