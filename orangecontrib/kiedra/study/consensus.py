"""What the runs agree on (the paper's Fig. 7b to 7d)."""

from collections import Counter
from collections.abc import Sequence

import networkx as nx
import numpy as np

from orangecontrib.kiedra.study.findings import CoSelection
from orangecontrib.kiedra.study.selection import Vote
from orangecontrib.kiedra.wrapper.sample import Weights


def relevance_and_stability(votes: Sequence[Vote], features: int) -> tuple[Weights, Weights]:
    """Each feature's mean weight, and the share of runs whose own panel holds it."""
    votes = [vote for vote in votes if vote.record.counted]
    total, chosen = np.zeros(features), np.zeros(features)
    for vote in votes:
        total[vote.features] += vote.weights
        chosen[vote.panel] += 1
    return total / max(len(votes), 1), chosen / max(len(votes), 1)


def co_selection(votes: Sequence[Vote], names: Sequence[str]) -> tuple[CoSelection, ...]:
    """How often the runs' models linked each pair, and the tree of the most frequent links."""
    votes = [vote for vote in votes if vote.record.counted]
    counts = Counter((a, b) for vote in votes for a, b in vote.links.tolist())
    links = sorted(counts.items(), key=lambda link: (-link[1], link[0]))
    tree = nx.maximum_spanning_tree(nx.Graph([(*pair, {"weight": n}) for pair, n in links]))
    return tuple(
        CoSelection((names[a], names[b]), count / len(votes), tree.has_edge(a, b))
        for (a, b), count in links
    )
