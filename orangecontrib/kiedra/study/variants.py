"""The few settings of an SVM among which held-out rows choose."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import networkx as nx

from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.wrapper.settings import SVM

Parts = tuple[tuple[str, ...], ...]


def interacting_groups(terms: Iterable[Term], names: Sequence[str]) -> Parts:
    """The features of the sets among `terms`, with sets that overlap joined."""
    links = [pair for term in terms for pair in pairwise(term)]
    groups = sorted(map(sorted, nx.connected_components(nx.Graph(links)))) if links else ()
    return tuple(tuple(names[feature] for feature in group) for group in groups)


def variants(outcome: Outcome, learner: Any, parts: Parts = ()) -> list[Any]:
    """`learner` with what was left open filled in, in ways that mean the same in every run.

    The last has a narrow kernel for each of the `parts`, as one kernel over several effects has to
    learn each anew for every value of the others. Without parts, it repeats the usual SVM.
    """
    if not isinstance(learner, SVM):
        return [learner]
    learner, (*usual, for_interactions) = outcome.svms(learner)
    open_width = learner.gamma is None and learner.sharpness is None and learner.kernel == "rbf"

    def filled(sharpness: float, C: float) -> SVM:
        sharpness = sharpness if open_width else learner.sharpness or 1.0
        return replace(learner, C=learner.C or C, sharpness=sharpness)

    plain = [filled(*settings) for settings in usual]
    if parts and open_width:
        return [*plain, replace(filled(*for_interactions), parts=parts)]
    return [*plain, plain[1]]
