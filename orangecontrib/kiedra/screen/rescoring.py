"""A second look at the sets that the searches list, which decides whose turn it is to be tested."""

import numpy as np

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.ranks import Codes, Indices, Numbers
from orangecontrib.kiedra.screen.bits import HIGHEST_ORDER

_SWEEPS = 3  # one is exact for independent features
_MEAN, _WEIGHT, _FREEDOM = range(3)


@inner
def _z_score(statistic: float, freedom: float) -> float:
    """Wilson and Hilferty's (1931) normal deviate of a chi-square."""
    spread = 2 / (9 * max(freedom, 1.0))
    return ((statistic / max(freedom, 1.0)) ** (1 / 3) - 1 + spread) / np.sqrt(spread)


@inner
def _remove_margin(table: Numbers, cells: int, step: int, is_first: bool) -> None:
    """Take the weighted mean off each three cells that lie `step` apart."""
    for block in range(0, cells, 3 * step):
        for first in range(block, block + step):
            total, weight = 0.0, 1e-300
            for cell in range(first, first + 3 * step, step):
                total += table[cell, _MEAN] * table[cell, _WEIGHT]
                weight += table[cell, _WEIGHT]
            for cell in range(first, first + 3 * step, step):
                table[cell, _MEAN] -= total / weight
                if is_first:
                    table[cell, _FREEDOM] *= 1 - table[cell, _WEIGHT] / weight


@compiled
def table_scores(ternary: Codes, residuals: Numbers, sets: Indices) -> Numbers:
    """For each set, padded by -1, the z-score of its whole table or of its top-order term.

    A cell's variance is the mean of its own and the pooled one, which makes Pearson's statistic
    about as calm as a deviance.
    """
    scores, cell = np.empty(len(sets)), np.empty(ternary.shape[1], np.uint8)
    table, variances = np.empty((3**HIGHEST_ORDER, 3)), np.zeros(residuals.shape)
    for line in range(len(residuals)):
        squares, rows = 0.0, 1e-9
        for residual in residuals[line]:
            squares, rows = squares + residual**2, rows + (residual != 0)
        for row in range(cell.size):
            if residuals[line, row] != 0:
                variances[line, row] = (residuals[line, row] ** 2 + squares / rows) / 2

    for at in range(len(sets)):
        cell[:], size = 0, 0
        for member in sets[at]:
            if member >= 0:
                codes, size = ternary[member], size + 1
                for row in range(cell.size):
                    cell[row] = 3 * cell[row] + codes[row]
        cells, whole, whole_freedom, top, top_freedom = 3**size, 0.0, 0.0, 0.0, 0.0
        for line in range(len(residuals)):
            table[:cells] = 0
            for row in range(cell.size):
                table[cell[row], _MEAN] += residuals[line, row]
                table[cell[row], _WEIGHT] += variances[line, row]
            for k in range(cells):
                if table[k, _WEIGHT] > 0:
                    table[k, _MEAN], table[k, _FREEDOM] = table[k, _MEAN] / table[k, _WEIGHT], 1
                    whole += table[k, _MEAN] ** 2 * table[k, _WEIGHT]
                    whole_freedom += 1
            for turn in range(_SWEEPS * size):
                _remove_margin(table, cells, 3 ** (turn % size), turn < size)
            for k in range(cells):
                top += table[k, _MEAN] ** 2 * table[k, _WEIGHT]
                top_freedom += table[k, _FREEDOM]
        scores[at] = max(_z_score(whole, whole_freedom), _z_score(top, top_freedom))
    return scores
