"""The smallest interaction of each order that a scan would find 4 times in 5."""

from itertools import combinations

import numpy as np
from scipy.special import chdtri, chndtr

from orangecontrib.kiedra.ranks import MISSING
from orangecontrib.kiedra.screen.multiplicity import ALPHA, log_set_tests
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.plan import Planner, Step
from orangecontrib.kiedra.screen.tables import EMPTY, Table

POWER = 0.8
_WHOLE = 0.9  # of the variance; no study meets such an effect
_SAMPLED_SETS = 8
_NONCENTRALITIES = np.geomspace(1, 1e6, 1400)


def smallest_effects(null: NullModel, planner: Planner, steps: list[Step]) -> dict[int, float]:
    """Per order, the share of the outcome's variance that a pure interaction must explain.

    The searches have to propose it, and its top-order test has to pass; that statistic is a
    noncentral chi-square. An order in which no effect is found so often is left out.
    """
    orders, sample = sorted({step.order for step in steps}), null.subjects.in_sets
    complete = (null.subjects.codes(sample[:: len(sample) // 1000 + 1]) != MISSING).mean()
    strata = np.bincount(null.response.strata) / planner.rows
    residuals, effects = null.residuals(), {}
    # What an effect explains of the signs of rows that are drawn by their residuals.
    signs = _NONCENTRALITIES / max(abs(residuals).sum() ** 2 / ((residuals**2).sum() + 1e-300), 1)
    for order in orders:
        free, fitted = _usual_freedoms(null, order)
        freedom, rows = planner.contrasts * max(free, 1), planner.rows * complete**order
        level = ALPHA * np.exp(-log_set_tests(planner.features, len(orders), order, 0, 0))
        # Cells of one class add next to nothing, and the lower terms fit a part of any effect.
        mixed = 1 - (strata ** (rows / planner.levels**order)).sum()
        kept = max(mixed, 0) * max(rows - fitted, 0) / planner.rows
        seen = _NONCENTRALITIES * kept / null.design_effect
        passes = 1 - chndtr(chdtri(freedom, level), freedom, seen.clip(max=1e4))
        enough = passes * planner.chance_to_propose(steps, order, signs) >= POWER
        share = null.response.share_explained(_NONCENTRALITIES[enough.argmax()])
        if enough.any() and share < _WHOLE:
            effects[order] = float(f"{share:.3g}")
    return effects


def _usual_freedoms(null: NullModel, order: int) -> tuple[float, float]:
    """The mean degrees of freedom of a top-order term, and of all below it, in occupied cells."""
    rng, lower = np.random.default_rng(order), tuple(combinations(range(order), order - 1))
    shares = []
    for _ in range(_SAMPLED_SETS):
        members = rng.choice(null.subjects.in_sets, order, replace=False)
        table = Table.of(null.subjects.bins(members, null.rows), lower)
        sizes = table.sums() + EMPTY
        shares += (table.precision(1 / sizes).diagonal() / sizes)[sizes > 1].tolist()
    return sum(shares) / _SAMPLED_SETS, (len(shares) - sum(shares)) / _SAMPLED_SETS
