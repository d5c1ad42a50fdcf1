"""Sequential minimal optimization for two classes or a regression, with second-order steps.

Fan, Chen and Lin (2005), JMLR 6. With ``coef = y * alpha``, the dual problem is to maximize
``y . coef - epsilon * sum(|coef|) - coef . K . coef / 2`` with ``sum(coef) = 0`` and
``lower <= coef <= upper``; classes have no epsilon. Unlike LIBSVM, all passes are float32 and free
of branches, a solution is the start of the next, and a regression has one variable per row.

Each step is conjugate to the one before, until a bound is hit (Torres-Barrán, Alaíz and Dorronsoro,
2021, Pattern Recognition 111). At a large C, where plain steps zigzag, that saves two in three.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inlined, inner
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
_LONGEST_PATH = 32  # members; each costs a little at every step
# As shares of a pair's own curvature: what a conjugate step must take off it to be worth its cost,
# and what it must leave, since less may be rounding.
_LEAST_SAVING, _LEAST_CURVE = float32(0.03), float32(1e-3)


class Path(NamedTuple):
    """The members that the steps since the last restart have moved, and how they move on.

    Their coefficients are in `coef` until the restart. `bend` is the kernel times the `direction`,
    for all members of the problem.
    """

    members: NDArray[np.intp]
    place_of: NDArray[np.intp]
    direction: NDArray[np.float64]
    coef: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    bend: Floats


class Dual(NamedTuple):
    """The state of the problem over some `members`, which are points of the cache.

    The other arrays follow their order and are padded, and so are the kernel rows in `store`.
    `rise` and `fall` are what epsilon adds to the gain from moving a coefficient that way, and are
    hugely negative where it may not.
    `drift` bounds the gradient's squared rounding error.
    """

    members: NDArray[np.intp]
    whole: bool  # the members are all points, so the store is the cache's own
    cut: int  # they are two runs of points, the second from this member on; or else -1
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
    wanted: NDArray[np.float64]  # room for `set_bounds`
    drift: NDArray[np.float64]
    path: Path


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
    lines = aligned_zeros(6, size)
    for k in range(size):
        lines[3, k] = lines[4, k] = _BLOCKED
    for k in range(members.size):
        lines[0, k] = lines[2, k] = targets[k]
        lines[1, k] = cache.diagonal[members[k]]
    cut, jumps = members.size, 0
    for k in range(1, members.size):
        if members[k] != members[k - 1] + 1:
            cut, jumps = k, jumps + 1
    store = cache.store if whole else open_store(size, memory)
    exact, few = np.zeros((5, size)), np.zeros((4, _LONGEST_PATH))
    path = Path(
        np.empty(_LONGEST_PATH, np.intp),
        np.full(size, -1),
        few[0],
        few[1],
        few[2],
        few[3],
        lines[5],
    )
    state = lines[0], lines[1], lines[2], lines[3], lines[4], exact[0], exact[1], exact[2], exact[3]
    return Dual(members, whole, cut if jumps < 2 else -1, store, epsilon, *state, exact[4], path)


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
        if dual.cut < 0:
            for k in range(members.size):
                row[k] = source[np.uintp(members[k])]
        else:
            for start, stop in (0, dual.cut), (dual.cut, members.size):
                ours, theirs = row[start:stop], source[members[min(start, stop - 1)] :]
                for k in range(ours.size):
                    ours[k] = theirs[k]
        for k in range(members.size, row.size):
            row[k] = 0
    return slot


@inlined
def _move(cache: RowCache, dual: Dual, member: int, value: float) -> None:
    change, gradient = value - dual.coef[member], dual.gradient
    slot = dual.store.slot_of[member]
    row = dual.store.rows[slot if slot >= 0 else _row(cache, dual, member, -1)]
    for k in range(gradient.size):
        gradient[k] -= float32(change) * row[k]
    dual.coef[member] = value
    dual.drift[0] += (_FLOAT32_ERROR * change * dual.diagonal[member]) ** 2


@inlined
def _mark(dual: Dual, k: int) -> None:
    coef, epsilon = dual.coef[k], float32(dual.epsilon)
    dual.rise[k] = (epsilon if coef < 0 else -epsilon) if coef < dual.upper[k] else _BLOCKED
    dual.fall[k] = (epsilon if coef > 0 else -epsilon) if coef > dual.lower[k] else _BLOCKED


@inner
def set_bounds(cache: RowCache, dual: Dual, bounds: NDArray[np.float64], signed: bool) -> None:
    """Give each point a new C (zero holds it out), and move to a feasible solution nearby.

    If `signed`, as for classes, a coefficient has the sign of its target.
    """
    coef, lower, upper, excess = dual.coef, dual.lower, dual.upper, 0.0
    wanted = dual.wanted[: dual.members.size]
    for k in range(wanted.size):
        wanted[k] = bounds[np.uintp(dual.members[k])]
    for k in range(wanted.size):
        value, bound, target = coef[k], wanted[k], dual.targets[k]
        at_bound = (value != 0) & ((value == lower[k]) | (value == upper[k]))
        wanted[k] = np.copysign(bound if at_bound else min(abs(value), bound), value)
        lower[k] = 0.0 if signed & (target > 0) else -bound
        upper[k] = 0.0 if signed & (target < 0) else bound
        excess += wanted[k]
    for k in range(wanted.size):
        if excess == 0:
            break
        if wanted[k] * excess > 0:
            cut = wanted[k] if abs(wanted[k]) < abs(excess) else excess
            wanted[k] -= cut
            excess -= cut
    for k in range(wanted.size):
        if wanted[k] != coef[k]:
            _move(cache, dual, k, wanted[k])
    for k in range(wanted.size):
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


@inlined
def _join(dual: Dual, count: int, member: int, sign: float) -> int:
    """Add `sign` to a member's direction. Returns the new `count` of the path's members."""
    path = dual.path
    at = path.place_of[member]
    if at >= 0:
        path.direction[at] += sign
        return count
    path.place_of[member] = count
    coef, epsilon = dual.coef[member], float32(dual.epsilon)
    path.members[count], path.direction[count], path.coef[count] = member, sign, coef
    # The gain changes at zero, so no step crosses it.
    is_above = coef > 0 or (coef == 0 and sign > 0)
    path.lower[count] = 0.0 if is_above else dual.lower[member]
    path.upper[count] = dual.upper[member] if is_above else 0.0
    dual.rise[member] = -epsilon if is_above else epsilon
    dual.fall[member] = epsilon if is_above else -epsilon
    return count + 1


@inlined
def _advance(path: Path, count: int, step: float) -> tuple[float, bool]:
    """Move by `step`, or to the first bound. Returns how far, and whether to a bound."""
    direction, coef, lower, upper = path.direction, path.coef, path.lower, path.upper
    outside = 0
    for at in range(count):
        value = coef[at] + step * direction[at]
        outside |= (value >= upper[at]) | (value <= lower[at])
    if not outside:
        for at in range(count):
            coef[at] += step * direction[at]
        return step, False
    hit, bound = -1, 0.0
    for at in range(count):
        end = upper[at] if direction[at] > 0 else lower[at]
        if step * abs(direction[at]) >= abs(end - coef[at]) and direction[at] != 0:
            hit, bound, step = at, end, (end - coef[at]) / direction[at]
    for at in range(count):
        value = bound if at == hit else coef[at] + step * direction[at]
        coef[at] = min(max(value, lower[at]), upper[at])
    return step, True


@inlined
def _restart(dual: Dual, count: int) -> int:
    for at in range(count):
        member = dual.path.members[at]
        dual.coef[member], dual.path.place_of[member] = dual.path.coef[at], -1
        _mark(dual, member)
    return 0


@inner
def _ascend(cache: RowCache, dual: Dual, tolerance: float, most_steps: int) -> int:
    """Take up to `most_steps`; fewer means that the problem is solved. Returns how many."""
    rows, slot_of, path, bend = dual.store.rows, dual.store.slot_of, dual.path, dual.path.bend
    diagonal, gradient, rise, fall = dual.diagonal, dual.gradient, dual.rise, dual.fall
    index_bits = int32(1)
    while index_bits < gradient.size:
        index_bits = int32(2 * index_bits + 1)

    # `flatness` is 1 / the curvature along the last direction, and `reach` its squared length.
    i, count, flatness, reach, taken = _steepest(dual), 0, float32(0), 0.0, most_steps
    for steps in range(most_steps):
        row_i = slot_of[i] if slot_of[i] >= 0 else _row(cache, dual, i, -1)
        top, own, own_bend = gradient[i] + rise[i], diagonal[i], bend[i]
        # Slopes count from half the tolerance, or rounding would pair equal rows for ever.
        half = float32(max(tolerance, 8 * _FLOAT32_ERROR * (abs(top) + dual.epsilon)) / 2)
        best, level, damped = int32(0), top - half, flatness * (float32(1) - _LEAST_CURVE)
        for k in range(gradient.size):
            slope, apart = max(level - gradient[k] + fall[k], float32(0)), bend[k] - own_bend
            curve = own + diagonal[k] - float32(2) * rows[row_i, k] - apart * apart * damped
            best = max(best, _ranked(slope * slope / max(curve, float32(1e-12)), k, index_bits))
        j = np.intp(best & index_bits)
        if not level - gradient[j] + fall[j] >= half:
            gap = int32(0)
            for k in range(gradient.size):
                gap = max(gap, float32(level - gradient[k] + fall[k]).view(int32))
            if not int32(gap).view(float32) >= half:
                taken = steps
                break

        row_j = slot_of[j] if slot_of[j] >= 0 else _row(cache, dual, j, row_i)
        plain = max(own + diagonal[j] - float32(2) * rows[row_i, j], float32(1e-12))
        apart = bend[j] - own_bend
        turn = apart * flatness
        if turn * apart < _LEAST_SAVING * plain:
            count, turn = _restart(dual, count), float32(0)
        curve = max(plain - turn * apart, _LEAST_CURVE * plain)
        slope, flatness = top - gradient[j] + fall[j], float32(1) / curve
        for at in range(count):
            path.direction[at] *= turn
        count = _join(dual, _join(dual, count, i, 1.0), j, -1.0)
        step, is_at_bound = _advance(path, count, np.float64(slope * flatness))
        if is_at_bound or curve <= _LEAST_CURVE * plain or count + 2 > _LONGEST_PATH:
            count, flatness = _restart(dual, count), float32(0)
        reach = 1 + float(turn) ** 2 * reach
        dual.drift[0] += _FLOAT32_ERROR**2 * (reach * (step * max(own, diagonal[j])) ** 2 + top**2)

        # Measured from j's new gradient, the best value is small and positive, so its bits rank.
        length, best = float32(step), int32(j)
        origin = gradient[j] + rise[j] - length * (rows[row_i, j] - rows[row_j, j] + turn * bend[j])
        for k in range(gradient.size):
            bend[k] = change = rows[row_i, k] - rows[row_j, k] + turn * bend[k]
            gradient[k] = value = gradient[k] - length * change
            best = max(best, _ranked(value - origin + rise[k], k, index_bits))
        i = np.intp(best & index_bits) if rise[j] > _BLOCKED else _steepest(dual)
    _restart(dual, count)
    return taken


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
