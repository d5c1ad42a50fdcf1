"""How a budget of work is spent on the orders, and what that covers.

Work is counted from the table's size, never measured, so that results repeat. A unit is one to
three nanoseconds.
"""

from dataclasses import dataclass
from math import ceil, comb, exp, log

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from orangecontrib.kiedra.ranks import Codes, Numbers
from orangecontrib.kiedra.screen.bits import BLOCK, LANES
from orangecontrib.kiedra.screen.counting import COVERED_ORDER, COVERING_SHARE
from orangecontrib.kiedra.screen.probing import Probes, row_chances
from orangecontrib.kiedra.screen.tallies import TILE

_WORK_PER_CELL, _LEAST_WORK, _MOST_WORK = 15e3, 0.3e9, 60e9
_CLIMBING_SHARE, _WIDEST_BEAM = 0.1, 65536  # the share is of an uncounted order's work
FEWEST_LISTED, _MOST_LISTED = 256, {2: 256, 3: 2048, 4: 16384, 5: 16384}
_SHARD_WORK = 60e6
_PAIR_COUNTS = (32768, 16384, 8192, 4096, 2048)  # more pairs see weaker effects, but fewer sets
_MOST_LOOKS, _FEWEST_LOOKS = 24, 0.3
_NEARLY_SURE = 0.999  # probes are chosen for the weakest effect that they find this often
_LARGEST_BASE = 12
_FOLLOWING_WORK_PER_ROW = 20
_SHARES = np.geomspace(1e-3, 0.5, 200)  # of the variance


@dataclass(frozen=True)
class Step:
    """One search at one order: a climb from a `beam` of sets, `count` `probes`, or else counting.

    `listed` sets get a second look.
    """

    order: int
    work: float
    listed: int
    beam: int = 0
    probes: Probes | None = None
    count: int = 0


def shards_for(work: float, parts: int) -> int:
    """The number of tasks, each short enough to stop between them."""
    return min(ceil(work / _SHARD_WORK), parts)


