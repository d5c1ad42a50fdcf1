"""The table of a set's cells, and what a model of smaller terms leaves of it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import Codes, Indices, Numbers

Terms = tuple[tuple[int, ...], ...]

_MOST_CELLS = 400  # beyond, categories fold into three, as they do in the searches
EMPTY = 1e-6  # the information of a cell with no rows


@dataclass(frozen=True, eq=False)
class Table:
    """Each row's `bins` and `cell`, and the `contrasts` that none of the `lower` terms can change.

    A term lists lines of `bins`. `design` spans the effects of those terms.
    """

    bins: Codes
    lower: Terms
    cell: Indices
    contrasts: Numbers
    design: Numbers

    @classmethod
    def of(cls, bins: Codes, lower: Terms) -> Table:
        if np.prod(bins.max(axis=1) + 1.0) > _MOST_CELLS:
            bins = bins % 3
        cell, levels = np.zeros(bins.shape[1], np.intp), []
        for line in bins:
            occurs = np.bincount(line) > 0
            levels.append(int(occurs.sum()))
            cell = cell * levels[-1] + (occurs.cumsum() - 1)[line]
        lower = tuple(term for term in lower if not any(set(term) < set(each) for each in lower))
        basis, varies = _basis(tuple(levels))
        beyond = [np.delete(varies, term, axis=0).any(axis=0) for term in lower]
        is_tested = np.all(beyond, axis=0)
        return cls(bins, lower, cell, basis[is_tested], basis[~is_tested])

    def sums(self, values: Numbers | None = None) -> Numbers:
        """Per cell, the sum of its rows' `values`, or their number."""
        return np.bincount(self.cell, values, self.contrasts.shape[1]).astype(np.float64)

    def precision(self, variances: Numbers) -> Numbers:
        """``P = C' inv(C V C') C``, for cell means ``m`` with these `variances` ``V``.

        ``m' P m`` is their misfit to the lower terms, and ``V P m`` their residuals.
        """
        contrasts, design = self.contrasts, self.design
        if 3 * len(design) < len(contrasts):  # the same, from the smaller system
            weighted = design / variances
            return np.diag(1 / variances) - weighted.T @ np.linalg.solve(
                weighted @ design.T, weighted
            )
        return contrasts.T @ np.linalg.solve((contrasts * variances) @ contrasts.T, contrasts)

    def freedoms(self, variances: Numbers, precision: Numbers | None = None) -> Numbers:
        """Each occupied cell's share of the degrees of freedom: the diagonal of ``V P``."""
        precision = self.precision(variances) if precision is None else precision
        return precision.diagonal() * variances * (self.sums() > 0)


@lru_cache(maxsize=32)
def _basis(levels: tuple[int, ...]) -> tuple[Numbers, NDArray[np.bool_]]:
    """Each product of differences and constants, and the features that it varies with."""
    basis: NDArray[Any] = np.ones((1, 1))
    for size in levels:
        basis = np.kron(basis, np.vstack([np.ones(size), np.diff(np.eye(size), axis=0)]))
    return basis, np.indices(levels).reshape(len(levels), -1) > 0
