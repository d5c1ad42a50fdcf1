"""Test functions with a known optimum."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .checks import Numbers, check_count


@dataclass(frozen=True)
class Benchmark(ABC):
    """A function of a batch of candidates, and a `Problem`. Functions of bits round weights.

    Parameters
    ----------
    size : int
        The number of variables.
    shuffle : bool
        Put the variables in a fixed scrambled order, so that neighbours tell nothing.
    """

    title: ClassVar[str]

    size: int = 60
    shuffle: bool = True

    def __post_init__(self) -> None:
        check_count("size", self.size, least=2)

    @property
    def name(self) -> str:
        """A few words for the user."""
        return self.title

    @property
    def variables(self) -> tuple[str, ...]:
        """``x0``, ``x1``, ..."""
        return tuple(f"x{index}" for index in range(self.size))

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The variable at each of the function's positions."""
        places = np.arange(self.size)
        return np.random.default_rng(self.size).permutation(places) if self.shuffle else places

    @property
    def optimum(self) -> float:
        """The highest score."""
        return float(self.size)

    @abstractmethod
    def score(self, values: Numbers) -> Numbers:
        """The scores of candidates whose columns are in the function's own order."""

    def __call__(self, batch: Numbers) -> Numbers:
        return self.score(np.asarray(batch, dtype=np.float64)[:, self.order])

    def trial(self, seed: int) -> BenchmarkTrial:
        """This function with a count of its own; the seed changes nothing."""
        return BenchmarkTrial(self)


@dataclass
class BenchmarkTrial:
    """A test function that counts its evaluations."""

    function: Benchmark
    computed: int = 0

    def __call__(self, batch: Numbers) -> Numbers:
        self.computed += len(batch)
        return self.function(batch)

    def held_out(self, weights: Numbers) -> None:
        """A test function has no rows to hold out."""


class OneMax(Benchmark):
    """The number of ones. Every bit counts on its own."""

    title = "OneMax"

    def score(self, values: Numbers) -> Numbers:
        return values.round().sum(axis=1)


class LeadingOnes(Benchmark):
    """The number of ones before the first zero. A bit counts only when all before it are right."""

    title = "LeadingOnes"

    def score(self, values: Numbers) -> Numbers:
        return values.round().cumprod(axis=1).sum(axis=1)


@dataclass(frozen=True)
class Traps(Benchmark):
    """Blocks of k bits score k when all are ones, and otherwise k - 1 less their ones."""

    title = "Deceptive traps"

    block: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("block", self.block, least=2)
        if self.size % self.block:
            raise ValueError(
                f"{self.size} variables do not fill traps of {self.block}; "
                f"choose a multiple of {self.block}."
            )

    def score(self, values: Numbers) -> Numbers:
        ones = values.round().reshape(len(values), -1, self.block).sum(axis=2)
        return np.where(ones == self.block, ones, self.block - 1 - ones).sum(axis=1)


class IsingChain(Benchmark):
    """The number of equal neighbours in a chain. Only pairs count; a single bit tells nothing."""

    title = "Ising chain"

    @property
    def optimum(self) -> float:
        return self.size - 1.0

    @property
    def links(self) -> NDArray[np.intp]:
        """The sorted pairs of neighbours, of shape (size - 1, 2)."""
        return np.unique(np.sort(np.column_stack([self.order[:-1], self.order[1:]])), axis=0)

    def score(self, values: Numbers) -> Numbers:
        return (1 - np.abs(np.diff(values.round()))).sum(axis=1)


class Sphere(Benchmark):
    """Minus the squared distance to a point inside the unit cube. It needs real weights."""

    title = "Sphere"

    @property
    def optimum(self) -> float:
        return 0.0

    def score(self, values: Numbers) -> Numbers:
        return -((values - np.linspace(0.1, 0.9, self.size)) ** 2).sum(axis=1)


BENCHMARKS = (OneMax, LeadingOnes, Traps, IsingChain, Sphere)
