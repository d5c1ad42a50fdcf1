"""The scan: searches propose sets, order by order, and the evidence tests them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from orangecontrib.kiedra.screen import counting, probing
from orangecontrib.kiedra.screen.bits import HIGHEST_ORDER, Best
from orangecontrib.kiedra.screen.evidence import Evidence, Found, Set, Table
from orangecontrib.kiedra.screen.likelihood import Numbers, p_value
from orangecontrib.kiedra.screen.plan import Planner, Step

# Calls a function with each tuple of arguments, which is the given share of the whole scan.
Spread = Callable[[Callable[..., Any], Sequence[tuple], float], Iterable[Any]]

_PROPOSED = 256
_CROWDED = 64  # promising sets that may have pushed a weaker effect off the list
_NEIGHBOURS, _MOST_FOLLOWED = 3, 8


@dataclass(frozen=True, eq=False)
class Scan:
    """What a scan found.

    Attributes
    ----------
    interactions : list of Found
        Each has `features` (column indices), `p_value` and `strength`; the surest comes first.
    p_values : ndarray of shape (features,)
        Each feature's adjusted p-value, alone or in a set.
    coverage : dict
        Per order, the chance that any given set was looked at; 0 if the rows are too few.
    effort_needed : dict
        For each order that more work would cover, the effort that gives 99%.
    """

    interactions: list[Found]
    p_values: Numbers
    coverage: dict[int, float]
    effort_needed: dict[int, float]
    evidence: Evidence


def check_scan_settings(max_order: int, effort: float) -> None:
    """Refuse settings that a scan cannot follow."""
    if max_order not in range(1, HIGHEST_ORDER + 1):
        raise ValueError(f"max_order is {max_order!r}; use a number from 1 to {HIGHEST_ORDER}.")
    if not 0 < effort < float("inf"):
        raise ValueError(f"effort is {effort!r}; use a number above 0.")


def scan_table(
    table: Table, max_order: int, effort: float, seed: np.random.SeedSequence, spread: Spread
) -> Scan:
    """Search all rows of `table` for sets of up to `max_order` candidates."""
    check_scan_settings(max_order, effort)
    rng = np.random.default_rng(seed)
    evidence = Evidence(table, np.arange(len(table.labels)), (), rng)
    search = _Search(evidence, seed, spread)
    planner = Planner.of(search.ternary, evidence.labels, len(evidence.residuals()))
    evidence.orders = planner.orders(max_order)

    steps = planner.steps(max_order, effort)
    for step in steps:
        search.take(step, step.work / sum(step.work for step in steps))

    coverage = planner.coverage(max_order, effort)
    short = [order for order in evidence.orders if coverage[order] < 0.95]
    needed = {order: planner.effort_to_cover(order, max_order, effort) for order in short}
    return Scan(evidence.interactions, p_value(evidence.log_p), coverage, needed, evidence)


class _Search:
    """Runs the searches on the features' codes, and hands their sets to the evidence."""

    def __init__(self, evidence: Evidence, seed: np.random.SeedSequence, spread: Spread) -> None:
        self.evidence, self.seed, self.spread = evidence, seed, spread
        self.features = evidence.table.in_sets
        self.ternary = evidence.table.bins.coarse[self.features]
        if len(evidence.rows) < self.ternary.shape[1]:
            self.ternary = self.ternary.take(evidence.rows, axis=1)
        many = ~evidence.table.bins.ordered[self.features]
        self.ternary[many] %= 3

    def take(self, step: Step, share: float) -> None:
        for attempt in range(3):
            promising = self.evidence.promising(self._propose(step, 0 if attempt else share))
            if step.probes:
                # A probe may have met a stand-in for a true member, or only a part of a set.
                bases = [b for s in promising[:_MOST_FOLLOWED] for b in combinations(s, len(s) - 1)]
                promising += self._grown(bases)
            entered = self.evidence.consider(promising)
            self._grow(entered)
            if step.probes or not entered or len(promising) < _CROWDED:
                return

    def _grow(self, sets: list[Set]) -> None:
        while sets := [s for s in sets[:_MOST_FOLLOWED] if len(s) + 1 in self.evidence.orders]:
            sets = self.evidence.consider(self._grown(sets))

    def _grown(self, bases: list[Set]) -> list[Set]:
        """Each base with each of the few features that add most to it."""
        grown = []
        for residuals in self.evidence.residuals() if bases else ():
            rows, positive = probing.draw_rows(
                residuals, np.random.default_rng(self.seed.spawn(1)[0])
            )
            for base in dict.fromkeys(bases):
                places = np.searchsorted(self.features, base)
                scores = probing.addition_scores(self.ternary, rows, positive, places)
                scores[places] = -np.inf
                best = np.argsort(-scores, kind="stable")[
                    : min(_NEIGHBOURS, len(scores) - len(base))
                ]
                grown += [tuple(sorted((*base, int(self.features[place])))) for place in best]
        return grown

    def _propose(self, step: Step, share: float) -> list[Set]:
        """The best sets of one step, over all contrasts of the classes."""
        contrasts, shards = self.evidence.residuals(), step.shards
        keep = min(_PROPOSED, 16 + 4 * _PROPOSED // shards)
        tasks: list[tuple] = []
        if step.probes is None:
            for residuals in contrasts:
                bits = counting.row_bits(self.ternary, residuals)
                tasks += [(bits, step.order, shard, shards, keep) for shard in range(shards)]
        else:
            table, highest = probing.probe_table(self.ternary), max(self.evidence.orders)
            counts = np.diff(np.arange(shards + 1) * step.count // shards)
            for residuals in contrasts:
                for count, seed in zip(counts, self.seed.spawn(shards), strict=True):
                    tasks.append((table, residuals, step.probes, count, highest, seed, keep))
        parts = self.spread(probing.probe if step.probes else counting.count, tasks, share)
        best = Best(*map(np.concatenate, zip(*parts, strict=True)))
        ranked = (row[row >= 0] for row in best.sets[np.argsort(-best.scores, kind="stable")])
        sets = (tuple(np.unique(self.features[row]).tolist()) for row in ranked)
        return [members for members in dict.fromkeys(sets) if len(members) > 1][:_PROPOSED]
