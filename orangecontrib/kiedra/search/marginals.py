"""Optimizers that treat each bit on its own."""

from dataclasses import dataclass

import numpy as np

from .checks import Numbers
from .links import NO_LINKS, Links
from .optimizer import Incremental, Optimizer

SETTLED = 0.01


@dataclass(frozen=True, eq=False)
class Marginals:
    """Independent bits, each with its chance of being 1."""

    chances: Numbers

    def sample(self, count: int, rng: np.random.Generator) -> Numbers:
        """Draw masks."""
        return (rng.random((count, len(self.chances))) < self.chances).astype(np.float64)

    @property
    def settled(self) -> bool:
        """Whether every chance is within 0.01 of 0 or 1."""
        return bool(np.abs(self.chances - 0.5).min() >= 0.5 - SETTLED)

    @property
    def links(self) -> Links:
        """None, as the bits are independent."""
        return NO_LINKS


@dataclass(frozen=True)
class BinaryOptimizer(Optimizer[Marginals]):
    """An optimizer over masks, which starts from independent bits."""

    def begin(self, density: Numbers) -> Marginals:
        """Bits that are 1 with the chances in `density`."""
        return Marginals(density)


@dataclass(frozen=True)
class UMDA(BinaryOptimizer):
    """Univariate marginal distribution algorithm (Mühlenbein and Paaß, 1996), as in wKiera.

    ``p = mean(best half)``. Unlike the textbook's, it carries that half into the next pool, so
    it is exactly `BMDA` without links.
    """

    def learn(
        self, model: Marginals, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Marginals:
        """The frequencies in the best half."""
        return Marginals(ranked[: self.survivors].mean(axis=0))


@dataclass(frozen=True)
class PBIL(Incremental[Marginals], BinaryOptimizer):
    """Population-based incremental learning (Baluja, 1994).

    ``p += learning_rate * (mean(best tenth) - p)``, from a wholly new pool each generation.
    The original's mutation of ``p`` is left out, so that a run settles.
    """

    @property
    def survivors(self) -> int:
        """None: the model is the memory."""
        return 0

    def learn(
        self, model: Marginals, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Marginals:
        """A step towards the best tenth."""
        target = ranked[: max(1, self.pool // 10)].mean(axis=0)
        return Marginals(self.moved(model.chances, target))


class Compact:
    """For optimizers that hold two candidates at a time, whatever the pool's size."""

    rivals = 2
    survivors = 0


@dataclass(frozen=True)
class cGA(Compact, BinaryOptimizer):
    """Compact genetic algorithm (Harik, Lobo and Goldberg, 1999).

    ``p += (winner - loser) / pool`` after each duel. A generation is ``pool // 2`` duels, so
    that `iterations` means about the same work as for the other optimizers.
    """

    def learn(
        self, model: Marginals, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Marginals:
        """A step towards the winner, wherever the two differ."""
        winner, loser = ranked
        return Marginals((model.chances + (winner - loser) / self.pool).clip(0, 1))
