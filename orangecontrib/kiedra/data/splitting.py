"""Setting rows aside for a final test."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset


def split_rows(
    dataset: Dataset, test_share: float, random_state: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The input positions of training and test rows: stratified, with every unit on one side."""
    units = np.arange(len(dataset.rows)) if dataset.units is None else dataset.units
    sizes = np.bincount(units)
    # A unit with several classes counts for its rarest, which has the least to spare.
    by_rarity = np.bincount(dataset.labels).argsort(kind="stable").argsort()
    strata = np.full(len(sizes), len(dataset.classes))
    np.minimum.at(strata, units, by_rarity[dataset.labels])
    rng = np.random.default_rng(random_state)
    tested = np.zeros(len(sizes), dtype=bool)
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        if len(members) > 1:
            totals = np.cumsum(sizes[members])
            count = 1 + np.abs(totals[:-1] - test_share * totals[-1]).argmin()
            tested[members[:count]] = True
    return dataset.rows[~tested[units]], dataset.rows[tested[units]]
