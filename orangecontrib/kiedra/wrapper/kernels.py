"""Kernel values between points whose coordinates already carry the weights.

Points are the columns of a float32 array, so that one kernel row is a few contiguous passes.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned, compiled, exp_of_negative, inner

RBF, POLY, LINEAR, SIGMOID = range(4)  # the order of settings.KERNELS
LANES = 32  # rows are padded to a multiple of this, which spares loops their scalar remainder
_MATRIX_PRODUCT_FROM = 96  # coordinates from which one product beats computing rows on demand

Floats = NDArray[np.float32]


class Kernel(NamedTuple):
    """A kernel's formula and its constants. It sums one term for each run of coordinates."""

    kind: int
    gamma: float
    coef0: float
    degree: int
    ends: NDArray[np.intp]  # of the runs; multiples of 4


class Store(NamedTuple):
    """Slots for rows of a square matrix, which are evicted in turn."""

    rows: Floats
    slot_of: NDArray[np.intp]
    owner: NDArray[np.intp]
    turn: NDArray[np.intp]


class RowCache(NamedTuple):
    """The rows of a Gram matrix, computed when first needed."""

    kernel: Kernel
    points: Floats
    diagonal: Floats
    term: Floats
    store: Store


@compiled
def padded(count: int) -> int:
    """The next multiple of `LANES`."""
    return (count + LANES - 1) // LANES * LANES


