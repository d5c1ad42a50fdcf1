"""What is screened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import MISSING, Codes, Floats, Indices
from orangecontrib.kiedra.screen.basis import Basis, covariate_basis, feature_basis
from orangecontrib.kiedra.screen.binning import coarsen
from orangecontrib.kiedra.screen.genome import Genome
from orangecontrib.kiedra.screen.response import Response, is_every
from orangecontrib.kiedra.stopping import checked

Term = tuple[int, ...]  # one feature, or a whole interacting set, in ascending order

_BLOCK_VALUES = 100_000  # whose columns stay in the processor's cache
_ENOUGH_AT_ONCE = 32  # features; with fewer, a product only waits for the design to be fetched
_MOST_VALUES = 2_000_000


class Source(Protocol):
    """The part of a `FeatureSource` that the screen reads."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def levels(self) -> Indices: ...

    @property
    def steps(self) -> Indices: ...

    def floats(self, rows: Indices, columns: Indices) -> Floats: ...

    def codes(self, block: Indices) -> Codes: ...


class Packed(Protocol):
    """SNPs on disk, counted from 0, with their rows of no copy, one, two and no call."""

    @property
    def counts(self) -> NDArray[np.int32]: ...

    def sums(self, snps: Indices, rows: Indices, values: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Subjects:
    """Features and an outcome.

    `units` numbers the rows that are not independent, if any. `chromosomes` has each SNP's, and -1
    for other features. With a `genome`, relatedness and ancestry are adjusted for. The last
    features may be `packed`.
    """

    features: Source
    response: Response
    candidates: Indices
    chromosomes: Indices
    kept: Term = ()
    units: Indices | None = None
    genome: Genome | None = None
    packed: Packed | None = None

    @property
    def in_memory(self) -> int:
        """The number of features before those that are `packed`."""
        return len(self.features.levels) - (len(self.packed.counts) if self.packed else 0)

    @cached_property
    def in_sets(self) -> Indices:
        """The features that sets are made of: a candidate may act with a covariate too."""
        return np.union1d(self.candidates, np.array(self.kept, np.intp))

    @cached_property
    def testable(self) -> NDArray[np.bool_]:
        """The rows that have all covariates. In the others, any mirror of one would tell."""
        return self.complete(self.kept)

    @cached_property
    def covariates(self) -> Floats:
        """A constant, kept covariates and ancestry, as (columns, rows); for `testable` rows."""
        rows, source = np.flatnonzero(self.testable), self.features
        values = source.floats(rows, np.array(self.kept, np.intp)).T
        parts = [
            covariate_basis(source.names[feature], line, bool(source.levels[feature]))
            for feature, line in zip(self.kept, values, strict=True)
        ]
        columns = np.ones((1 + sum(map(len, parts)), len(self.testable)), np.float32)
        if parts:
            columns[1:, rows] = np.vstack(parts)
        return np.vstack([columns, self.ancestry])

    @cached_property
    def ancestry(self) -> Floats:
        """The genome's components that are covariates, as (components, rows)."""
        return self.genome.ancestry() if self.genome else np.empty((0, len(self.testable)), "f4")

    def codes(self, features: Sequence[int] | Indices) -> Codes:
        """The codes of all rows."""
        return self.features.codes(np.asarray(features, np.intp))

    def complete(self, features: Sequence[int] | Indices) -> NDArray[np.bool_]:
        """Which rows have a value for all `features`."""
        return (self.codes(features) != MISSING).all(axis=0)

    def bins(self, features: Sequence[int] | Indices, rows: Indices) -> Codes:
        """The coarse bins (features, rows), whose cuts come from all rows."""
        features, source = np.asarray(features, np.intp), self.features
        bins = coarsen(self.codes(features), source.steps[features], source.levels[features])
        return _of_rows(bins, rows)

    def ternary(self, features: Indices, rows: Indices) -> Codes:
        """The `bins`, folded to three for the searches."""
        codes = np.empty((len(features), len(rows)), np.uint8)
        for block in self.blocks(np.arange(len(features))):
            codes[block] = self.bins(features[block], rows)
        codes[self.features.levels[features] > 3] %= 3
        return codes

    def basis(self, features: Sequence[int] | Indices, rows: Indices) -> tuple[Basis, Codes]:
        """The columns that are tested, and the codes that they come from."""
        features, source = np.asarray(features, np.intp), self.features
        codes = _of_rows(self.codes(features), rows)
        return feature_basis(codes, source.steps[features], source.levels[features]), codes

    def blocks(self, features: Indices) -> Iterator[Indices]:
        """`features` in parts that are small enough to be read at once."""
        rows = len(self.testable)
        width = max(_BLOCK_VALUES // rows, min(_ENOUGH_AT_ONCE, _MOST_VALUES // rows), 4)
        return checked(features[start : start + width] for start in range(0, len(features), width))


def _of_rows(codes: Codes, rows: Indices) -> Codes:
    return codes if is_every(rows, codes.shape[1]) else codes.take(rows, axis=1)
