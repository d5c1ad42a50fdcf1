"""Sequential minimal optimization for two classes or a regression, with second-order steps.

Fan, Chen and Lin (2005), JMLR 6. With ``coef = y * alpha``, the dual problem is to maximize
``y . coef - epsilon * sum(|coef|) - coef . K . coef / 2`` with ``sum(coef) = 0`` and
``lower <= coef <= upper``; classes have no epsilon. Unlike LIBSVM, all passes are float32 and free
of branches, a solution is the start of the next, and a regression has one variable per row.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.wrapper.kernels import (
    Floats,
    RowCache,
    Store,
    cached_row,
    claim,
    open_store,
    padded,
)

_BLOCKED = float32(-1e30)
_FLOAT32_ERROR = 6e-8
_MOST_STEPS = 10_000_000


class Dual(NamedTuple):
    """The state of the problem over some `members`, which are points of the cache.

    The other arrays follow their order and are padded, and so are the kernel rows in `store`.
    `rise` and `fall` are what epsilon adds to the gain from moving a coefficient that way, and are
    hugely negative where it may not.
    `drift` bounds the gradient's squared rounding error.
    """

    members: NDArray[np.intp]
    whole: bool  # the members are all points, so the store is the cache's own
    store: Store
    epsilon: float
    targets: Floats
    diagonal: Floats
    gradient: Floats
    rise: Floats
    fall: Floats
    coef: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    drift: NDArray[np.float64]


@compiled
def open_dual(
    cache: RowCache,
    members: NDArray[np.intp],
    targets: Floats,
    epsilon: float,
    memory: Floats,
    whole: bool,
) -> Dual:
    """The problem at zero coefficients and bounds. `targets` has each member's y."""
    size = padded(members.size)
    lines = aligned_zeros(5, size)
    for k in range(size):
        lines[3, k] = lines[4, k] = _BLOCKED
    for k in range(members.size):
        lines[0, k] = lines[2, k] = targets[k]
        lines[1, k] = cache.diagonal[members[k]]
    store = cache.store if whole else open_store(size, memory)
    floats = lines[0], lines[1], lines[2], lines[3], lines[4]
    return Dual(
        members,
        whole,
        store,
        epsilon,
        *floats,
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        np.zeros(1),
    )


@inner
def _row(cache: RowCache, dual: Dual, member: int, pinned: int) -> int:
    """The slot of the dual's store that holds a member's kernel row."""
    if dual.whole:
        return cached_row(cache, member, pinned)
    slot, members = dual.store.slot_of[member], dual.members
    if slot < 0:
        slot = claim(dual.store, member, pinned)
        source, row = (
            cache.store.rows[cached_row(cache, members[member], -1)],
            dual.store.rows[slot],
        )
        for k in range(members.size):
            row[k] = source[np.uintp(members[k])]
        for k in range(members.size, row.size):
            row[k] = 0
    return slot


@inner
def _move(cache: RowCache, dual: Dual, member: int, value: float) -> None:
    change, gradient = value - dual.coef[member], dual.gradient
    row = dual.store.rows[_row(cache, dual, member, -1)]
    for k in range(gradient.size):
        gradient[k] -= float32(change) * row[k]
    dual.coef[member] = value
    dual.drift[0] += (_FLOAT32_ERROR * change * dual.diagonal[member]) ** 2


@inner
def _mark(dual: Dual, k: int) -> None:
    coef, epsilon = dual.coef[k], float32(dual.epsilon)
    dual.rise[k] = (epsilon if coef < 0 else -epsilon) if coef < dual.upper[k] else _BLOCKED
    dual.fall[k] = (epsilon if coef > 0 else -epsilon) if coef > dual.lower[k] else _BLOCKED


