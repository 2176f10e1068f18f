"""The score interval for a share (Wilson, 1927). It has a width even at 0 and at 1."""

import math

from scipy import special

from evaluation.stats.figure import Figure

Z = float(special.ndtri(0.975))


def wilson(share: float, size: float, quantile: float = Z) -> tuple[float, float]:
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    # Rounding errors must not leave the share outside its interval.
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def with_width(share: Figure, size: float) -> Figure:
    """Uses Wilson's interval where the jackknife's has no width, as at a share of 0 or 1."""
    if share.value is None or not share.has_zero_width:
        return share
    return Figure(share.value, wilson(share.value, size))
