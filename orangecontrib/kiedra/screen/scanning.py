"""The scan: searches propose sets, order by order, and the evidence tests them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np

from orangecontrib.kiedra.ranks import Indices, Numbers
from orangecontrib.kiedra.screen import counting, probing, pruning
from orangecontrib.kiedra.screen.bits import HIGHEST_ORDER, Best
from orangecontrib.kiedra.screen.evidence import (
    Evidence,
    promising,
    single_features,
    with_sets,
)
from orangecontrib.kiedra.screen.extending import extend
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.plan import FEWEST_LISTED, Planner, Step, shards_for
from orangecontrib.kiedra.screen.power import smallest_effects
from orangecontrib.kiedra.screen.rescoring import table_scores
from orangecontrib.kiedra.screen.subjects import Subjects, Term
from orangecontrib.kiedra.screen.tails import p_value
from orangecontrib.kiedra.screen.tallies import Votes, votes_of
from orangecontrib.kiedra.tasks import Key, Spread, Stage, Task, seed_for

_CROWDED = 64  # promising sets that may have pushed a weaker effect off the list
_NEIGHBOURS, _MOST_FOLLOWED = 3, 8


@dataclass(frozen=True, eq=False)
class Scan:
    """What a scan found.

    Attributes
    ----------
    interactions : list of Found
        Each has `features` (column indices), `p_value`, `strength` and `top_order`; the surest
        comes first.
    p_values : ndarray of shape (features,)
        Each feature's adjusted p-value, alone or in a set.
    coverage : dict
        Per order, the chance that any given set was looked at; 0 if the rows are too few.
    power : dict
        Per order, the share of the variance at which a pure interaction is found 4 times in 5.
    effort_needed : dict
        For each order that more work would cover, the effort that gives 99%.
    searched : int
        The number of features among which sets were sought.
    """

    interactions: list[Found]
    p_values: Numbers
    coverage: dict[int, float]
    power: dict[int, float]
    effort_needed: dict[int, float]
    evidence: Evidence
    searched: int

    @property
    def is_pruned(self) -> bool:
        """Whether the searches saw only some SNPs, for whose sets alone the `power` holds."""
        return 0 < self.searched < len(self.evidence.null.subjects.in_sets)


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
    singles = single_features(null, ())
    if max_order == 1:
        return Scan([], p_value(singles.log_p), {}, {}, {}, singles, 0)
    search = _Search(null, pruning.searched(singles, effort), seed, spread)
    planner = Planner.of(search.ternary, null.residuals(), null.response.deviance)
    evidence = singles = replace(singles, orders=tuple(planner.orders(max_order)))

    steps = planner.steps(max_order, effort)
    for step in steps:
        evidence = search.take(evidence, step, steps)
    evidence = search.cross(evidence)
    # Tested once more, in the order in which any ranking tests them, so that the two agree.
    evidence = replace(with_sets(singles, evidence.proposals), proposals=evidence.proposals)

    coverage = dict.fromkeys(range(2, min(max_order, planner.features) + 1), 0.0)
    coverage |= {order: planner.coverage(steps, order) for order in evidence.orders}
    short = [order for order in evidence.orders if coverage[order] < 0.95]
    needed = {order: planner.effort_to_cover(order, max_order, effort) for order in short}
    power = smallest_effects(null, planner, steps)
    if (every := len(subjects.in_sets)) > planner.features:
        shares = {order: comb(planner.features, order) / comb(every, order) for order in coverage}
        coverage, needed = {order: coverage[order] * shares[order] for order in coverage}, {}
    results = evidence.interactions, p_value(evidence.log_p), coverage, power, needed
    return Scan(*results, evidence, planner.features)


class _Search:
    """Runs the searches on the features' bins, and hands their sets to the tests."""

    def __init__(self, null: NullModel, features: Indices, seed: int, spread: Spread) -> None:
        self.features, self.seed, self.spread = features, seed, spread
        self.ternary = null.subjects.ternary(features, null.rows)
        self._beam = np.empty((0, HIGHEST_ORDER), np.intp)
        self._laid_out: tuple[NullModel, Votes] | None = None

    def take(self, evidence: Evidence, step: Step, steps: list[Step]) -> Evidence:
        """Test the best sets of one of the `steps`, and keep a beam of them for the next."""
        share = step.work / sum(each.work for each in steps)
        width = max(each.beam * (each.order == step.order + 1) for each in steps)
        for attempt in range(3):
            key = Stage.SCAN, step.order, attempt, bool(step.probes)
            listed = self._search(evidence, step, max(step.listed, width), key, share)
            sets = promising(evidence, self._rescored(evidence, listed[: step.listed], key))
            before, share = len(evidence.found), 0
            if step.probes:
                # A probe may have met a stand-in for a true member, or only a part of a set.
                bases = [b for s in sets[:_MOST_FOLLOWED] for b in combinations(s, len(s) - 1)]
                sets += self._grown(evidence, bases)
            evidence = self._grow(with_sets(evidence, sets), before)
            is_crowded = len(sets) >= _CROWDED and not evidence.overflowed
            if step.probes or len(evidence.found) == before or not is_crowded:
                break
        self._beam = listed[:width]
        return evidence

    def cross(self, evidence: Evidence) -> Evidence:
        """Pair each signal and covariate with the SNPs that the searches did not see."""
        null, anchors = evidence.null, pruning.anchors(evidence)
        others = np.setdiff1d(null.subjects.in_sets, self.features)
        if not (len(anchors) and len(others) and evidence.orders):
            return evidence
        known = null.rows, null.residuals(), anchors
        tasks = [
            Task((Stage.CROSSING, at), pruning.cross, null.subjects, (*known, block, _CROWDED))
            for at, block in enumerate(pruning.crossing_blocks(others, len(null.rows)))
        ]
        pairs = _ranked(self.spread(tasks, 0).values())[:FEWEST_LISTED, :2]
        return with_sets(evidence, promising(evidence, map(tuple, pairs.tolist())))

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
        for base in dict.fromkeys(bases):
            places = np.searchsorted(self.features, base)[None]
            best = extend(self._votes(evidence), places, False, _NEIGHBOURS)
            grown += self._terms(_ranked([best]))
        return grown

    def _votes(self, evidence: Evidence) -> Votes:
        if self._laid_out is None or self._laid_out[0] is not evidence.null:
            self._laid_out = evidence.null, votes_of(self.ternary, evidence.null.residuals())
        return self._laid_out[1]

    def _search(
        self, evidence: Evidence, step: Step, wanted: int, key: Key, share: float
    ) -> Indices:
        """The `wanted` best sets of one step, as `_ranked` gives them."""
        beam = np.unique(self._beam[: step.beam, : step.order - 1], axis=0)
        parts = len(beam) if step.beam else step.count or comb(len(self.features), step.order - 1)
        shards = shards_for(step.work, parts)
        keep, tasks = min(wanted, 64 + 3 * wanted // max(shards, 1)), []
        table = probing.probe_table(self.ternary) if step.probes else self._votes(evidence)
        for shard in range(shards):
            own = *key, shard
            if step.probes:
                count = len(range(shard, step.count, shards))
                rest = step.probes, count, max(evidence.orders), seed_for(self.seed, *own), keep
                tasks.append(Task(own, probing.probe, table, (evidence.null.residuals(), *rest)))
            elif step.beam:
                part = beam[len(beam) * shard // shards : len(beam) * (shard + 1) // shards]
                tasks.append(Task(own, extend, table, (part, False, keep)))
            else:
                tasks.append(Task(own, counting.count, table, (step.order, shard, shards, keep)))
        return _ranked(self.spread(tasks, share).values())[:wanted] if tasks else self._beam

    def _rescored(self, evidence: Evidence, sets: Indices, key: Key) -> list[Term]:
        residuals, order = evidence.null.residuals(), key[1]
        # Each value is added to two sums, and each cell is swept in every direction.
        work = len(sets) * len(residuals) * 4 * (residuals.shape[1] + 10 * 3**order)
        parts = np.array_split(sets, max(shards_for(work, len(sets)), 1))
        tasks = [
            Task((*key, Stage.RESCORING, at), table_scores, self.ternary, (residuals, part))
            for at, part in enumerate(parts)
        ]
        scores = np.concatenate([*self.spread(tasks, 0).values()])
        return self._terms(sets[np.argsort(-scores, kind="stable")[:FEWEST_LISTED]])

    def _terms(self, sets: Indices) -> list[Term]:
        terms = (tuple(np.unique(self.features[row[row >= 0]]).tolist()) for row in sets)
        return [members for members in dict.fromkeys(terms) if len(members) > 1]


def _ranked(lists: Iterable[Best]) -> Indices:
    """The distinct sets of all `lists`, best first, each in ascending order and padded by -1."""
    scores, sets = map(np.concatenate, zip(*lists, strict=True))
    sets = sets[np.argsort(-scores, kind="stable")]
    sets = np.sort(sets[sets[:, 0] >= 0].view(np.uintp)).view(np.intp)  # unsigned, -1 sorts last
    return sets[np.sort(np.unique(sets, axis=0, return_index=True)[1])]
