"""The order in which a person gets their items, as an expression for the database and as a function."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import BigIntegerField, ExpressionWrapper, F
from django.db.models.functions import Coalesce

from labeling.models import Phase
from scenarios.access import User
from scenarios.models import Order, Scenario

# A random order ranks items by a cube modulo this prime. The prime leaves 2 when divided by 3, so no two
# numbers below it get the same rank.
SHUFFLE_PRIME = 2_147_483_579
# This is larger than any rank within a phase.
RANKS_PER_PHASE = 2**32
# The fields of an item that the function from `ranker` takes.
RANKED_BY = ("pk", "position", "draw_order", "phase__position")


def rank_of_items(scenario: Scenario, phases: Sequence[Phase], user: User) -> Any:
    in_phase = _rank_in_phase(scenario, user)(F("pk"), F("position"))
    if not phases:
        return in_phase
    if any(phase.is_drawn for phase in phases):
        # Everyone follows the draw, so that an unfinished sample is still random.
        in_phase = Coalesce("draw_order", in_phase, output_field=BigIntegerField())
    # The rank must be a big integer. On PostgreSQL, Django skips any comparison of a plain integer with a
    # number beyond 32 bits.
    return ExpressionWrapper(
        F("phase__position") * RANKS_PER_PHASE + in_phase, output_field=BigIntegerField()
    )


def ranker(scenario: Scenario, phases: Sequence[Phase], user: User) -> Callable[..., int]:
    """Returns a function that gives an item the same rank as `rank_of_items` does."""
    in_phase, has_draw = _rank_in_phase(scenario, user), any(phase.is_drawn for phase in phases)

    def rank(pk: int, position: int, draw_order: int | None, phase_position: int | None) -> int:
        own = draw_order if has_draw and draw_order is not None else in_phase(pk, position)
        return (phase_position or 0) * RANKS_PER_PHASE + own

    return rank


def _rank_in_phase(scenario: Scenario, user: User) -> Callable[[Any, Any], Any]:
    """Returns a function of an item's primary key and position, which may be numbers or expressions."""
    if scenario.order == Order.FIXED:
        return lambda _pk, position: position
    # The rank depends on no other item, so that new items do not change a person's order.
    own = random.Random(f"{scenario.pk}:{user.pk}")
    factor, offset = (1 + int(own.random() * (SHUFFLE_PRIME - 1)) for _number in range(2))

    def shuffled(pk: Any, _position: Any) -> Any:
        base = (pk * factor + offset) % SHUFFLE_PRIME
        return base * base % SHUFFLE_PRIME * base % SHUFFLE_PRIME

    return shuffled
