"""How a budget of work is spent on the orders, and what that covers.

Work is counted from the table's size, never measured, so that results repeat. A unit is about a
nanosecond on the machine where the constants were taken.
"""

from dataclasses import dataclass
from math import ceil, comb, exp, log

import numpy as np
from scipy.special import chdtri, ndtri

from orangecontrib.kiedra.ranks import Codes
from orangecontrib.kiedra.screen.bits import BLOCK, LANES
from orangecontrib.kiedra.screen.probing import Probes, row_chances
from orangecontrib.kiedra.screen.response import Response

_WORK_PER_CELL, _LEAST_WORK, _MOST_WORK = 15e3, 0.3e9, 60e9
_COUNTING_SHARE = 0.4  # of the budget, that counting one order may take
_SHARD_WORK = 60e6
_PAIR_COUNTS = (32768, 16384, 8192, 4096, 2048)  # more pairs see weaker effects, but fewer sets
_ENOUGH_LOOKS, _MOST_LOOKS, _FEWEST_LOOKS = 12, 24, 0.3
_LARGEST_BASE = 12
_FOLLOWING_WORK_PER_ROW = 20


@dataclass(frozen=True)
class Step:
    """The search at one order, for each contrast of the classes: `count` probes, or counting."""

    order: int
    work: float
    probes: Probes | None = None
    count: int = 0

    @property
    def shards(self) -> int:
        """The number of parts, each short enough to stop between them."""
        shards = ceil(self.work / _SHARD_WORK)
        return min(shards, self.count) if self.probes else shards


@dataclass(frozen=True)
class Planner:
    """The sizes that decide a plan.

    Attributes
    ----------
    contrasts : int
        How many contrasts of the classes are searched.
    levels : float
        The mean number of codes of a feature.
    agreement : float
        The chance that two rows agree on a feature.
    deviance : float
        The statistic that a set would reach if it explained the class fully.
    probe_rows : float
        The rows that a probe draws.
    """

    rows: int
    features: int
    contrasts: int
    levels: float
    agreement: float
    deviance: float
    probe_rows: float

    @classmethod
    def of(cls, ternary: Codes, response: Response, contrasts: int) -> "Planner":
        """Measure `ternary` (features, rows); of the outcome, only its distribution matters."""
        sample, (features, rows) = ternary[:: len(ternary) // 1000 + 1], ternary.shape
        shares = np.array([(sample == code).mean(axis=1) for code in range(3)])
        odd = response.strata % 2
        drawn = row_chances(odd - odd.mean()).sum()
        levels, agreement = (shares > 0).sum(axis=0).mean(), (shares**2).sum(axis=0).mean()
        return cls(rows, features, contrasts, levels, agreement, response.deviance, drawn)

    def orders(self, max_order: int) -> list[int]:
        """The orders at which a strong effect could reach significance with these rows."""
        orders = []
        for order in range(2, min(max_order, self.features) + 1):
            freedom = max(self.levels - 1, 1) ** order
            needed = chdtri(freedom, 0.01 / comb(self.features, order))
            if needed > 0.7 * (self.deviance - self.levels**order + freedom):
                break
            orders.append(order)
        return orders

    def steps(self, max_order: int, effort: float) -> list[Step]:
        """Count the orders that are cheap enough, and share the rest of the budget among probes."""
        budget = np.clip(_WORK_PER_CELL * self.rows * self.features, _LEAST_WORK, _MOST_WORK)
        budget *= effort / self.contrasts
        steps: list[Step] = []
        probed: list[int] = []
        for order in self.orders(max_order):
            if order == 2 or (
                not probed and self._counting_work(order) <= _COUNTING_SHARE * budget
            ):
                steps.append(Step(order, self._counting_work(order)))
            else:
                probed.append(order)
        left = max(budget - sum(step.work for step in steps), budget / 2)
        while probed:
            tried = [self._probing(order, left / len(probed), effort) for order in probed]
            if self._looks(tried, probed[-1]) >= _FEWEST_LOOKS:
                return steps + tried
            probed.pop()
        return steps

    def coverage(self, max_order: int, effort: float) -> dict[int, float]:
        """Per order, the chance that the plan looks at any given set."""
        steps, possible = self.steps(max_order, effort), self.orders(max_order)
        counted = [step.order for step in steps if step.probes is None]
        coverage = dict.fromkeys(range(2, min(max_order, self.features) + 1), 0.0)
        for order in possible:
            coverage[order] = 1.0 if order in counted else 1 - exp(-self._looks(steps, order))
        return coverage

    def effort_to_cover(self, order: int, max_order: int, effort: float) -> float:
        """The lowest effort, by doubling, at which coverage of a possible `order` reaches 99%."""
        while self.coverage(max_order, effort)[order] < 0.99:
            effort *= 2
        return effort

    def _counting_work(self, order: int) -> float:
        cells, blocks = self.levels ** (order - 2), self.rows / BLOCK + 1
        sets, lines = comb(self.features, order), comb(self.features, order - 1)
        return cells * (sets + LANES * lines) * (0.3 * blocks + 0.5)

    def _probing(self, order: int, work: float, effort: float) -> Step:
        for pairs in _PAIR_COUNTS:
            all_pairs = self.probe_rows**2 / 2 + 1
            base = round(log(pairs / all_pairs) / log(min(self.agreement, 0.99)) - 0.25)
            base = min(max(base, order - 2), _LARGEST_BASE, self.features - 2)
            reached = min(pairs, all_pairs * self.agreement**base)
            couples, width = comb(self.features, 2), self.features + LANES
            each = (
                width**2 / 2 * (0.12 * reached / BLOCK + 0.1)
                + reached * (4 + 0.04 * width)
                + self.probe_rows * (4 + base / 2)
                + 5000
            )
            following = _FOLLOWING_WORK_PER_ROW * self.probe_rows + 10000
            followed = min(0.3 * each / following, 3, couples / 4)
            each += followed * following
            probes = Probes(base, pairs, float(-ndtri(followed / couples)))
            chance = self._chance(base, order)
            count = ceil(min(work / each, _MOST_LOOKS * effort / chance))
            if count * chance >= _ENOUGH_LOOKS:
                break
        return Step(order, count * each, probes, count)

    def _chance(self, base: int, order: int) -> float:
        """That a base holds all but at most two members of a given set."""
        inside = range(order - 2, order + 1)
        sets = sum(comb(base, k) * comb(self.features - base, order - k) for k in inside)
        return sets / comb(self.features, order)

    def _looks(self, steps: list[Step], order: int) -> float:
        return sum(s.count * self._chance(s.probes.base, order) for s in steps if s.probes)