@compiled
def set_bounds(cache: RowCache, dual: Dual, bounds: NDArray[np.float64], signed: bool) -> None:
    """Give each point a new C (zero holds it out), and move to a feasible solution nearby.

    If `signed`, as for classes, a coefficient has the sign of its target.
    """
    coef, excess = dual.coef, 0.0
    wanted = np.zeros(dual.members.size)
    for k in range(wanted.size):
        sign, bound = dual.targets[k] if signed else np.sign(coef[k]), bounds[dual.members[k]]
        at_bound = coef[k] != 0 and (coef[k] == dual.lower[k] or coef[k] == dual.upper[k])
        wanted[k] = sign * (bound if at_bound else min(abs(coef[k]), bound))
        dual.lower[k] = 0.0 if signed and sign > 0 else -bound
        dual.upper[k] = 0.0 if signed and sign < 0 else bound
        excess += wanted[k]
    for k in range(wanted.size):
        if wanted[k] * excess > 0:
            cut = wanted[k] if abs(wanted[k]) < abs(excess) else excess
            wanted[k] -= cut
            excess -= cut
        if wanted[k] != coef[k]:
            _move(cache, dual, k, wanted[k])
        _mark(dual, k)


@compiled
def _refresh(cache: RowCache, dual: Dual) -> None:
    """Recompute the gradient in float64, which large C or unscaled data make necessary."""
    exact = np.zeros(dual.gradient.size)
    for member in range(dual.members.size):
        exact[member] += dual.targets[member]
        if dual.coef[member] != 0:
            slot, coef = _row(cache, dual, member, -1), dual.coef[member]
            for k in range(exact.size):
                exact[k] -= coef * dual.store.rows[slot, k]
    for k in range(exact.size):
        dual.gradient[k] = exact[k]
    dual.drift[0] = 0


@inner
def _ranked(value: float32, index: int, index_bits: int32) -> int32:
    """A float's bits with the index in the lowest: their maximum is an arg-max that vectorises."""
    return int32((float32(value).view(int32) & ~index_bits) | int32(index))


@inner
def _steepest(dual: Dual) -> int:
    best, steepest = -np.inf, 0
    for k in range(dual.members.size):
        if dual.gradient[k] + dual.rise[k] > best:
            best, steepest = dual.gradient[k] + dual.rise[k], k
    return steepest


@inner
def _ascend(cache: RowCache, dual: Dual, tolerance: float, most_steps: int) -> int:
    """Take up to `most_steps`; fewer means that the problem is solved. Returns how many."""
    rows, slot_of, diagonal, gradient = (
        dual.store.rows,
        dual.store.slot_of,
        dual.diagonal,
        dual.gradient,
    )
    coef, lower, upper, rise, fall = dual.coef, dual.lower, dual.upper, dual.rise, dual.fall
    index_bits = int32(1)
    while index_bits < gradient.size:
        index_bits = int32(2 * index_bits + 1)

    i = _steepest(dual)
    for steps in range(most_steps):
        row_i = slot_of[i] if slot_of[i] >= 0 else _row(cache, dual, i, -1)
        top, own = gradient[i] + rise[i], diagonal[i]
        # Slopes count from half the tolerance, or rounding would pair equal rows for ever.
        half = float32(max(tolerance, 8 * _FLOAT32_ERROR * (abs(top) + dual.epsilon)) / 2)
        best, gap, level = int32(0), int32(0), top - half
        for k in range(gradient.size):
            slope = max(level - gradient[k] + fall[k], float32(0))
            curve = max(own + diagonal[k] - float32(2) * rows[row_i, k], float32(1e-12))
            best = max(best, _ranked(slope * slope / curve, k, index_bits))
            gap = max(gap, float32(slope).view(int32))
        if not int32(gap).view(float32) >= half:
            return steps

        j = np.intp(best & index_bits)
        row_j = slot_of[j] if slot_of[j] >= 0 else _row(cache, dual, j, row_i)
        curve = max(own + diagonal[j] - float32(2) * rows[row_i, j], float32(1e-12))
        # The gain changes at zero, so no step crosses it.
        end_i, end_j = 0.0 if coef[i] < 0 else upper[i], 0.0 if coef[j] > 0 else lower[j]
        room_i, room_j = end_i - coef[i], coef[j] - end_j
        step = min(np.float64((top - gradient[j] + fall[j]) / curve), room_i, room_j)
        coef[i] = end_i if step == room_i else coef[i] + step
        coef[j] = end_j if step == room_j else coef[j] - step
        _mark(dual, i)
        _mark(dual, j)
        dual.drift[0] += _FLOAT32_ERROR**2 * ((step * max(own, diagonal[j])) ** 2 + top**2)

        # Measured from j's new gradient, the best value is small and positive, so its bits rank.
        length = float32(step)
        origin = gradient[j] + rise[j] - length * (rows[row_i, j] - rows[row_j, j])
        best = int32(j)
        for k in range(gradient.size):
            value = gradient[k] - length * (rows[row_i, k] - rows[row_j, k])
            gradient[k] = value
            best = max(best, _ranked(value - origin + rise[k], k, index_bits))
        i = np.intp(best & index_bits)
    return most_steps


