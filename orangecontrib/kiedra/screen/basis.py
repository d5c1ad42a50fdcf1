"""The numeric columns through which a feature or a covariate may act on the outcome."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.preprocessing import SplineTransformer

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import (
    FEW,
    MISSING,
    MOST,
    Codes,
    Floats,
    Indices,
    count_codes,
    look_up,
)

TREND_SHARE = 0.75  # of a number's level; most effects rise or fall, and the shapes share the rest
_TAIL = 0.05
_ROWS_PER_LEVEL = 10
_MOST_LEVELS = 1000


def _functions() -> Floats:
    quantile, code = (np.arange(MOST) + 0.5) / MOST, np.arange(MOST)
    z = ndtri(quantile)
    hermite = [z, (z**2 - 1) / np.sqrt(2), (z**3 - 3 * z) / np.sqrt(6)]
    return np.array([*hermite, quantile < _TAIL, quantile > 1 - _TAIL, code, *np.eye(MOST)], "f4")


_FUNCTIONS = _functions()  # of a code: five for quantiles, the code itself, and its indicators
_QUANTILE_FUNCTIONS, _CODE, _INDICATORS = 5, 5, 6


class Basis(NamedTuple):
    """Centred columns (columns, rows), which are 0 where a value is missing.

    Feature ``f`` has those from ``starts[f]`` to ``starts[f + 1]``, whose `shares` add up to 1.
    """

    columns: Floats
    starts: Indices
    shares: NDArray[np.float64]

    def trends(self) -> Basis:
        """Each feature's first column alone."""
        count = len(self.starts) - 1
        return Basis(self.columns[self.starts[:-1]], np.arange(count + 1), np.ones(count))


def feature_basis(codes: Codes, steps: Indices, levels: Indices) -> Basis:
    """A trend, and other shapes, for each line of `codes`.

    A measurement has its normal scores, their next two Hermite polynomials (Neyman's smooth test,
    1937), and its lowest and highest 5%. A number with few values has the trend of Cochran and
    Armitage and an indicator for each value. Categories have their indicators alone.
    """
    return Basis(*_expand(codes, steps, levels, _FUNCTIONS))


@compiled
def _expand(
    codes: Codes, steps: Indices, levels: Indices, functions: Floats
) -> tuple[Floats, Indices, NDArray[np.float64]]:
    starts, rows = np.zeros(len(codes) + 1, np.intp), codes.shape[1]
    for f in range(len(codes)):
        width = steps[f] + 1 if steps[f] <= FEW else _QUANTILE_FUNCTIONS
        starts[f + 1] = starts[f] + (1 if steps[f] < 3 else steps[f] if levels[f] else width)
    columns, shares = np.empty((starts[-1], rows), np.float32), np.empty(starts[-1])
    counts, centred = np.empty(MISSING + 1, np.intp), np.zeros(MISSING + 1, np.float32)
    for f in range(len(codes)):
        width = starts[f + 1] - starts[f]
        has_trend = width > 1 and not levels[f]
        first = (0 if steps[f] > FEW else _CODE) if has_trend else _INDICATORS
        count_codes(codes[f], steps[f], counts)
        for k in range(width):
            column, total = starts[f] + k, np.float32(0)
            for code in range(steps[f]):
                total += np.float32(counts[code]) * functions[first + k, code]
            mean = np.float32(total / max(rows - counts[MISSING], 1))
            for code in range(steps[f]):
                centred[code] = functions[first + k, code] - mean
            look_up(centred, steps[f], codes[f], columns[column])
            shares[column] = (1 - TREND_SHARE) / (width - 1) if has_trend else 1 / width
        if has_trend:
            shares[starts[f]] = TREND_SHARE
    return columns, starts, shares


def covariate_basis(name: str, values: Floats, is_category: bool) -> Floats:
    """Columns (columns, rows) for a covariate that has no gaps.

    Categories get an indicator each, and numbers a line and cubic splines. Whole numbers that
    repeat may be labels, as of sites, so they get all of these.
    """
    distinct, level = np.unique(values, return_inverse=True)
    if is_category and len(distinct) > _MOST_LEVELS:
        raise ValueError(
            f"The covariate '{name}' has more than the limit of {_MOST_LEVELS:,} categories; "
            "make it the group instead."
        )
    most = min(len(values) / _ROWS_PER_LEVEL, _MOST_LEVELS)
    are_labels = len(distinct) <= most and not (distinct % 1).any()
    columns = []
    if is_category or are_labels or len(distinct) <= FEW:
        columns.append(level == np.arange(len(distinct))[:, None])
    if not is_category and len(distinct) > 2:
        line = (values - values.mean(dtype=np.float64)) / values.std(dtype=np.float64)
        columns.append(line[None])
        if len(distinct) > FEW:
            shares = np.linspace(0, 1, round(len(values) ** 0.2) + 1)  # Stone's (1985) rate
            knots = np.unique([*np.quantile(line, shares)])[:, None]
            columns.append(SplineTransformer(knots=knots).fit_transform(line[:, None]).T)
    return np.vstack(columns, dtype=np.float32, casting="same_kind")
