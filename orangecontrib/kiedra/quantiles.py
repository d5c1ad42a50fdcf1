"""Numbers cut into groups of about equal size. Equal numbers stay together."""

import numpy as np
from numpy.typing import NDArray


def quantile_cuts(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The different bounds between `count` groups."""
    return np.unique(np.quantile(values, np.arange(1, count) / count))


def quantile_groups(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """Number up to `count` groups in ascending order; a value at a cut is in the lower one."""
    return np.unique(quantile_cuts(values, count).searchsorted(values), return_inverse=True)[1]


def rank_groups(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """The same, but ties go where their middle rank is, which is more even where they are many."""
    ordered = np.sort(values)
    middles = sum(ordered.searchsorted(values, side) for side in ("left", "right")) / 2
    return np.unique(middles * count // len(values), return_inverse=True)[1]
