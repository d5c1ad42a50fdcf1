"""Ridge logistic regression.

A study makes hundreds of these fits, each from the last. scikit-learn needs longer to check its
input than they take, and holds the GIL meanwhile; it is their oracle in the tests.
"""

import numpy as np
from numpy import float32

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.ranks import Floats, Numbers
from orangecontrib.kiedra.screen.families import expit, logistic_log_likelihood

RIDGE = 1 / 2.5**2  # the weakly informative scale of Gelman et al. (2008); it ends separation
_MOST_STEPS = 50


@inner
def _solve(matrix: Numbers, vector: Numbers) -> float:
    """Cholesky's method, in place; returns ``vector @ inverse(matrix) @ vector``."""
    size, square = vector.size, 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = np.sqrt(max(rest, RIDGE)) if i == j else rest / matrix[j, j]
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
        square += vector[i] ** 2
    for i in range(size - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return square


@inner
def _predict(design: Floats, marks: Floats, coefficients: Numbers, odds: Floats) -> float:
    """Write the log odds, and return the log-likelihood less the ridge."""
    penalty = 0.0
    for row in range(odds.size):
        odds[row] = 0
    for column in range(len(design)):
        factor = float32(coefficients[column])
        penalty += RIDGE / 2 * coefficients[column] ** 2 if column else 0
        for row in range(odds.size):
            odds[row] += factor * design[column, row]
    return logistic_log_likelihood(marks, odds) - penalty


@compiled
def fit_logistic(design: Floats, marks: Floats, coefficients: Numbers) -> Floats:
    """Newton's method for each line of `marks`, from `coefficients`, which it overwrites.

    The first column of `design` (columns, rows) is constant and has no ridge. Returns the log odds.
    """
    size, rows = design.shape
    odds, scaled = np.empty(marks.shape, float32), np.empty(design.shape, float32)
    residuals, roots = np.empty(rows, float32), np.empty(rows, float32)
    hessian, step = np.empty((size, size)), np.empty(size)
    for line in range(len(marks)):
        beta = coefficients[line]
        height = _predict(design, marks[line], beta, odds[line])
        for _ in range(_MOST_STEPS):
            for row in range(rows):
                chance = expit(odds[line, row])
                residuals[row] = marks[line, row] - chance
                roots[row] = np.sqrt(chance * (float32(1) - chance))
            for i in range(size):
                slope = float32(0)
                for row in range(rows):
                    scaled[i, row] = design[i, row] * roots[row]
                    slope += design[i, row] * residuals[row]
                step[i] = slope - (RIDGE * beta[i] if i else 0)
            products = np.dot(scaled, scaled.T)
            for i in range(size):
                for j in range(i + 1):
                    hessian[i, j] = products[i, j] + (RIDGE if i == j else 0)
            decrement, before, length = _solve(hessian, step), height, 1.0
            for _halving in range(20):
                for i in range(size):
                    beta[i] += length * step[i]
                height = _predict(design, marks[line], beta, odds[line])
                if height > before - 0.01:
                    break
                length = -abs(length) / 2
            if decrement < 0.05 or height <= before:
                break
    return odds
