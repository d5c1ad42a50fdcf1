"""The scan: searches propose sets, order by order, and the evidence tests them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from orangecontrib.kiedra.screen import counting, probing
from orangecontrib.kiedra.screen.bits import HIGHEST_ORDER, Best
from orangecontrib.kiedra.screen.evidence import (
    Evidence,
    Found,
    promising,
    single_features,
    with_sets,
)
from orangecontrib.kiedra.screen.likelihood import p_value
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.plan import Planner, Step
from orangecontrib.kiedra.screen.response import Numbers
from orangecontrib.kiedra.screen.subjects import Subjects, Term
from orangecontrib.kiedra.tasks import Key, Stage, Task, generator_for, seed_for

# Gives the results of tasks, which are the given share of the whole scan.
Spread = Callable[[Sequence[Task], float], dict[Key, Any]]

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


def scan_subjects(
    subjects: Subjects, max_order: int, effort: float, seed: int, spread: Spread
) -> Scan:
    """Search all rows for sets of up to `max_order` candidates."""
    check_scan_settings(max_order, effort)
    null = NullModel.of(subjects, np.arange(len(subjects.testable)))
    search = _Search(null, seed, spread)
    planner = Planner.of(search.ternary, null.response, len(null.residuals()))
    evidence = singles = single_features(null, tuple(planner.orders(max_order)))

    steps = planner.steps(max_order, effort)
    for step in steps:
        evidence = search.take(evidence, step, step.work / sum(step.work for step in steps))
    # Tested once more, in the order in which any ranking tests them, so that the two agree.
    evidence = replace(with_sets(singles, evidence.proposals), proposals=evidence.proposals)

    coverage = planner.coverage(max_order, effort)
    short = [order for order in evidence.orders if coverage[order] < 0.95]
    needed = {order: planner.effort_to_cover(order, max_order, effort) for order in short}
    return Scan(evidence.interactions, p_value(evidence.log_p), coverage, needed, evidence)


class _Search:
    """Runs the searches on the features' bins, and hands their sets to the tests."""

    def __init__(self, null: NullModel, seed: int, spread: Spread) -> None:
        subjects, self.seed, self.spread = null.subjects, seed, spread
        self.features = subjects.in_sets
        self.ternary = np.empty((len(self.features), len(null.rows)), np.uint8)
        for block in subjects.blocks(np.arange(len(self.features))):
            self.ternary[block] = subjects.bins(self.features[block], null.rows)
        self.ternary[subjects.features.levels[self.features] > 3] %= 3

    def take(self, evidence: Evidence, step: Step, share: float) -> Evidence:
        for attempt in range(3):
            proposed = self._propose(evidence, step, attempt, 0 if attempt else share)
            sets, before = promising(evidence, proposed), len(evidence.found)
            if step.probes:
                # A probe may have met a stand-in for a true member, or only a part of a set.
                bases = [b for s in sets[:_MOST_FOLLOWED] for b in combinations(s, len(s) - 1)]
                sets += self._grown(evidence, bases)
            evidence = self._grow(with_sets(evidence, sets), before)
            if step.probes or len(evidence.found) == before or len(sets) < _CROWDED:
                break
        return evidence

    def _grow(self, evidence: Evidence, old: int) -> Evidence:
        """Extend the sets that were found after the first `old` terms, and then those in turn."""
        new = [found.features for found in evidence.found[old:]][:_MOST_FOLLOWED]
        if bases := [members for members in new if len(members) + 1 in evidence.orders]:
            return self._grow(
                with_sets(evidence, self._grown(evidence, bases)), len(evidence.found)
            )
        return evidence

    def _grown(self, evidence: Evidence, bases: list[Term]) -> list[Term]:
        """Each base with each of the few features that add most to it."""
        grown = []
        for contrast, residuals in enumerate(evidence.null.residuals() if bases else ()):
            rng = generator_for(self.seed, Stage.GROWING, contrast, *bases[0])
            rows, positive = probing.draw_rows(residuals, rng)
            for base in dict.fromkeys(bases):
                places = np.searchsorted(self.features, base)
                scores = probing.addition_scores(self.ternary, rows, positive, places)
                scores[places] = -np.inf
                best = np.argsort(-scores, kind="stable")[
                    : min(_NEIGHBOURS, len(scores) - len(base))
                ]
                grown += [tuple(sorted((*base, int(self.features[place])))) for place in best]
        return grown

    def _propose(self, evidence: Evidence, step: Step, attempt: int, share: float) -> list[Term]:
        """The best sets of one step, over all contrasts of the outcome."""
        shards, tasks = step.shards, []
        keep = min(_PROPOSED, 16 + 4 * _PROPOSED // shards)
        table = probing.probe_table(self.ternary) if step.probes else None
        for contrast, residuals in enumerate(evidence.null.residuals()):
            bits = None if step.probes else counting.row_bits(self.ternary, residuals)
            for shard, count in enumerate(np.diff(np.arange(shards + 1) * step.count // shards)):
                key = (Stage.SCAN, step.order, attempt, contrast, shard)
                if step.probes:
                    rest = max(evidence.orders), seed_for(self.seed, *key), keep
                    task = Task(key, probing.probe, table, (residuals, step.probes, count, *rest))
                else:
                    task = Task(key, counting.count, bits, (step.order, shard, shards, keep))
                tasks.append(task)
        best = Best(*map(np.concatenate, zip(*self.spread(tasks, share).values(), strict=True)))
        ranked = (row[row >= 0] for row in best.sets[np.argsort(-best.scores, kind="stable")])
        sets = (tuple(np.unique(self.features[row]).tolist()) for row in ranked)
        return [members for members in dict.fromkeys(sets) if len(members) > 1][:_PROPOSED]
