"""Sequential minimal optimization for two classes, with second-order choice of the pair.

Fan, Chen and Lin (2005), JMLR 6. With ``coef = y * alpha``, the dual problem is to maximize
``y . coef - coef . K . coef / 2`` with ``sum(coef) = 0`` and ``lower <= coef <= upper``. Unlike
LIBSVM, all passes are float32 and free of branches, and a solution is the start of the next.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.wrapper.kernels import Floats, RowCache, load_row, padded

_BLOCKED = float32(-1e30)
_FLOAT32_ERROR = 6e-8
_MOST_STEPS = 10_000_000


class Dual(NamedTuple):
    """The state of the problem between two classes.

    `members` are points of the cache: a run of `positives`, then a run of negatives. The other
    arrays follow that order and are padded. `rise` and `fall` are 0 where a coefficient may move
    that way, and hugely negative elsewhere. `drift` bounds the gradient's squared rounding error.
    """

    members: NDArray[np.intp]
    positives: int
    diagonal: Floats
    coef: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    gradient: Floats
    rise: Floats
    fall: Floats
    drift: NDArray[np.float64]


@compiled
def open_dual(cache: RowCache, members: NDArray[np.intp], positives: int) -> Dual:
    """The problem at zero coefficients and zero bounds."""
    size = padded(members.size)
    diagonal, gradient = np.zeros(size, float32), np.zeros(size, float32)
    for k in range(members.size):
        diagonal[k] = cache.diagonal[members[k]]
        gradient[k] = 1 if k < positives else -1
    coef, lower, upper = np.zeros(size), np.zeros(size), np.zeros(size)
    rise, fall = np.full(size, _BLOCKED), np.full(size, _BLOCKED)
    return Dual(members, positives, diagonal, coef, lower, upper, gradient, rise, fall, np.zeros(1))


@compiled
def _gather(rows: Floats, slot: int, dual: Dual, scratch: int) -> int:
    """Copy the two classes' parts of a row next to each other."""
    positives, count = dual.positives, dual.members.size
    first, second = np.uintp(dual.members[0]), np.uintp(dual.members[positives])
    for k in range(positives):
        rows[scratch, k] = rows[slot, first + np.uintp(k)]
    for k in range(count - positives):
        rows[scratch, np.uintp(positives) + np.uintp(k)] = rows[slot, second + np.uintp(k)]
    for k in range(count, dual.gradient.size):
        rows[scratch, k] = 0
    return scratch


@compiled
def _row(cache: RowCache, dual: Dual, member: int, pinned: int) -> int:
    """The slot that holds a member's kernel row, in the members' order."""
    point = dual.members[member]
    slot = cache.slot_of[point]
    if slot < 0:
        slot = load_row(cache, point, pinned)
    if dual.members[-1] == dual.members.size - 1:
        return slot
    return _gather(cache.rows, slot, dual, len(cache.rows) - (1 if pinned < 0 else 2))


@compiled
def _move(cache: RowCache, dual: Dual, member: int, value: float) -> None:
    change = value - dual.coef[member]
    if change != 0:
        slot, rows, gradient = _row(cache, dual, member, -1), cache.rows, dual.gradient
        for k in range(gradient.size):
            gradient[k] -= float32(change) * rows[slot, k]
        dual.coef[member] = value
        dual.drift[0] += (_FLOAT32_ERROR * change * dual.diagonal[member]) ** 2


@compiled
def set_bounds(cache: RowCache, dual: Dual, bounds: NDArray[np.float64]) -> None:
    """Give each point a new C (zero holds it out), and move to a feasible solution nearby."""
    coef, excess = dual.coef, 0.0
    wanted = np.zeros(dual.members.size)
    for k in range(wanted.size):
        sign, bound = (1 if k < dual.positives else -1), bounds[dual.members[k]]
        at_bound = coef[k] != 0 and (coef[k] == dual.lower[k] or coef[k] == dual.upper[k])
        wanted[k] = sign * (bound if at_bound else min(abs(coef[k]), bound))
        dual.lower[k], dual.upper[k] = min(0.0, sign * bound), max(0.0, sign * bound)
        excess += wanted[k]
    for k in range(wanted.size):
        if wanted[k] * excess > 0:
            cut = wanted[k] if abs(wanted[k]) < abs(excess) else excess
            wanted[k] -= cut
            excess -= cut
        _move(cache, dual, k, wanted[k])
        dual.rise[k] = 0 if coef[k] < dual.upper[k] else _BLOCKED
        dual.fall[k] = 0 if coef[k] > dual.lower[k] else _BLOCKED


