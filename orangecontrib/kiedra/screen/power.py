"""The smallest interaction of each order that a scan would find 4 times in 5.

An effect is measured by ``z = sqrt(rows) * r``, where ``r`` is its correlation with the residuals.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import chdtri, ndtr

from orangecontrib.kiedra.ranks import Codes, Indices, Numbers
from orangecontrib.kiedra.screen.multiplicity import log_set_tests
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.plan import Planner, Step
from orangecontrib.kiedra.screen.probing import row_chances
from orangecontrib.kiedra.screen.tables import EMPTY, Table
from orangecontrib.kiedra.screen.tails import p_value
from orangecontrib.kiedra.significance import ALPHA

POWER = 0.8
_WHOLE = 0.9  # of the variance; no study meets such an effect
_FEWEST_TRIALS = 4
_STEP = 0.02  # of z


def smallest_effects(null: NullModel, planner: Planner, steps: list[Step]) -> dict[int, float]:
    """Per order, the share of the outcome's variance that a pure interaction must explain.

    The searches have to propose it, and its top-order test has to pass. Both see the same rows, in
    which z is normal about its true value; so their chances are multiplied at each z, and then
    averaged. An order in which no effect is found so often is left out.
    """
    orders, residuals, effects = sorted({step.order for step in steps}), null.residuals(), {}
    z = np.arange(0, np.sqrt(planner.rows), _STEP)
    # Probes draw rows by their residuals, and then see only the signs.
    drawn = row_chances(residuals)
    seen = np.vdot(drawn, abs(residuals)) / (drawn.sum() * np.linalg.norm(residuals) + 1e-300)
    for order in orders:
        proposed = planner.chance_to_propose(steps, order, (seen * z) ** 2)
        if proposed.max() < POWER:
            continue
        level = ALPHA * np.exp(-log_set_tests(len(null.subjects.in_sets), len(orders), order, 0, 0))
        if len(trials := np.array([*_trials(null, order, level)])) < _FEWEST_TRIALS:
            continue
        found = _passes(trials, level, z) * proposed
        enough = gaussian_filter1d(found, 1 / _STEP) >= POWER
        share = null.response.share_explained(z[enough.argmax()] ** 2)
        if enough.any() and share < _WHOLE:
            effects[order] = float(f"{share:.3g}")
    return effects


def _passes(trials: Numbers, level: float, z: Numbers) -> Numbers:
    """The test's chance at each `z`; the root of its statistic is taken as normal."""
    freedoms, planted, statistics, by_chance = trials.T
    efficiency = max((statistics - by_chance).sum(), 0) / planted.sum()
    spread = np.std(np.sqrt(statistics) - np.sqrt(freedoms - 1 + efficiency * planted), ddof=1)
    freedom = freedoms.mean()
    margins = np.sqrt(freedom - 1 + efficiency * z**2) - np.sqrt(chdtri(freedom, level))
    return ndtr(margins / (spread + 1e-9))


def _trials(null: NullModel, order: int, level: float) -> Iterator[tuple[float, ...]]:
    """Top-order tests of the study's own sets, each with an effect planted near the `level`.

    Gaps, sparse cells and robust errors all cost a test some of ``z ** 2``. Each trial gives the
    degrees of freedom, ``z ** 2``, the statistic, and Pearson's statistic without the effect.
    """
    rng, subjects, efficiencies = np.random.default_rng(order), null.subjects, [1.0]
    lower = tuple(combinations(range(order), order - 1))
    for _ in range(_FEWEST_TRIALS + order**2):  # larger tables vary more
        members = rng.choice(subjects.in_sets, order, replace=False)
        if not len(complete := np.flatnonzero(subjects.complete(members)[null.rows])):
            continue
        bins, residuals = subjects.bins(members, null.rows[complete]), null.residuals()[:, complete]
        table = Table.of(bins, lower)
        precision = table.precision(variances := 1 / (table.sums() + EMPTY))
        if (freedom := len(residuals) * table.freedoms(variances, precision).sum()) < 0.99:
            continue
        aim = (chdtri(freedom, level) - freedom) / max(float(np.mean(efficiencies)), 0.1)
        residuals = np.array([*map(_standardised, residuals)])
        effect = rng.choice([-1, 1]) * _effect(bins)
        shuffled, correlation = _plant(effect, residuals[0], aim / len(null.rows), rng)
        table, effect = Table.of(bins[:, shuffled], lower), effect[shuffled]
        statistic = chdtri(freedom, p_value(null.test_table(complete, table).log_p))
        residuals[0] = _standardised(residuals[0] - correlation * effect)
        means = np.array([table.sums(line) * variances for line in residuals])
        planted, by_chance = (
            max(len(null.rows) * correlation**2, 1),
            np.vdot(means @ precision, means),
        )
        efficiencies.append((statistic - by_chance) / planted)
        yield max(freedom, 1), planted, statistic, by_chance


def _effect(bins: Codes) -> Numbers:
    """The product of each feature's commonest bin against the rest."""
    splits = np.array([line == np.bincount(line).argmax() for line in bins])
    return _standardised(np.prod(splits - splits.mean(axis=1, keepdims=True), axis=0))


def _plant(
    effect: Numbers, residuals: Numbers, share: float, rng: np.random.Generator
) -> tuple[Indices, float]:
    """An order of the rows of `effect` in which it explains about this `share` of `residuals`.

    Also returns their correlation.
    """
    ascending, shuffled = np.argsort(effect), np.empty(len(effect), np.intp)
    noise, weight = rng.normal(size=len(effect)), np.sqrt(share)
    for _ in range(4):
        shuffled[np.argsort(weight * residuals + noise)] = ascending
        correlation = float(effect[shuffled] @ residuals / len(effect))
        weight *= np.sqrt(share) / max(correlation, np.sqrt(share) / 4)
    return shuffled, correlation


def _standardised(values: Numbers) -> Numbers:
    return (values - values.mean()) / (values.std() + 1e-300)
