"""Dependencies between variables, and the forest that sums up a run's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from .checks import Numbers


class Links(NamedTuple):
    """The edges of one model, each with a positive strength."""

    parents: NDArray[np.intp]
    children: NDArray[np.intp]
    strengths: Numbers


NO_LINKS = Links(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


def lasting_forest(generations: Sequence[Links], n_variables: int) -> NDArray[np.intp]:
    """The maximum spanning forest of link strengths summed over generations, as sorted pairs."""
    parents, children, strengths = map(np.concatenate, zip(*generations, strict=True))
    ends = np.sort([parents, children], axis=0).astype(np.int32)
    summed = csr_array((-strengths, tuple(ends)), shape=(n_variables, n_variables))
    pairs = np.sort(np.column_stack(minimum_spanning_tree(summed).nonzero()), axis=1)
    return np.unique(pairs, axis=0).astype(np.intp)