@compiled
def _refresh(cache: RowCache, dual: Dual) -> None:
    """Recompute the gradient in float64, which large C or unscaled data make necessary."""
    exact = np.zeros(dual.gradient.size)
    for member in range(dual.members.size):
        exact[member] += 1 if member < dual.positives else -1
        if dual.coef[member] != 0:
            slot, coef = _row(cache, dual, member, -1), dual.coef[member]
            for k in range(exact.size):
                exact[k] -= coef * cache.rows[slot, k]
    for k in range(exact.size):
        dual.gradient[k] = exact[k]
    dual.drift[0] = 0


@compiled
def _ranked(value: float32, index: int, index_bits: int32) -> int32:
    """A float's bits with the index in the lowest: their maximum is an arg-max that vectorises."""
    return int32((float32(value).view(int32) & ~index_bits) | int32(index))


@compiled
def _steepest(dual: Dual) -> int:
    best, steepest = -np.inf, 0
    for k in range(dual.members.size):
        if dual.gradient[k] + dual.rise[k] > best:
            best, steepest = dual.gradient[k] + dual.rise[k], k
    return steepest


@compiled
def _ascend(cache: RowCache, dual: Dual, tolerance: float) -> None:
    rows, diagonal, gradient = cache.rows, dual.diagonal, dual.gradient
    coef, lower, upper, rise, fall = dual.coef, dual.lower, dual.upper, dual.rise, dual.fall
    index_bits = int32(1)
    while index_bits < gradient.size:
        index_bits = int32(2 * index_bits + 1)

    i = _steepest(dual)
    for _ in range(_MOST_STEPS):
        row_i, top, own = _row(cache, dual, i, -1), gradient[i], diagonal[i]
        best, gap = int32(0), int32(0)
        for k in range(gradient.size):
            slope = max(top - gradient[k] + fall[k], float32(0))
            curve = max(own + diagonal[k] - float32(2) * rows[row_i, k], float32(1e-12))
            best = max(best, _ranked(slope * slope / curve, k, index_bits))
            gap = max(gap, float32(slope).view(int32))
        if not int32(gap).view(float32) >= max(tolerance, 4 * _FLOAT32_ERROR * abs(top)):
            return

        j = best & index_bits
        row_j = _row(cache, dual, j, row_i)
        curve = max(own + diagonal[j] - float32(2) * rows[row_i, j], float32(1e-12))
        room_i, room_j = upper[i] - coef[i], coef[j] - lower[j]
        step = min(np.float64((top - gradient[j]) / curve), room_i, room_j)
        coef[i] = upper[i] if step == room_i else coef[i] + step
        coef[j] = lower[j] if step == room_j else coef[j] - step
        rise[i], fall[i] = (0 if coef[i] < upper[i] else _BLOCKED), 0
        rise[j], fall[j] = 0, (0 if coef[j] > lower[j] else _BLOCKED)
        dual.drift[0] += _FLOAT32_ERROR**2 * ((step * max(own, diagonal[j])) ** 2 + top**2)

        # Measured from j's new gradient, the best value is small and positive, so its bits rank.
        length = float32(step)
        origin = gradient[j] - length * (rows[row_i, j] - rows[row_j, j])
        best = int32(j)
        for k in range(gradient.size):
            value = gradient[k] - length * (rows[row_i, k] - rows[row_j, k])
            gradient[k] = value
            best = max(best, _ranked(value - origin + rise[k], k, index_bits))
        i = best & index_bits


@compiled
def solve(cache: RowCache, dual: Dual, tolerance: float) -> float:
    """Optimize within the current bounds, and return the intercept."""
    for _ in range(3):
        _ascend(cache, dual, tolerance)
        if dual.drift[0] < tolerance**2:
            break
        _refresh(cache, dual)

    total, free, highest, lowest = 0.0, 0, -np.inf, np.inf
    for k in range(dual.members.size):
        value = np.float64(dual.gradient[k])
        if dual.rise[k] == 0 and dual.fall[k] == 0:
            total, free = total + value, free + 1
        elif dual.rise[k] == 0:
            highest = max(highest, value)
        elif dual.fall[k] == 0:
            lowest = min(lowest, value)
    return total / free if free else (highest + lowest) / 2
