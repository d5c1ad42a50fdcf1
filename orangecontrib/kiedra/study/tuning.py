"""Choosing an SVM's width and C from the data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import networkx as nx

from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.settings import SVM

Parts = tuple[tuple[str, ...], ...]

_WORTH_A_CHANGE = 0.004


def separate_effects(evidence: Evidence, names: Sequence[str]) -> Parts:
    """The groups of interacting features, if there is more than one effect.

    One kernel over several effects has to learn each anew for every value of the others.
    """
    links = [pair for found in evidence.interactions for pair in pairwise(found.features)]
    groups = sorted(map(sorted, nx.connected_components(nx.Graph(links))))
    if len(groups) == 1 and {*evidence.core, *evidence.table.kept} == set(groups[0]):
        return ()
    return tuple(tuple(names[feature] for feature in group) for group in groups)


def tuned(fitness: Fitness, candidate: Weights, parts: Parts = ()) -> Any:
    """The fitness's learner, with what was left open set to suit `candidate`."""
    learner = fitness.learner
    if not isinstance(learner, SVM):
        return learner
    open_width = learner.gamma is None and learner.sharpness is None and learner.kernel == "rbf"
    start = replace(learner, C=learner.C or 1.0, sharpness=learner.sharpness or 1.0)
    if not candidate.any() or not (open_width or learner.C is None):
        return start
    starts = [replace(start, parts=parts), start] if parts and open_width else [start]
    climbs = [_climb(fitness, candidate, each, open_width, learner.C is None) for each in starts]
    return max(climbs, key=lambda climb: climb[1])[0]


def _climb(
    fitness: Fitness, candidate: Weights, best: SVM, open_width: bool, open_c: bool
) -> tuple[SVM, float]:
    best_score = fitness.score(candidate, best)

    def improves(**change: Any) -> bool:
        nonlocal best, best_score
        other = replace(best, **change)
        score = fitness.score(candidate, other)
        if score <= best_score + _WORTH_A_CHANGE:
            return False
        best, best_score = other, score
        return True

    if open_width:
        # The way from a wide kernel to a pure interaction's narrow one may first lead downhill.
        sharper = improves(sharpness=2.5)
        if improves(sharpness=6.0):
            improves(sharpness=15.0)
        elif not sharper:
            improves(sharpness=0.3)
    if open_c and improves(C=8.0):
        improves(C=64.0)
    return best, best_score
