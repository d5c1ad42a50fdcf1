"""The lasso's path by coordinate descent (Friedman, Hastie and Tibshirani, 2010)."""

from collections.abc import Iterator

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.stopping import checkpoint
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.regression import Family
from orangecontrib.kiedra.wrapper.sample import Sample

PENALTIES = 0.8 * 0.72 ** np.arange(14)  # as shares of the least that selects nothing; to 1%
_MOST_COLUMNS = 300  # in use, where the path ends
_MOST_STEPS, _MOST_SWEEPS = 4, 30
_TOLERANCE = 1e-4  # of the total weight
_LEAST_WEIGHT = 0.01  # which keeps Newton's steps short where rows are already well predicted


def lasso_predictions(
    family: Family, sample: Sample, free: int, columns: Floats
) -> list[Predictions]:
    """For new `columns`, at each of the `PENALTIES`. The last `free` features have no penalty."""
    (centred, centre), feature = sample.centred, sample.encoding.feature
    is_free, predictions = feature > feature.max(initial=0) - free, []
    for slopes, intercepts in lasso_path(family, centred, is_free):
        checkpoint()
        used = slopes.any(axis=0)
        predictors = slopes[:, used] @ (columns[used] - centre[used]) + intercepts[:, None]
        predictions.append(family.predictions(predictors))
    return predictions + predictions[-1:] * (len(PENALTIES) - len(predictions))


def lasso_path(
    family: Family, columns: Floats, is_free: NDArray[np.bool_]
) -> Iterator[tuple[Numbers, Numbers]]:
    """Slopes (equations, columns) and intercepts, for centred `columns` taken as standardised."""
    lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns), dtype=np.float64)
    predictors = np.zeros_like(family.working(np.zeros((1, columns.shape[1])))[0])
    slopes, intercepts = np.zeros((len(predictors), len(columns))), np.zeros(len(predictors))

    def fit(penalty: float) -> None:
        for _ in range(_MOST_STEPS):
            residuals, weights = (each.astype(float32) for each in family.working(predictors))
            state = slopes, intercepts, predictors
            if _descend(columns, residuals, weights, penalty * lengths * ~is_free, *state):
                break

    fit(1e30)
    pulls = abs(family.working(predictors)[0].astype(float32) @ columns.T) / (lengths + 1e-30)
    for penalty in PENALTIES * pulls[:, ~is_free].max(initial=0):
        fit(penalty)
        yield slopes, intercepts
        if np.count_nonzero(slopes, axis=1).max() > _MOST_COLUMNS:
            break


@compiled
def _descend(
    columns: Floats,
    residuals: Floats,
    weights: Floats,
    penalties: Numbers,
    slopes: Numbers,
    intercepts: Numbers,
    predictors: Numbers,
) -> bool:
    """One proximal Newton step for each equation, in place; tells whether none had to move."""
    settled, rows = True, columns.shape[1]
    for equation in range(len(slopes)):
        left, weight, slope = residuals[equation], weights[equation], slopes[equation]
        total = 0.0
        for row in range(rows):
            weight[row] = max(weight[row], float32(_LEAST_WEIGHT))
            total += weight[row]
        for sweep in range(_MOST_SWEEPS):
            shift = 0.0
            for row in range(rows):
                shift += left[row] / total
            for row in range(rows):
                left[row] -= float32(shift) * weight[row]
                predictors[equation, row] += shift
            intercepts[equation] += shift
            largest = total * shift**2
            for at in range(len(columns)):
                if sweep and slope[at] == 0:
                    continue
                column, pull, curvature = columns[at], float32(0), float32(0)
                for row in range(rows):
                    pull += column[row] * left[row]
                if slope[at] == 0 and abs(pull) <= penalties[at]:
                    continue
                for row in range(rows):
                    curvature += column[row] * column[row] * weight[row]
                target = pull + curvature * slope[at]
                new = (target - min(max(target, -penalties[at]), penalties[at])) / curvature
                move, slope[at] = float32(new - slope[at]), new
                for row in range(rows):
                    left[row] -= move * column[row] * weight[row]
                    predictors[equation, row] += move * column[row]
                largest = max(largest, float(curvature * move**2))
            if largest < _TOLERANCE * total:
                break
            settled = False
    return settled