@compiled
def open_store(size: int, memory: Floats) -> Store:
    """A store in `memory` for rows of `size` values."""
    memory = aligned(memory)
    slots = min(size, memory.size // size)
    rows = memory[: slots * size].reshape((slots, size))
    return Store(rows, np.full(size, -1), np.full(slots, -1), np.zeros(1, np.intp))


@inner
def claim(store: Store, row: int, pinned: int) -> int:
    """Give `row` any slot but `pinned`."""
    slot = store.turn[0] % store.owner.size
    if slot == pinned:
        slot = (slot + 1) % store.owner.size
    store.turn[0] = slot + 1
    if store.owner[slot] >= 0:
        store.slot_of[store.owner[slot]] = -1
    store.owner[slot], store.slot_of[row] = row, slot
    return slot


@inner
def _apply(kernel: Kernel, row: Floats) -> None:
    """Turn squared distances (RBF) or products (the others) into kernel values, in place."""
    gamma, coef0 = float32(kernel.gamma), float32(kernel.coef0)
    if kernel.kind == RBF:
        for k in range(row.size):
            row[k] = exp_of_negative(-gamma * row[k])
    elif kernel.kind == POLY:
        for k in range(row.size):
            base = gamma * row[k] + coef0
            square = base * base
            row[k] = square * base if kernel.degree == 3 else square if kernel.degree == 2 else base
        if kernel.degree > 3:
            for k in range(row.size):
                row[k] **= kernel.degree
    elif kernel.kind == SIGMOID:
        for k in range(row.size):
            row[k] = np.tanh(gamma * row[k] + coef0)


@inner
def _fill_term(kernel: Kernel, points: Floats, point: int, row: Floats) -> None:
    for k in range(row.size):
        row[k] = 0
    for f in range(0, len(points), 4):
        a, b = points[f, point], points[f + 1, point]
        c, d = points[f + 2, point], points[f + 3, point]
        if kernel.kind == RBF:
            for k in range(row.size):
                p, q = points[f, k] - a, points[f + 1, k] - b
                r, s = points[f + 2, k] - c, points[f + 3, k] - d
                row[k] += p * p + q * q + r * r + s * s
        else:
            for k in range(row.size):
                row[k] += points[f, k] * a + points[f + 1, k] * b
                row[k] += points[f + 2, k] * c + points[f + 3, k] * d
    _apply(kernel, row)


@inner
def _fill_row(kernel: Kernel, points: Floats, point: int, row: Floats, term: Floats) -> None:
    _fill_term(kernel, points[: kernel.ends[0]], point, row)
    for run in range(1, kernel.ends.size):
        _fill_term(kernel, points[kernel.ends[run - 1] : kernel.ends[run]], point, term)
        for k in range(row.size):
            row[k] += term[k]


@compiled
def _squared_norms(points: Floats) -> Floats:
    norms = np.zeros(points.shape[1], float32)
    for f in range(len(points)):
        for k in range(norms.size):
            norms[k] += points[f, k] * points[f, k]
    return norms


@compiled
def fill_block(kernel: Kernel, left: Floats, right: Floats, block: Floats) -> None:
    """Write one term of the kernel between all points of `left` and of `right` into `block`."""
    np.dot(left.T, right, block)
    left_norms, right_norms = _squared_norms(left), _squared_norms(right)
    for i in range(len(block)):
        if kernel.kind == RBF:
            for k in range(right_norms.size):
                block[i, k] = left_norms[i] + right_norms[k] - float32(2) * block[i, k]
        _apply(kernel, block[i])


def between(kernel: Kernel, left: Floats, right: Floats) -> Floats:
    """The whole kernel between all points of `left` and of `right`."""
    terms = np.empty((len(kernel.ends), left.shape[1], right.shape[1]), float32)
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    for term, low, high in zip(terms, [0, *kernel.ends], kernel.ends, strict=False):
        fill_block(kernel, left[low:high], right[low:high], term)
    return terms.sum(axis=0)


@compiled
def _diagonal(kernel: Kernel, points: Floats) -> Floats:
    if kernel.kind == RBF:
        return np.full(points.shape[1], float32(kernel.ends.size))
    diagonal = _squared_norms(points)
    _apply(kernel, diagonal)
    return diagonal


@compiled
def low_rank(
    kernel: Kernel, points: Floats, most: int, enough: float
) -> tuple[Floats, NDArray[np.intp]]:
    """Pivoted Cholesky (Fine and Scheinberg, 2001): ``factor.T @ factor`` is nearly the kernel.

    Returns the factor (rank, points) and its pivots. It stops at a rank of `most`, or where the
    trace of what is left falls below `enough`.
    """
    count, left = points.shape[1], _diagonal(kernel, points)
    factor, pivots = np.empty((min(most, count), count), float32), np.empty(most, np.intp)
    term, rounding, rank = np.empty(count, float32), 1e-5 * left.max(), 0
    while rank < len(factor) and left.sum() > enough and left.max() > rounding:
        pivot, row = left.argmax(), factor[rank]
        _fill_row(kernel, points, pivot, row, term)
        term[:] = 0
        if rank:
            np.dot(factor[:rank, pivot].copy(), factor[:rank], term)
        scale = float32(1) / np.sqrt(left[pivot])
        for k in range(count):
            row[k] = (row[k] - term[k]) * scale
            left[k] = max(left[k] - row[k] * row[k], float32(0))
        pivots[rank], left[pivot] = pivot, 0
        rank += 1
    return factor[:rank], pivots[:rank]


@compiled
def open_cache(kernel: Kernel, points: Floats, memory: Floats) -> RowCache:
    """A cache in `memory`, for points padded to 4 coordinates and to `LANES` columns."""
    count = points.shape[1]
    store, diagonal = open_store(count, memory), _diagonal(kernel, points)
    if len(store.rows) == count and kernel.ends.size == 1 and len(points) >= _MATRIX_PRODUCT_FROM:
        fill_block(kernel, points, points, store.rows)
        for point in range(count):
            claim(store, point, -1)
    return RowCache(kernel, points, diagonal, np.zeros(count, float32), store)


@inner
def cached_row(cache: RowCache, point: int, pinned: int) -> int:
    """The slot that holds a point's row. If it has to be computed, `pinned` is not evicted."""
    slot = cache.store.slot_of[point]
    if slot < 0:
        slot = claim(cache.store, point, pinned)
        _fill_row(cache.kernel, cache.points, point, cache.store.rows[slot], cache.term)
    return slot
