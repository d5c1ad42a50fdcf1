"""A test of a set's table that holds under unequal variances and heavy tails."""

from collections.abc import Callable, Iterable

import numpy as np

from orangecontrib.kiedra.ranks import Numbers
from orangecontrib.kiedra.screen.response import Synergy
from orangecontrib.kiedra.screen.tables import EMPTY, Table
from orangecontrib.kiedra.screen.tails import log_tail

# From a shift of each row's linear predictor to its score and its information.
Scores = Callable[[Numbers], tuple[Numbers, Numbers]]

_MOST_STEPS, _LONGEST_STEP = 12, 3
WORTH_CHECKING = np.log(0.01)  # no adjustment leaves a larger p-value significant


def on_every_scale(table: Table, scales: Iterable[Scores], design_effect: float) -> Synergy:
    """The least significant of the tests (Berger's intersection-union test, 1982).

    A monotone change of scale can make an interaction, so a synergy has to hold on them all.
    """
    tests = list[Synergy]()
    for scores in scales:
        tests.append(_score_test(table, scores, design_effect))
        if tests[-1].log_p > WORTH_CHECKING:
            break
    return max(tests, default=Synergy())


def _score_test(table: Table, scores: Scores, design_effect: float) -> Synergy:
    """The generalised score test (Boos, 1992), after fitting the lower terms.

    With each cell's Newton step ``m`` and its variance ``V``, the statistic is
    ``(C m)' inv(C V C') (C m)``. A variance is the larger of the sandwich and the pooled one
    (Angrist and Pischke, 2009): the first fails in small cells, and the second in wide ones.
    """
    occupied = table.sums() > 0
    shifts = np.zeros(len(occupied))
    for _ in range(_MOST_STEPS):
        residuals, weights = scores(shifts[table.cell])
        information = table.sums(weights) + EMPTY
        steps, pooled = table.sums(residuals) / information, residuals @ residuals
        pooled = pooled / information.sum() + 1e-12
        lower = steps - table.precision(1 / information) @ steps / information
        if lower**2 @ information < 0.05 * pooled:
            break
        shifts += lower / max(abs(lower[occupied]).max() / _LONGEST_STEP, 1)
    variances = np.maximum(table.sums(residuals**2), pooled * information) / information**2
    precision = table.precision(variances)
    if not (freedom := round(table.freedoms(variances, precision).sum())):
        return Synergy()
    statistic = steps @ precision @ steps
    bits = max(statistic - freedom, 0) / (2 * len(table.cell) * np.log(2))
    return Synergy(float(log_tail(statistic / design_effect, freedom)), float(bits))
