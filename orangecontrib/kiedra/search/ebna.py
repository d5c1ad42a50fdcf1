"""An optimizer whose bits may each depend on several others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .checks import Numbers, check_count
from .dependence import count_logs, linkable, mutual_information, pair_counts
from .links import Links
from .marginals import BinaryOptimizer, Marginals


class Conditional(NamedTuple):
    """A bit, its parents, and its chance of a 1 for each pattern of theirs."""

    child: int
    parents: NDArray[np.intp]
    chances: Numbers


def patterns(bits: Numbers) -> NDArray[np.intp]:
    """Each row of bits as one number."""
    return (bits @ 2.0 ** np.arange(bits.shape[1])).astype(np.intp)


@dataclass(frozen=True, eq=False)
class BayesianNetwork(Marginals):
    """A Bayesian network. `conditionals` lists the bits that have parents, ancestors first."""

    conditionals: tuple[Conditional, ...]
    arcs: Links

    def sample(self, count: int, rng: np.random.Generator) -> Numbers:
        """Draw masks, each bit given its parents."""
        masks = super().sample(count, rng)
        for child, parents, chances in self.conditionals:
            masks[:, child] = rng.random(count) < chances[patterns(masks[:, parents])]
        return masks

    @property
    def links(self) -> Links:
        """The arcs, each as strong as its gain in BIC."""
        return self.arcs


def bic_gains(bits: Numbers, child: int, parents: list[int], logs: Numbers) -> Numbers:
    """What each bit would add to the BIC as one more parent of `child`; `logs` is `count_logs`."""
    cells = 2 ** (len(parents) + 1)
    members = patterns(bits[:, [child, *parents]]) == np.arange(cells)[:, None]
    totals, on = members.sum(axis=1), (members @ bits).astype(np.intp)

    def likelihood(counts: NDArray[np.intp]) -> Numbers:
        return logs[counts].sum(axis=0) - logs[counts[::2] + counts[1::2]].sum(axis=0)

    gain = likelihood(on) + likelihood(totals[:, None] - on) - likelihood(totals)
    return gain - 2 ** len(parents) * np.log(len(bits)) / 2


def greedy_network(bits: Numbers, max_parents: int) -> tuple[dict[int, list[int]], Numbers]:
    """Add the arc that gains most BIC until none gains.

    Returns the parents of each bit that has some, ancestors first, and a (child, parent) table
    of the arcs' gains.
    """
    rows, size = bits.shape
    logs = count_logs(rows)
    gains = rows * np.log(2) * mutual_information(pair_counts(bits), rows) - np.log(rows) / 2
    np.fill_diagonal(gains, 0)
    reaches, taken = np.eye(size, dtype=bool), np.zeros((size, size))
    parents: dict[int, list[int]] = {}
    while gains.flat[arc := int(gains.argmax())] > 0:
        child, parent = divmod(arc, size)
        taken[child, parent] = gains[child, parent]
        parents.setdefault(child, []).append(parent)
        full = len(parents[child]) == max_parents
        gains[child] = 0 if full else bic_gains(bits, child, parents[child], logs)
        ancestors = reaches[:, parent].nonzero()[0]
        reaches[ancestors] |= reaches[child]
        gains[reaches] = 0  # A descendant as a parent would close a cycle.
    n_ancestors = reaches.sum(axis=0)
    return dict(sorted(parents.items(), key=lambda item: n_ancestors[item[0]])), taken


@dataclass(frozen=True)
class EBNA(BinaryOptimizer):
    """Estimation of Bayesian networks algorithm (Etxeberria and Larrañaga, 1999).

    The network maximizes ``BIC = log likelihood - parameters * log(rows) / 2`` on the surviving
    half. It is grown anew each generation by adding arcs. A bit with parents has the chance
    ``(ones + 1) / (rows + 2)``, so that a link learnt by luck does not become a law.
    Only the 256 bits that vary most are linked.

    Parameters
    ----------
    max_parents : int
        The most bits that one may depend on. A group of k bits needs k - 1.
    """

    max_parents: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("max_parents", self.max_parents, least=1)

    def learn(
        self, model: Marginals, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Marginals:
        """The network of the best half."""
        bits = ranked[: self.survivors].round()
        chances = bits.mean(axis=0)
        nodes = linkable(chances, rng)
        if len(nodes) < 2:
            return Marginals(chances)
        structure, gains = greedy_network(np.asfortranarray(bits[:, nodes]), self.max_parents)
        conditionals = []
        for position, parent_positions in structure.items():
            child, parents = nodes[position], nodes[parent_positions]
            seen, cells = patterns(bits[:, parents]), 2 ** len(parents)
            totals, ones = np.bincount(seen, None, cells), np.bincount(seen, bits[:, child], cells)
            conditionals.append(Conditional(child, parents, (ones + 1) / (totals + 2)))
        heads, tails = gains.nonzero()
        arcs = Links(nodes[tails], nodes[heads], gains[heads, tails])
        return BayesianNetwork(chances, tuple(conditionals), arcs)
