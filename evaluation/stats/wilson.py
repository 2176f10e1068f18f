"""The score interval for a share (Wilson, 1927). It has a width even at 0 and at 1."""

import math

from scipy import special

Z = float(special.ndtri(0.975))


def wilson(share: float, size: float, quantile: float = Z) -> tuple[float, float]:
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    # Rounding errors must not leave the share outside its interval.
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
