"""Optimizers over real weights in [0, 1]."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from .checks import Numbers
from .links import NO_LINKS, Links
from .marginals import SETTLED, Compact
from .optimizer import Incremental, Optimizer

FIRST_DEVIATION = 0.4
LEAST_WEIGHT = 0.02


def as_weights(values: Numbers) -> Numbers:
    """Values clipped to 1, and to exactly 0 below `LEAST_WEIGHT`, which drops their features."""
    return np.where(values < LEAST_WEIGHT, 0.0, np.minimum(values, 1))


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Independent normal variables, read `as_weights`. A mean below 0 makes its weight rare."""

    means: Numbers
    deviations: Numbers

    def sample(self, count: int, rng: np.random.Generator) -> Numbers:
        """Draw weights."""
        noise = rng.standard_normal((count, len(self.means)))
        return as_weights(self.means + self.deviations * noise)

    def unclipped(self, weights: Numbers, rng: np.random.Generator) -> Numbers:
        """The weights, with each 0 replaced by a draw from the values that are clipped to it.

        The zeros themselves would pull every mean above 0, and no weight would stay there.
        """
        deviations = np.maximum(self.deviations, 1e-9)
        log_tail = log_ndtr((LEAST_WEIGHT - self.means) / deviations)
        draws = ndtri_exp(log_tail - rng.standard_exponential(weights.shape))
        return np.where(weights > 0, weights, self.means + deviations * draws)

    @property
    def settled(self) -> bool:
        """Whether two deviations either way leave every weight within a span of 0.01."""
        reach = 2 * self.deviations
        span = as_weights(self.means + reach) - as_weights(self.means - reach)
        return bool(span.max() <= SETTLED)

    @property
    def links(self) -> Links:
        """None, as the weights are independent."""
        return NO_LINKS


def gaussians_of_density(density: Numbers) -> Gaussians:
    """Wide distributions whose clipped draws average `density`."""

    def mean_excess(means: Numbers) -> Numbers:
        z = means / FIRST_DEVIATION
        return means * ndtr(z) + FIRST_DEVIATION * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    grid = np.linspace(-6 * FIRST_DEVIATION, 1 + 6 * FIRST_DEVIATION, 401)
    means = np.interp(density, mean_excess(grid) - mean_excess(grid - 1), grid)
    return Gaussians(means, np.full(len(density), FIRST_DEVIATION))


@dataclass(frozen=True)
class ContinuousOptimizer(Optimizer[Gaussians]):
    """An optimizer over weights, which starts from independent normal variables."""

    def begin(self, density: Numbers) -> Gaussians:
        """Weights that average `density`."""
        return gaussians_of_density(density)


@dataclass(frozen=True)
class UMDAc(ContinuousOptimizer):
    """Continuous UMDA (Larrañaga, Etxeberria, Lozano and Peña, 2000).

    The model takes the mean and the deviation of the best half, which survives. The deviation is
    measured from the previous mean, which keeps a small pool from freezing on a slope.
    """

    def learn(
        self, model: Gaussians, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Gaussians:
        """The moments of the best half."""
        chosen = model.unclipped(ranked[: self.survivors], rng)
        return Gaussians(chosen.mean(axis=0), np.sqrt(((chosen - model.means) ** 2).mean(axis=0)))


@dataclass(frozen=True)
class PBILc(Incremental[Gaussians], ContinuousOptimizer):
    """Continuous PBIL (Sebag and Ducoulombier, 1998).

    Means move by `learning_rate` towards ``first + second - last`` of a wholly new pool, and
    deviations towards those of its best fifth.
    """

    survivors = 0

    def learn(
        self, model: Gaussians, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Gaussians:
        """A step towards the two best candidates and away from the worst."""
        return Gaussians(
            self.moved(model.means, ranked[0] + ranked[1] - ranked[-1]),
            self.moved(model.deviations, ranked[: max(2, self.pool // 5)].std(axis=0)),
        )


@dataclass(frozen=True, eq=False)
class Tally(Gaussians):
    """Gaussians, with running sums over the winners of this generation's duels."""

    duels: int = 0
    total: Numbers | float = 0.0
    squares: Numbers | float = 0.0


@dataclass(frozen=True)
class TILDA(Compact, Incremental[Tally]):
    """A compact continuous optimizer (Rojas-Galeano and Rodriguez, 2012).

    A generation is ``pool // 2`` duels, of which only the winners' sums are stored. Means then
    move by `learning_rate` towards the midpoint of the winners' mean and the best candidate so
    far, and variances towards the winners'.
    """

    learning_rate: float = 0.4

    def begin(self, density: Numbers) -> Tally:
        """Weights that average `density`."""
        first = gaussians_of_density(density)
        return Tally(first.means, first.deviations)

    def learn(
        self, model: Tally, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Tally:
        """Count a winner, and take a step after the generation's last."""
        winner = model.unclipped(ranked[0], rng)
        duels, total, squares = model.duels + 1, model.total + winner, model.squares + winner**2
        if duels < self.pool // 2:
            return replace(model, duels=duels, total=total, squares=squares)
        mean = total / duels
        variance = np.maximum(squares / duels - mean**2, 0)
        return Tally(
            self.moved(model.means, (mean + model.unclipped(best, rng)) / 2),
            np.sqrt(self.moved(model.deviations**2, variance)),
        )
