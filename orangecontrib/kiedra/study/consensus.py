"""What the runs agree on (the paper's Fig. 7b to 7d)."""

from collections import Counter
from collections.abc import Sequence

import networkx as nx
import numpy as np

from orangecontrib.kiedra.study.findings import CoSelection
from orangecontrib.kiedra.study.runs import Outcome
from orangecontrib.kiedra.wrapper.learners import Weights


def relevance_and_stability(outcomes: Sequence[Outcome], features: int) -> tuple[Weights, Weights]:
    """Each feature's mean weight, and the share of runs whose own panel holds it."""
    total, votes = np.zeros(features), np.zeros(features)
    for outcome in outcomes:
        total[outcome.features] += outcome.weights
        votes[outcome.panel] += 1
    return total / max(len(outcomes), 1), votes / max(len(outcomes), 1)


def co_selection(outcomes: Sequence[Outcome], names: Sequence[str]) -> tuple[CoSelection, ...]:
    """How often the runs' models linked each pair, and the tree of the most frequent links."""
    counts = Counter((a, b) for outcome in outcomes for a, b in outcome.edges.tolist())
    links = sorted(counts.items(), key=lambda link: (-link[1], link[0]))
    tree = nx.maximum_spanning_tree(nx.Graph([(*pair, {"weight": n}) for pair, n in links]))
    return tuple(
        CoSelection((names[a], names[b]), count / len(outcomes), tree.has_edge(a, b))
        for (a, b), count in links
    )
