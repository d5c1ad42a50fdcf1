"""Where a study reads its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .formats import Format
from .variants import Variant

Indices = NDArray[np.intp]
Floats = NDArray[np.float32]


def take(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """Some rows and columns of column-major `values`, again column-major."""
    if 8 * len(rows) > len(values):  # two plain steps are several times as fast
        return values.T[columns].take(rows, axis=1).T
    return values.T[np.ix_(columns, rows)].T


class FeatureSource(Protocol):
    """Features that are read a block at a time, so that they need not all be in memory."""

    @property
    def names(self) -> tuple[str, ...]:
        """Unique; unnamed columns are ``x0``, ``x1``, ..."""

    @property
    def categories(self) -> tuple[tuple[str, ...] | None, ...]:
        """Per feature, its sorted labels, or None for a number."""

    @property
    def levels(self) -> Indices:
        """The number of categories of each feature; 0 for a number."""

    @property
    def formats(self) -> Mapping[int, Format]:
        """How each feature was read, unless as plain numbers or labels."""

    @property
    def variants(self) -> Mapping[int, Variant]:
        """The place and the alleles of each SNP, where its file gave them."""

    @property
    def steps(self) -> Indices:
        """The number of codes of each feature; see `ranks`."""

    def floats(self, rows: Indices, columns: Indices) -> Floats:
        """Measurements, or indices into `categories`, as (rows, columns). NaN is missing."""

    def codes(self, block: Indices) -> NDArray[np.uint8]:
        """One byte for each value of the features in `block`, as (features, rows)."""


@dataclass(frozen=True, eq=False)
class TableSource:
    """A `FeatureSource` in memory. `values` is column-major, of shape (rows, features)."""

    values: Floats
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    formats: Mapping[int, Format] = field(default_factory=dict)
    variants: Mapping[int, Variant] = field(default_factory=dict)

    @cached_property
    def levels(self) -> Indices:
        return np.array([len(labels or ()) for labels in self.categories], dtype=np.intp)

    @property
    def steps(self) -> Indices:
        return self._ranks[1]

    def floats(self, rows: Indices, columns: Indices) -> Floats:
        return take(self.values, rows, columns)

    def codes(self, block: Indices) -> NDArray[np.uint8]:
        return self._ranks[0][block]

    @cached_property
    def _ranks(self) -> tuple[NDArray[np.uint8], Indices]:
        from orangecontrib.kiedra.ranks import rank_codes  # loads numba

        return rank_codes(self.values, self.levels)
