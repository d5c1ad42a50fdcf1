"""A table made ready for a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .gaps import hot_deck
from .source import FeatureSource
from .target import Target

_MODEL_SNPS, _MODEL_CELLS = 10_000, 20_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every input feature, in input order, on the rows that can be used.

    Attributes
    ----------
    features : FeatureSource
    target : Target
    rows : ndarray of shape (rows,)
        The position of each row in the input.
    index : Index
        The input's own name for each row.
    units : ndarray of shape (rows,) or None
        Rows with one number are not independent (one patient, or copies of a row) and stay on
        one side of every split. Numbered from 0 by first appearance. None if all rows stand alone.
    kept : tuple of int
        Covariates that are in every model.
    left_out : mapping
        Features that may never be selected, each with the reason, such as ``"a row number"``.
    twins : mapping
        Each left-out duplicate, with the usable feature that it repeats.
    origins : ndarray of shape (features,)
        The input column of each feature. Second numbers, as in ``120/80``, follow all the others.
    telling_gaps : frozenset of int
        Features whose missing cells depend on the outcome.
    groups : Series or None
        The group of each row as the input names it, if it was given or found.
    grouped_by : tuple of int
        Features that were taken as the group.
    notes : tuple of str
        Sentences that name whatever was dropped or changed.
    on_disk : int
        So many of the last features are SNPs that are read from their file.
    """

    features: FeatureSource
    target: Target
    rows: NDArray[np.intp]
    index: pd.Index
    origins: NDArray[np.intp]
    units: NDArray[np.intp] | None = None
    kept: tuple[int, ...] = ()
    left_out: Mapping[int, str] = field(default_factory=dict)
    twins: Mapping[int, int] = field(default_factory=dict)
    telling_gaps: frozenset[int] = frozenset()
    groups: pd.Series | None = None
    grouped_by: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    on_disk: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each feature."""
        return self.features.names

    def for_learner(
        self, rows: NDArray[np.intp], features: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """Some rows and features, column-major, without the gaps that would tell the outcome."""
        taken, every = self.features.floats(rows, features), np.arange(len(self.rows))
        for at in np.flatnonzero(np.isin(features, list(self.telling_gaps))):
            cells = self.features.floats(every, features[[at]])[:, 0]
            taken[:, at] = hot_deck(cells, int(features[at]))[rows]
        return taken

    def with_gaps_shown(self) -> Dataset:
        """The same for a learner that is to see all gaps, as the paper's does."""
        return replace(self, telling_gaps=frozenset())

    def units_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The unit of each of `rows`; a row that stands alone is its own."""
        return rows if self.units is None else self.units[rows]

    @cached_property
    def candidates(self) -> NDArray[np.intp]:
        """The features that a search may choose from."""
        return np.setdiff1d(np.arange(len(self.names)), [*self.kept, *self.left_out])

    @cached_property
    def at_once(self) -> NDArray[np.intp]:
        """The candidates of a model with all features: an even sample of the SNPs on disk."""
        in_memory, snps = np.split(self.candidates, [self.candidates.searchsorted(self.in_memory)])
        most = min(_MODEL_SNPS, _MODEL_CELLS // len(self.rows))
        return np.r_[in_memory, snps[:: len(snps) // most + 1]]

    @property
    def in_memory(self) -> int:
        """The number of features before those `on_disk`."""
        return len(self.names) - self.on_disk
