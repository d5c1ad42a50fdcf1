"""A table made ready for a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every input feature, in input order, on the rows that can be used.

    Attributes
    ----------
    values : ndarray of shape (rows, features), float32, column-major
        Measurements, or indices into `categories`. NaN is missing.
    names : tuple of str
        Unique; unnamed columns are ``x0``, ``x1``, ...
    categories : tuple
        Per feature, its sorted labels, or None for a number.
    labels : ndarray of shape (rows,)
        Indices into `classes`.
    classes : tuple of str
        Sorted, so that the order of rows or of a file's declarations changes nothing.
    rows : ndarray of shape (rows,)
        The position of each row in the input.
    units : ndarray of shape (rows,) or None
        Rows with one number are not independent (one patient, or copies of a row) and stay on
        one side of every split. Numbered from 0 by first appearance. None if all rows stand alone.
    kept : tuple of int
        Covariates that are in every model.
    left_out : mapping
        Features that may never be selected, each with the reason, such as ``"a row number"``.
    twins : mapping
        Each left-out duplicate, with the usable feature that it repeats.
    notes : tuple of str
        Sentences that name whatever was dropped or changed.
    """

    values: NDArray[np.float32]
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    labels: NDArray[np.intp]
    classes: tuple[str, ...]
    target: str
    rows: NDArray[np.intp]
    units: NDArray[np.intp] | None = None
    kept: tuple[int, ...] = ()
    left_out: Mapping[int, str] = field(default_factory=dict)
    twins: Mapping[int, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def units_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The unit of each of `rows`; a row that stands alone is its own."""
        return rows if self.units is None else self.units[rows]

    @cached_property
    def levels(self) -> NDArray[np.intp]:
        """The number of categories of each feature; 0 for a number."""
        return np.array([len(labels or ()) for labels in self.categories], dtype=np.intp)

    @cached_property
    def candidates(self) -> NDArray[np.intp]:
        """The features that a search may choose from."""
        return np.setdiff1d(np.arange(len(self.names)), [*self.kept, *self.left_out])
