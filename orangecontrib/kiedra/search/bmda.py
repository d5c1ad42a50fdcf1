"""The paper's optimizer: each bit depends on at most one other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from .checks import Numbers
from .dependence import CRITERIA, link_strengths, linkable, pair_counts
from .links import Links
from .marginals import BinaryOptimizer, Marginals


@dataclass(frozen=True, eq=False)
class Forest(Marginals):
    """Bits in trees.

    Attributes
    ----------
    nodes : ndarray
        The variables in the trees. The other arrays have one entry for each.
    parents : ndarray
        Positions in `nodes`. A root is its own parent.
    if_off, if_on : ndarray
        The chance of a 1 when the parent is 0, and when it is 1. Equal for a root.
    strengths : ndarray
        Of the link to the parent; 0 for a root.
    """

    nodes: NDArray[np.intp]
    parents: NDArray[np.intp]
    if_off: Numbers
    if_on: Numbers
    strengths: Numbers

    def sample(self, count: int, rng: np.random.Generator) -> Numbers:
        """Draw masks, each bit given its parent."""
        masks = super().sample(count, rng)
        draws = rng.random((len(self.nodes), count))
        # Each bit is drawn for both values of its parent. Substituting the parent's own two
        # outcomes refers it to an ancestor twice as far up, so log(depth) steps settle all.
        off, on = draws < self.if_off[:, None], draws < self.if_on[:, None]
        above = self.parents
        while (differs := off ^ on).any():
            off, on = off ^ (differs & off[above]), off ^ (differs & on[above])
            above = above[above]
        masks[:, self.nodes] = on.T
        return masks

    @property
    def links(self) -> Links:
        """The trees' edges."""
        children = self.strengths.nonzero()[0]
        return Links(
            self.nodes[self.parents[children]], self.nodes[children], self.strengths[children]
        )


def rooted_forest(strengths: Numbers, entropy_order: Numbers) -> NDArray[np.intp]:
    """Each node's parent in the maximum spanning forest, rooted at the lowest entropies (Eq. 4).

    An extra node is joined to all others, at a cost above any link's that rises with
    `entropy_order`. One spanning tree then holds the forest, and reaches each part by its root.
    """
    size = len(strengths)
    nodes = np.arange(size)
    costs = np.zeros((size + 1, size + 1))
    costs[:size, :size] = -strengths * (nodes[:, None] < nodes)
    costs[:size, size] = 1 + entropy_order
    rows, columns = costs.nonzero()
    row_starts = rows.searchsorted(np.arange(size + 2)).astype(np.int32)
    graph = csr_array((costs[rows, columns], columns.astype(np.int32), row_starts), costs.shape)
    tree = minimum_spanning_tree(graph, overwrite=True)
    parents = breadth_first_order(tree, size, directed=False)[1][:size]
    return np.where(parents == size, nodes, parents)


@dataclass(frozen=True)
class BMDA(BinaryOptimizer):
    """Bivariate marginal distribution algorithm (Pelikan and Mühlenbein, 1999), as in Kiedra.

    The best half of the pool survives (Eq. 1) and gives the frequencies (Eq. 2). Dependent pairs
    (Eq. 3) form a spanning forest, strongest first, whose roots have the lowest entropy (Eq. 4)
    where the original's are random. Only the 256 bits that vary most are linked.

    Parameters
    ----------
    criterion : {"sim", "chi2", "mi", "any"}
        The test of dependence: chi-square of at least 3.84; mutual information of at least
        0.001 bits; SIM, which is that information times ``1 - p``, of at least 0.001; or any.
    """

    criterion: str = "sim"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion is {self.criterion!r}; give one of {', '.join(CRITERIA)}.")

    def learn(
        self, model: Marginals, ranked: Numbers, best: Numbers, rng: np.random.Generator
    ) -> Marginals:
        """The forest of the best half."""
        bits, rows = ranked[: self.survivors].round(), self.survivors
        chances = bits.sum(axis=0) / rows
        nodes = linkable(chances, rng)
        if len(nodes) < 2:
            return Marginals(chances)
        both = pair_counts(bits[:, nodes])
        strengths = link_strengths(both, rows, self.criterion)
        ones, own = both.diagonal(), np.arange(len(nodes))
        # A bit's entropy rises with the count of its rarer value.
        parents = rooted_forest(strengths, np.minimum(ones, rows - ones))
        shared, linked, alone = both[own, parents], parents != own, chances[nodes]
        return Forest(
            chances,
            nodes,
            parents,
            if_off=np.where(linked, (ones - shared) / (rows - ones[parents]), alone),
            if_on=np.where(linked, shared / ones[parents], alone),
            strengths=strengths[np.minimum(own, parents), np.maximum(own, parents)] * linked,
        )
