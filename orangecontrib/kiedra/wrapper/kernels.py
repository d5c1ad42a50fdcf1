"""Kernel values between points whose coordinates already carry the weights.

Points are the columns of a float32 array, so that one kernel row is a few contiguous passes.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled

RBF, POLY, LINEAR, SIGMOID = range(4)  # the order of settings.KERNELS
LANES = 32  # rows are padded to a multiple of this, which spares loops their scalar remainder
_MATRIX_PRODUCT_FROM = 96  # coordinates from which one product beats computing rows on demand

Floats = NDArray[np.float32]


class Kernel(NamedTuple):
    """A kernel's formula and its constants."""

    kind: int
    gamma: float
    coef0: float
    degree: int


class RowCache(NamedTuple):
    """The rows of a Gram matrix, computed when first needed and evicted in turn.

    The last two slots of `rows` are scratch space for the solver.
    """

    kernel: Kernel
    points: Floats
    diagonal: Floats
    rows: Floats
    slot_of: NDArray[np.intp]
    point_in: NDArray[np.intp]
    turn: NDArray[np.intp]


@compiled
def padded(count: int) -> int:
    """The next multiple of `LANES`."""
    return (count + LANES - 1) // LANES * LANES


@compiled
def _exp(x: float32) -> float32:
    """exp(x) for x <= 0 in operations that vectorise; the clamp keeps denormals away."""
    power = min(max(x, float32(-50)), float32(0)) * float32(1.4426950408889634)
    whole = np.rint(power)
    rest = power - whole
    series = float32(1.5403530e-4)  # Taylor's series of 2 ** rest
    series = series * rest + float32(1.3333558e-3)
    series = series * rest + float32(9.6181291e-3)
    series = series * rest + float32(5.5504109e-2)
    series = series * rest + float32(2.4022651e-1)
    series = series * rest + float32(6.9314718e-1)
    series = series * rest + float32(1)
    return series * int32((int32(whole) + 127) << 23).view(float32)


@compiled
def _apply(kernel: Kernel, row: Floats) -> None:
    """Turn squared distances (RBF) or products (the others) into kernel values, in place."""
    gamma, coef0 = float32(kernel.gamma), float32(kernel.coef0)
    if kernel.kind == RBF:
        for k in range(row.size):
            row[k] = _exp(-gamma * row[k])
    elif kernel.kind == POLY:
        base = np.empty_like(row)
        for k in range(row.size):
            base[k] = gamma * row[k] + coef0
            row[k] = 1
        for _ in range(kernel.degree):
            for k in range(row.size):
                row[k] *= base[k]
    elif kernel.kind == SIGMOID:
        for k in range(row.size):
            row[k] = np.tanh(gamma * row[k] + coef0)


@compiled
def _fill_row(kernel: Kernel, points: Floats, point: int, row: Floats) -> None:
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


@compiled
def _squared_norms(points: Floats) -> Floats:
    norms = np.zeros(points.shape[1], float32)
    for f in range(len(points)):
        for k in range(norms.size):
            norms[k] += points[f, k] * points[f, k]
    return norms


@compiled
def fill_block(kernel: Kernel, left: Floats, right: Floats, block: Floats) -> None:
    """Write the kernel between all points of `left` and of `right` into `block`."""
    np.dot(left.T, right, block)
    left_norms, right_norms = _squared_norms(left), _squared_norms(right)
    for i in range(len(block)):
        if kernel.kind == RBF:
            for k in range(right_norms.size):
                block[i, k] = left_norms[i] + right_norms[k] - float32(2) * block[i, k]
        _apply(kernel, block[i])


@compiled
def open_cache(kernel: Kernel, points: Floats, memory: Floats) -> RowCache:
    """A cache in `memory`, for points padded to 4 coordinates and to `LANES` columns."""
    count = points.shape[1]
    slots = min(count, memory.size // count - 2)
    rows = memory[: (slots + 2) * count].reshape((slots + 2, count))
    diagonal = np.zeros(count, float32) if kernel.kind == RBF else _squared_norms(points)
    _apply(kernel, diagonal)
    slot_of, point_in = np.full(count, -1), np.full(slots, -1)
    if slots == count and len(points) >= _MATRIX_PRODUCT_FROM:
        fill_block(kernel, points, points, rows[:count])
        slot_of = np.arange(count)
    return RowCache(kernel, points, diagonal, rows, slot_of, point_in, np.zeros(1, np.intp))


@compiled
def load_row(cache: RowCache, point: int, pinned: int) -> int:
    """Compute the row of a point that has no slot, in any slot but `pinned`."""
    slots = cache.point_in.size
    slot = cache.turn[0] % slots
    if slot == pinned:
        slot = (slot + 1) % slots
    cache.turn[0] = slot + 1
    if cache.point_in[slot] >= 0:
        cache.slot_of[cache.point_in[slot]] = -1
    cache.point_in[slot], cache.slot_of[point] = point, slot
    _fill_row(cache.kernel, cache.points, point, cache.rows[slot])
    return slot
