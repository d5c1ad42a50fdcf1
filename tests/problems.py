"""Problems for testing whatever runs optimizers."""

from dataclasses import dataclass, field
from threading import Event
from time import sleep

import numpy as np

from orangecontrib.kiedra.search.functions import BenchmarkTrial, OneMax


@dataclass(frozen=True)
class Slowing(OneMax):
    """Instant on seed 0 and for `quick` evaluations; then slow, which sets `reached`."""

    quick: int = 0
    fast_seed: int | None = 0
    reached: Event = field(default_factory=Event)

    def trial(self, seed):
        return BenchmarkTrial(self) if seed == self.fast_seed else SlowTrial(self)


class SlowTrial(BenchmarkTrial):
    def __call__(self, batch):
        if self.computed >= self.function.quick:
            self.function.reached.set()
            sleep(0.03 * len(batch))
        return super().__call__(batch)


class Broken(OneMax):
    def score(self, values):
        return np.full(len(values), np.nan)