@inner
def _extremes(dual: Dual) -> tuple[float32, float32]:
    """The highest gradient that may rise, and the lowest that may fall."""
    highest, lowest = float32(-np.inf), float32(np.inf)
    for k in range(dual.members.size):
        highest = max(highest, dual.gradient[k] + dual.rise[k])
        lowest = min(lowest, dual.gradient[k] - dual.fall[k])
    return highest, lowest


@compiled
def _ascend_among_few(cache: RowCache, dual: Dual, tolerance: float, memory: Floats) -> int:
    """Shrinking: work on the members that are free or nearly violated, if those are few."""
    highest, lowest = _extremes(dual)
    gradient, active, count = dual.gradient, np.empty(dual.members.size, np.intp), 0
    slack = (highest - lowest) / 2
    for k in range(active.size):
        active[count] = k
        rises = gradient[k] + dual.rise[k] > lowest - slack
        count += rises or gradient[k] - dual.fall[k] < highest + slack
    if not count or 2 * padded(count) > gradient.size:
        return 0

    members = np.empty(count, np.intp)
    for k in range(count):
        members[k] = dual.members[active[k]]
    few = open_dual(cache, members, dual.targets, dual.epsilon, memory, False)
    for k in range(count):
        at = active[k]
        few.gradient[k], few.rise[k], few.fall[k] = gradient[at], dual.rise[at], dual.fall[at]
        few.coef[k], few.lower[k], few.upper[k] = dual.coef[at], dual.lower[at], dual.upper[at]
    steps = _ascend(cache, few, max(0.9 * tolerance, slack / 16), 100 * gradient.size)
    for k in range(count):
        at = active[k]
        if few.coef[k] != dual.coef[at]:
            _move(cache, dual, at, few.coef[k])
            dual.rise[at], dual.fall[at] = few.rise[k], few.fall[k]
    return steps


@compiled
def solve(cache: RowCache, dual: Dual, tolerance: float, memory: Floats) -> float:
    """Optimize within the current bounds, and return the intercept."""
    steps, refreshes, stretch = 0, 0, 32 + dual.members.size // 4
    while steps < _MOST_STEPS:
        if _ascend(cache, dual, tolerance, stretch) == stretch:
            steps += stretch + _ascend_among_few(cache, dual, tolerance, memory)
        elif dual.drift[0] > tolerance**2 and refreshes < 2:
            _refresh(cache, dual)
            refreshes += 1
        else:
            break

    total, free = 0.0, 0
    for k in range(dual.members.size):
        if dual.coef[k] != 0 and dual.lower[k] < dual.coef[k] < dual.upper[k]:
            total, free = total + dual.gradient[k] + dual.rise[k], free + 1
    highest, lowest = _extremes(dual)
    return total / free if free else float(highest + lowest) / 2
