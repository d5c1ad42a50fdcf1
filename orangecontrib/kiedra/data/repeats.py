"""Columns that repeat another, and rows that belong together."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from .columns import BLOCK_CELLS, slices
from .gaps import passes_fdr
from .source import take

_HEAD = 128  # columns, which tell most rows apart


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
    """Give copies and near copies of a row one number, and other rows -1."""
    patterns = _row_patterns(values, columns)
    first = np.unique(patterns, return_index=True)[1]
    near = _near_copies(values, first, columns)[patterns]
    units = join_units(_exact_copies(patterns, values, labels, columns), near)
    return np.where(np.bincount(units)[units] > 1, units, -1)


def _exact_copies(
    patterns: NDArray[np.intp],
    values: NDArray[np.float32],
    labels: NDArray[np.intp],
    columns: NDArray[np.intp],
) -> NDArray[np.intp]:
    """Repeats by chance are not copies."""
    sizes = np.bincount(patterns)
    pairs = int((sizes * (sizes - 1) // 2).sum())
    if not pairs or _natural(pairs, values, columns):
        return np.full(len(values), -1, dtype=np.intp)
    # Correlated columns make a few patterns very common, in several classes. Oversampling does
    # too, but within one.
    classes = np.bincount(np.unique([patterns, labels], axis=1)[0])
    copied = (sizes > 1) & ((sizes <= 10 * np.median(sizes)) | (classes == 1))
    return np.where(copied[patterns], patterns, -1)


def _near_copies(
    values: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Number those of `rows`, which all differ, that differ in only one or two columns.

    What they share must be too rare for luck, as in record linkage (Fellegi and Sunter, 1969).
    """
    numbers = np.full(len(rows), -1, dtype=np.intp)
    if len(columns) < 4:
        return numbers
    parts = np.array([_row_patterns(values, columns[k::4])[rows] for k in range(4)])
    pairs = _differing_in(2, _neighbours(parts), values, rows, columns)
    if not pairs.size:
        return numbers
    luck = np.zeros(pairs.shape[1])
    for column in columns:
        codes = pd.factorize(_bits(values[rows, column]))[0]
        one, other = codes[pairs]
        luck[one == other] += np.log((np.bincount(codes)[one[one == other]] - 1) / (len(rows) - 1))
    pairs = pairs[:, passes_fdr(np.exp(luck), float(comb(len(rows), 2) * comb(len(columns), 2)))]
    if not pairs.size:
        return numbers
    graph = coo_matrix((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(rows),) * 2)
    clusters, linked = connected_components(graph, directed=False)[1], np.unique(pairs)

    # Copies stand apart. Rows that correlated columns make alike have more rows close by.
    probes = linked[:: len(linked) // max(10, BLOCK_CELLS // len(rows)) + 1]
    strangers = np.array(np.nonzero(clusters[probes, None] != clusters))
    strangers[0] = probes[strangers[0]]
    crowded = np.unique(_differing_in(3, strangers, values, rows, columns)[0])
    if len(columns) < 6 or len(crowded) < len(probes) / 4:
        numbers[linked] = clusters[linked]
    return numbers


def _differing_in(
    most: int,
    pairs: NDArray[np.intp],
    values: NDArray[np.float32],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
) -> NDArray[np.intp]:
    """The `pairs`, of positions in `rows`, that differ in at most so many of `columns`."""
    differences, start = np.zeros(pairs.shape[1], dtype=np.intp), 0
    while start < len(columns) and len(differences):
        piece = next(slices(len(differences), len(columns), start))
        one, other = (_bits(values[np.ix_(rows[side], columns[piece])]) for side in pairs)
        differences += (one != other).sum(axis=1)
        pairs, differences = pairs[:, differences <= most], differences[differences <= most]
        start = piece.stop
    return pairs


def _neighbours(parts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Pairs of rows that agree in two of four `parts`, as near copies must; each with the next."""
    found = []
    for chosen in combinations(range(4), 2):
        rest = [part for part in range(4) if part not in chosen]
        keys = parts[chosen[0]] * (parts.max() + 1) + parts[chosen[1]]
        rows = np.flatnonzero(pd.Index(keys).duplicated(keep=False))
        rows = rows[np.lexsort((*parts[rest][:, rows], keys[rows]))]
        found.append(np.array([rows[:-1], rows[1:]])[:, keys[rows[:-1]] == keys[rows[1:]]])
    low, high = np.sort(np.hstack(found), axis=0)
    return np.array(np.divmod(np.unique(low * parts.shape[1] + high), parts.shape[1]))


def _row_patterns(values: NDArray[np.float32], columns: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number equal rows alike. A row is read only for as long as another is like it."""
    rng, hashes = np.random.default_rng(0), np.zeros(len(values), dtype=np.uint64)
    rows, start = np.arange(len(values)), 0
    while len(rows) and start < len(columns):
        piece = next(slices(len(rows), min(2 * start + _HEAD, len(columns)), start))
        bits = _bits(take(values, rows, columns[piece]))
        bits ^= bits >> 23  # small whole numbers differ only in their high bits
        factors = rng.integers(2**64, size=bits.shape[1], dtype=np.uint64)
        hashes[rows] += (bits * factors).sum(axis=1)
        rows, start = rows[pd.Index(hashes[rows]).duplicated(keep=False)], piece.stop
    return pd.factorize(hashes)[0]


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
