"""From features to the numeric columns that a kernel reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.settings import SCALINGS

_MOST_INDICATORS = 256  # rarer categories share the all-zero code


@dataclass(frozen=True, eq=False)
class Encoding:
    """Indicators, imputation and scaling, as learnt from training rows.

    A feature with three or more categories has one 0/1 column per category, and any other feature
    has one column. A missing value becomes the column's mean. Each array has one entry per column.
    """

    feature: NDArray[np.intp]
    category: Floats  # NaN for a column that is no indicator
    mean: Floats
    offset: Floats
    factor: Floats

    @classmethod
    def learn(cls, values: Floats, levels: NDArray[np.intp], scaling: str | None) -> Encoding:
        """Learn from `values` (rows, features), given each feature's number of categories."""
        if scaling not in SCALINGS:
            raise ValueError(f"Unknown scaling {scaling!r}; choose one of {SCALINGS}.")
        widths = np.where(levels > 2, np.minimum(levels, _MOST_INDICATORS), 1)
        feature = np.repeat(np.arange(len(levels)), widths)
        category = np.full(len(feature), np.nan, np.float32)
        for index in np.flatnonzero(levels > 2):
            known = values[~np.isnan(values[:, index]), index].astype(np.intp)
            commonest = np.argsort(-np.bincount(known, minlength=levels[index]), kind="stable")
            category[feature == index] = commonest[:_MOST_INDICATORS]

        columns = _expand(values, feature, category)
        missing = np.isnan(columns)
        columns[missing] = 0
        mean = columns.sum(axis=1, dtype=np.float64) / np.maximum((~missing).sum(axis=1), 1)
        np.copyto(columns, mean[:, None].astype(np.float32), where=missing)
        offset: NDArray[np.floating] = np.zeros(len(feature))
        spread: NDArray[np.floating] = np.ones(len(feature))
        if scaling == "standard":
            columns -= mean[:, None].astype(np.float32)
            squares = np.einsum("ij,ij->i", columns, columns, dtype=np.float64)
            offset, spread = mean, np.sqrt(squares / len(values))
        elif scaling == "minmax":
            offset, spread = columns.min(axis=1), np.ptp(columns, axis=1)
        number = np.isnan(category)
        offset, factor = offset * number, 1 / np.where(number & (spread > 0), spread, 1)
        return cls(feature, category, *(a.astype(np.float32) for a in (mean, offset, factor)))

    def apply(self, values: Floats) -> Floats:
        """Encode `values` (rows, features) as an array of shape (columns, rows)."""
        columns = _expand(values, self.feature, self.category)
        np.copyto(columns, self.mean[:, None], where=np.isnan(columns))
        columns -= self.offset[:, None]
        columns *= self.factor[:, None]
        return columns

    def scales(self, weights: NDArray[np.float64]) -> Floats:
        """Per column, the square root of its feature's weight: the paper's way into the kernel."""
        return np.sqrt(weights).astype(np.float32)[self.feature]


def _expand(values: Floats, feature: NDArray[np.intp], category: Floats) -> Floats:
    columns = np.ascontiguousarray(values.T[feature], dtype=np.float32)
    indicators = ~np.isnan(category)
    codes = columns[indicators]
    columns[indicators] = np.where(np.isnan(codes), codes, codes == category[indicators, None])
    return columns
