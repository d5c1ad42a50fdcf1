"""Columns that repeat another, and rows that belong together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from .columns import slices


def _bits(values: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Equal bits for equal cells, whatever the sign of a zero or the kind of a NaN."""
    plain = values + np.float32(0)
    plain[np.isnan(plain)] = np.nan
    return plain.view(np.uint32)


def find_twins(
    values: NDArray[np.float32], columns: NDArray[np.intp], nominal: NDArray[np.bool_]
) -> dict[int, int]:
    """Map each of `columns` that repeats an earlier one of them to that one."""
    twins: dict[int, int] = {}
    seen: dict[tuple[int, bool], int] = {}
    for piece in slices(len(values), len(columns)):
        chosen = columns[piece]
        for column, bits in zip(chosen.tolist(), _bits(values[:, chosen]).T, strict=True):
            first = seen.setdefault((hash(bits.tobytes()), bool(nominal[column])), column)
            if first != column and np.array_equal(bits, _bits(values[:, first])):
                twins[column] = first
    return twins


def find_copies(
    values: NDArray[np.float32], labels: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Give copies of a row one number and other rows -1; repeats by chance are not copies."""
    patterns = _row_patterns(values, columns)
    sizes = np.bincount(patterns)
    pairs = int((sizes * (sizes - 1) // 2).sum())
    if not pairs or _natural(pairs, values, columns):
        return np.full(len(values), -1, dtype=np.intp)
    # Correlated columns make a few patterns very common, in several classes. Oversampling does
    # too, but within one.
    classes = np.bincount(np.unique([patterns, labels], axis=1)[0])
    copied = (sizes > 1) & ((sizes <= 10 * np.median(sizes)) | (classes == 1))
    return np.where(copied[patterns], patterns, -1)


def _row_patterns(values: NDArray[np.float32], columns: NDArray[np.intp]) -> NDArray[np.intp]:
    rng = np.random.default_rng(0)
    hashes = np.zeros(len(values), dtype=np.uint64)
    for piece in slices(len(values), len(columns)):
        bits = _bits(values[:, columns[piece]])
        bits ^= bits >> 23  # small whole numbers differ only in their high bits
        hashes += (bits * rng.integers(2**64, size=bits.shape[1], dtype=np.uint64)).sum(axis=1)
        patterns, distinct = pd.factorize(hashes)
        if len(distinct) == len(values):
            break
    return patterns


def _natural(pairs: int, values: NDArray[np.float32], columns: NDArray[np.intp]) -> bool:
    """Whether independent columns with these distributions could give so many equal rows."""
    rows = len(values)
    expected = rows * (rows - 1) / 2
    for column in columns:
        counts = np.unique(values[:, column], return_counts=True)[1]
        expected *= (counts * (counts - 1)).sum() / (rows * (rows - 1))
        if expected < 1e-3:
            return False
    # Twice the expectation leaves room for mild correlation.
    return expected >= rows or pdtrc(pairs - 1, 2 * expected) > 0.01


def join_units(*numberings: NDArray[np.intp]) -> NDArray[np.intp]:
    """Join rows that share a number (other than -1) in any numbering; number by appearance."""
    size = len(numberings[0])
    links = []
    for numbers in numberings:
        rows = np.flatnonzero(numbers >= 0)
        _, first, inverse = np.unique(numbers[rows], return_index=True, return_inverse=True)
        links.append([rows, rows[first][inverse]])
    ends = np.concatenate(links, axis=1)
    graph = coo_matrix((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]
