"""Chooses the measures of agreement that suit a dimension, and computes them."""

from collections.abc import Mapping

from django.utils.functional import cached_property

from evaluation.analysis.matrices import Matrix
from evaluation.analysis.thresholds import POOR_BELOW
from evaluation.stats.alpha import alpha_interval, alpha_masi, alpha_nominal, alpha_ordinal
from evaluation.stats.chance import fleiss_kappa, gwet_ac1
from evaluation.stats.figure import Figure
from evaluation.stats.icc import iccs
from evaluation.stats.kendall import kendall_w, kendall_w_per_item
from evaluation.stats.per_label import alpha_per_label
from evaluation.stats.percent import percent
from evaluation.stats.ratings import Ratings
from scenarios.tasktypes.dimensions import Dimension

ALPHAS = {"nominal": alpha_nominal, "ordinal": alpha_ordinal, "interval": alpha_interval}


class Agreement:
    """The agreement on one dimension. Each figure is computed when it is first used."""

    def __init__(self, matrix: Matrix) -> None:
        self.dimension = matrix.dimension
        self._matrices: Mapping[str, Matrix] = {self.dimension.id: matrix}

    @property
    def matrix(self) -> Matrix:
        return self._matrices[self.dimension.id]

    @property
    def ratings(self) -> Ratings:
        return self.matrix.ratings

    @property
    def headline(self) -> str:
        return "alpha_masi" if self.dimension.level == "set" else f"alpha_{self.dimension.level}"

    @cached_property
    def alpha(self) -> Figure:
        if self.matrix.sets is not None:
            return self._explained(alpha_masi(self.ratings, self.matrix.sets))
        return self._explained(ALPHAS[self.dimension.level](self.ratings))

    @cached_property
    def _other_alphas(self) -> dict[str, Figure]:
        return {}

    def alpha_at(self, level: str) -> Figure:
        """Returns alpha at a level of measurement that need not be the dimension's own."""
        if level == self.dimension.level:
            return self.alpha
        if level not in self._other_alphas:
            self._other_alphas[level] = ALPHAS[level](self.ratings)
        return self._other_alphas[level]

    @cached_property
    def percent(self) -> Figure:
        return self._explained(percent(self.ratings))

    @cached_property
    def metrics(self) -> dict[str, Figure]:
        """Returns all measures that suit the dimension, with the main alpha first."""
        dimension, ratings = self.dimension, self.ratings
        metrics = {self.headline: self.alpha}
        if self.matrix.sets is not None:
            return metrics | {"percent": self.percent}
        for level in ("ordinal", "interval", "nominal") if dimension.is_scale else ("nominal",):
            if level != dimension.level:
                metrics[f"alpha_{level}"] = self.alpha_at(level)
        metrics |= {
            "percent": self.percent,
            "fleiss_kappa": fleiss_kappa(ratings),
            "gwet_ac1": gwet_ac1(ratings),
        }
        if dimension.per_candidate:
            metrics["kendall_w"] = kendall_w_per_item(ratings)
        return {key: self._explained(one) for key, one in metrics.items()} | self.of_complete_units

    @cached_property
    def of_complete_units(self) -> dict[str, Figure]:
        """Returns the measures that use only the units that every rater rated."""
        if not self.dimension.is_scale:
            return {}
        figures = iccs(self.ratings).figures | {"kendall_w": kendall_w(self.ratings)}
        return {key: self._explained(one) for key, one in figures.items()}

    @cached_property
    def per_label(self) -> list[Figure] | None:
        """Returns for each category the alpha on whether it applies, or None for ordered categories."""
        if self.matrix.is_ordered:
            return None
        return [*map(self._explained, alpha_per_label(self.ratings, self.matrix.sets))]

    def _explained(self, figure: Figure) -> Figure:
        return self.ratings.clustering.explained(figure)

    @property
    def rare_categories_weigh(self) -> bool:
        """Says whether alpha is low despite high percent agreement, as when one category dominates."""
        alpha, agreeing = self.alpha.value, self.percent.value
        if alpha is None or agreeing is None:
            return False
        return agreeing >= 0.7 and alpha < POOR_BELOW and agreeing - alpha > 0.35


class LazyAgreement(Agreement):
    """Keeps its figures, but not its matrix, which `matrices` may drop and build again."""

    def __init__(self, dimension: Dimension, matrices: Mapping[str, Matrix]) -> None:
        self.dimension, self._matrices = dimension, matrices
