"""What test rows have in common with a study's own, and with each other."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .dataset import Dataset
from .patients import same_patients
from .repeats import find_copies, join_units
from .schema import Schema
from .target import as_series, read_groups

Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]

_COMPARED = 1000  # columns; more tell no further rows apart
_FEWEST_ALIKE = 10  # rows in the same places, which luck does not make equal


def overlap(
    data: Dataset, X: Any, labels: Indices, index: pd.Index, groups: Any
) -> tuple[Marks, Indices]:
    """Mark the test rows that the study has seen, and number those that belong together."""
    columns = np.union1d(data.candidates, data.kept).astype(np.intp)
    columns, size = columns[:: -(-len(columns) // _COMPARED)], len(data.rows)
    ours, theirs = data.features.floats(np.arange(size), columns), Schema.of(data, columns).align(X)
    both = np.asfortranarray(np.vstack([ours, theirs]))
    copies = find_copies(both, np.r_[data.target.labels, labels.clip(0)], np.arange(len(columns)))
    seen = (copies[size:] >= 0) & np.isin(copies[size:], copies[:size])
    # In a table of a few genotypes, equal rows are natural; equal rows under one name are not.
    for names, wanted in (data.index, index), (pd.Index(data.rows), pd.RangeIndex(len(index))):
        if names.is_unique and names.nlevels == wanted.nlevels:
            seen |= _equal_in_place(ours, theirs, names.get_indexer(wanted))

    own = read_groups(groups, len(theirs))[0]
    if groups is not None and data.groups is not None:
        cells = pd.concat([data.groups.astype(object), as_series(groups, "groups").astype(object)])
        numbers = read_groups(cells, len(cells))[0]
        label_of = np.full(numbers.max() + 2, -1)
        label_of[numbers[:size]], label_of[-1] = data.target.labels, -1
        before = label_of[numbers[size:]]
        shared = (before >= 0) & (labels >= 0)
        if shared.any() and (seen[shared].any() or same_patients(labels[shared], before[shared])):
            seen |= shared
    return seen, join_units(own, copies[size:])


def _equal_in_place(ours: NDArray[np.float32], theirs: NDArray[np.float32], at: Indices) -> Marks:
    """The test rows that equal the training rows `at`, if nearly all that have one do."""
    paired, equal = np.flatnonzero(at >= 0), np.zeros(len(at), dtype=bool)
    one, other = ours[at[paired]], theirs[paired]
    equal[paired] = ((one == other) | (np.isnan(one) & np.isnan(other))).all(axis=1)
    varied = (np.diff(np.nan_to_num(other), axis=0) != 0).any(axis=1).sum() >= _FEWEST_ALIKE
    return equal & (varied and equal[paired].mean() >= 0.99)
