"""What is screened."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import MISSING, Codes, Floats, Indices
from orangecontrib.kiedra.screen.basis import Basis, covariate_basis, feature_basis
from orangecontrib.kiedra.screen.binning import coarsen
from orangecontrib.kiedra.screen.response import Response, is_every

Term = tuple[int, ...]  # one feature, or a whole interacting set, in ascending order

_BLOCK_VALUES = 100_000  # whose columns stay in the processor's cache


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


@dataclass(frozen=True, eq=False)
class Subjects:
    """Features and an outcome. `units` numbers the rows that are not independent, if any."""

    features: Source
    response: Response
    candidates: Indices
    kept: Term = ()
    units: Indices | None = None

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
        """A constant and the kept covariates, as (columns, rows); only `testable` rows count."""
        rows, source = np.flatnonzero(self.testable), self.features
        values = source.floats(rows, np.array(self.kept, np.intp)).T
        parts = [
            covariate_basis(source.names[feature], line, bool(source.levels[feature]))
            for feature, line in zip(self.kept, values, strict=True)
        ]
        columns = np.ones((1 + sum(map(len, parts)), len(self.testable)), np.float32)
        if parts:
            columns[1:, rows] = np.vstack(parts)
        return columns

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

    def basis(self, features: Sequence[int] | Indices, rows: Indices) -> tuple[Basis, Codes]:
        """The columns that are tested, and the codes that they come from."""
        features, source = np.asarray(features, np.intp), self.features
        codes = _of_rows(self.codes(features), rows)
        return feature_basis(codes, source.steps[features], source.levels[features]), codes

    def blocks(self, features: Indices) -> list[Indices]:
        """`features` in parts that are small enough to be read at once."""
        width = max(_BLOCK_VALUES // len(self.testable), 4)
        return [features[start : start + width] for start in range(0, len(features), width)]


def _of_rows(codes: Codes, rows: Indices) -> Codes:
    return codes if is_every(rows, codes.shape[1]) else codes.take(rows, axis=1)