@dataclass(frozen=True)
class Planner:
    """The sizes that decide a plan.

    Attributes
    ----------
    votes, contrasts : int
        The rows of all contrasts of the outcome, and the number of those.
    levels : float
        The mean number of codes of a feature.
    agreement : float
        The chance that two rows agree on a feature.
    evenness : float
        How much of a feature's most even split shows in rows that agree on it; 1 for halves.
    deviance : float
        The statistic that a set would reach if it explained the outcome fully.
    probe_rows, probe_pairs : float
        The rows that a probe draws, and the pairs of them that share a contrast.
    """

    rows: int
    features: int
    votes: int
    contrasts: int
    levels: float
    agreement: float
    evenness: float
    deviance: float
    probe_rows: float
    probe_pairs: float

    @classmethod
    def of(cls, ternary: Codes, residuals: Numbers, deviance: float) -> Planner:
        """Measure `ternary` (features, rows); of the `residuals`, only their sizes matter."""
        sample, (features, rows) = ternary[:: len(ternary) // 1000 + 1], ternary.shape
        shares = np.array([(sample == code).mean(axis=1) for code in range(3)])
        levels, agreeing = (shares > 0).sum(axis=0).mean(), (shares**2).sum(axis=0)
        # The mean square of the standardised split, among pairs of rows that agree.
        part = shares.max(axis=0)
        shown = part * (1 - part) + (agreeing - part**2) * part / (1 - part + 1e-9)
        agreement, evenness = min(agreeing.mean(), 0.99), (shown / agreeing).mean()
        drawn = row_chances(residuals).sum(axis=1)
        sizes = rows, features, int(np.count_nonzero(residuals)), len(residuals)
        probing = drawn.sum(), float(drawn @ drawn) / 2 + 1
        return cls(*sizes, levels, agreement, evenness, deviance, *probing)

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
        """Count each order that the budget allows, and share the rest of it among the others."""
        budget = effort * np.clip(
            _WORK_PER_CELL * self.rows * self.features, _LEAST_WORK, _MOST_WORK
        )
        counted, others, left = list[Step](), self.orders(max_order), budget
        while others and (not counted or self._counting_work(others[0]) <= left):
            work = self._counting_work(order := others.pop(0))
            counted.append(Step(order, work, self._listed(order, work)))
            left -= work
        left = max(left, budget / 2)
        climbs = self._climbs(others, _CLIMBING_SHARE * left)
        if probed := self._probed(others, left - sum(step.work for step in climbs), effort):
            return counted + climbs + probed
        # Where the rest of the budget buys nothing, the climb is not to outlast the count.
        spent = sum(step.work for step in counted)
        return counted + self._climbs(others, min(_CLIMBING_SHARE * left, spent))

    def coverage(self, steps: list[Step], order: int) -> float:
        """The chance that counting or a probe looks at any given set of this `order`."""
        return 1 - exp(-sum(self._looks(step, order) for step in steps))

    def effort_to_cover(self, order: int, max_order: int, effort: float) -> float:
        """The lowest effort, by doubling, at which coverage of a possible `order` reaches 99%."""
        while self.coverage(self.steps(max_order, effort), order) < 0.99:
            effort *= 2
        return effort

    def chance_to_propose(self, steps: list[Step], order: int, shares: Numbers) -> Numbers:
        """That `steps` come upon a pure interaction which explains these `shares` of the signs.

        For the product of the members' splits, a probe's z-score is
        ``share * evenness ** order * sqrt(pairs) * agreement / (1 - agreement)``.
        """
        signal = shares * self.evenness**order * self.agreement / (1 - self.agreement)
        sightings = np.zeros(len(shares))
        for step in steps:
            seen = 1.0
            if probes := step.probes:
                pairs = self._reached(probes.pairs, probes.base)
                seen = ndtr(signal * np.sqrt(pairs) - probes.follow_above)
            sightings += self._looks(step, order) * seen
        return 1 - np.exp(-sightings)

    def _extending_work(self, order: int, tiles: float, sets_per_base: float) -> float:
        """Of extending one set to `order` members, by the features of so many `tiles`."""
        cells = self.contrasts * self.levels ** (order - 2)
        each_tile = 0.28 * self.votes + 35 * cells
        base = 1.5 * self.votes + 1.3 * each_tile * ceil(self.features / TILE)
        return 0.29 * self.votes + each_tile * tiles + base / sets_per_base

    def _counting_work(self, order: int) -> float:
        sets, tiles = comb(self.features, order - 1), ceil(self.features / TILE)
        per_base = sets / comb(self.features - 1, order - 2)
        if order == COVERED_ORDER:
            return sets * COVERING_SHARE * self._extending_work(order, tiles, per_base / 2)
        later = min(self.features / order / TILE + 0.7, tiles)
        return sets * self._extending_work(order, max(later, 1), per_base)

    def _listed(self, order: int, work: float) -> int:
        """As many as the search's own work pays for; its scores blur more at each order.

        They are also too high for correlated features, whose sets grow in step with the features.
        """
        affordable = work / (self.contrasts * (self.rows + 10 * self.levels**order))
        return int(np.clip(affordable, FEWEST_LISTED, max(_MOST_LISTED[order], self.features // 4)))

    def _climbs(self, orders: list[int], work: float) -> list[Step]:
        steps = []
        for order in orders:
            each = self._extending_work(order, ceil(self.features / TILE), 1)
            beam = min(ceil(work / len(orders) / each), _WIDEST_BEAM)
            steps.append(Step(order, beam * each, self._listed(order, beam * each), beam))
        return steps

    def _probed(self, orders: list[int], work: float, effort: float) -> list[Step]:
        """Probes for the first few `orders`: as many as would each get a fair chance."""
        for count in range(len(orders), 0, -1):
            steps = [self._probing(order, work / count, effort) for order in orders[:count]]
            if sum(self._looks(step, orders[count - 1]) for step in steps) >= _FEWEST_LOOKS:
                return steps
        return []

    def _probing(self, order: int, work: float, effort: float) -> Step:
        def merit(step: Step) -> tuple[int, float]:
            chances = self.chance_to_propose([step], order, _SHARES)
            return int((chances >= _NEARLY_SURE).sum()), chances[-1]

        return max((self._probes(order, pairs, work, effort) for pairs in _PAIR_COUNTS), key=merit)

    def _probes(self, order: int, pairs: int, work: float, effort: float) -> Step:
        base = round(log(pairs / self.probe_pairs) / log(self.agreement) - 0.25)
        base = min(max(base, order - 2), _LARGEST_BASE, self.features - 2)
        reached = self._reached(pairs, base)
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
        count = ceil(min(work / each, _MOST_LOOKS * effort / self._chance(base, order)))
        return Step(order, count * each, FEWEST_LISTED, probes=probes, count=count)

    def _reached(self, pairs: int, base: int) -> float:
        """The pairs of rows that a probe finds, if it has room for so many."""
        return min(pairs, self.probe_pairs * self.agreement**base)

    def _chance(self, base: int, order: int) -> float:
        """That a base holds all but at most two members of a given set."""
        inside = range(order - 2, order + 1)
        sets = sum(comb(base, k) * comb(self.features - base, order - k) for k in inside)
        return sets / comb(self.features, order)

    def _looks(self, step: Step, order: int) -> float:
        """How often a step sees any given set. A climb sees only those that have a slope."""
        if step.probes:
            return step.count * self._chance(step.probes.base, order)
        return np.inf if step.order == order and not step.beam else 0.0
