"""One SVM per fold, and per pair of classes, all on one cache of kernel rows."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.wrapper.kernels import (
    Floats,
    Kernel,
    RowCache,
    cached_row,
    fill_block,
    open_cache,
    padded,
)
from orangecontrib.kiedra.wrapper.smo import open_dual, set_bounds, solve

Indices = NDArray[np.intp]
_MOST_CACHED_VALUES = 48_000_000
_DECIDED_AT_ONCE = 256


def cache_memory(rows: int) -> tuple[Floats, Floats, Floats]:
    """Room for kernel rows: of all points, of two classes, and of a shrunken problem.

    It holds the whole Gram matrix of a short table, and some rows of a tall one's.
    """
    count = padded.py_func(rows)
    whole, pair, few = (
        np.empty(16 + min(count**2, max(_MOST_CACHED_VALUES // part, 4 * count)), float32)
        for part in (1, 6, 24)
    )
    return whole, pair, few


class SpareMemory:
    """`cache_memory` that is used again, by any thread, as fresh pages cost more than a solve."""

    def __init__(self, rows: int) -> None:
        self._rows, self._spare = rows, list[tuple[Floats, Floats, Floats]]()

    @contextmanager
    def lent(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = cache_memory(self._rows)
        yield memory
        self._spare.append(memory)


@compiled
def lay_out(scales: Floats, part_of: Indices) -> tuple[Indices, Floats, Indices]:
    """The columns in use, part after part, each part padded to a multiple of 4 by zero factors.

    Returns each coordinate's column and factor, and where each part ends.
    """
    parts = 1
    for part in part_of:
        parts = max(parts, part + 1)
    size = scales.size + 3 * parts
    used, factors, ends = np.zeros(size, np.intp), np.zeros(size, float32), np.zeros(parts, np.intp)
    count, runs = 0, 0
    for part in range(parts):
        start = count
        for column in range(scales.size):
            if scales[column] > 0 and part_of[column] == part:
                used[count], factors[count] = column, scales[column]
                count += 1
        if count > start:
            count = ends[runs] = (count + 3) // 4 * 4
            runs += 1
    return used[:count], factors[:count], ends[:runs]


@compiled
def merge_rows(
    columns: Floats, used: Indices, factors: Floats, labels: Indices, by_class: Indices
) -> tuple[Floats, Indices, Indices]:
    """Merge equal (row, label) pairs; with their C added up, the SVM is exactly the same.

    Returns the scaled and padded points, ordered by class, each row's point, and each point's
    label.
    """
    bits = columns.view(np.uint32)
    keys = np.empty(labels.size, uint64)
    for row in range(labels.size):
        keys[row] = uint64(labels[row] + 1) << uint64(32)
    for f in range(used.size):
        for row in range(labels.size if factors[f] else 0):
            mixed = (keys[row] ^ uint64(bits[used[f], row])) * uint64(0x9E3779B97F4A7C15)
            keys[row] = mixed ^ (mixed >> uint64(29))

    size = 4
    while size < 2 * labels.size:
        size *= 2
    table, count = np.full(size, -1), 0
    point_of, first_row = np.empty(labels.size, np.intp), np.empty(labels.size, np.intp)
    for row in by_class:
        place = np.intp(keys[row] >> uint64(33)) & (size - 1)
        while table[place] >= 0 and keys[first_row[table[place]]] != keys[row]:
            place = (place + 1) & (size - 1)
        if table[place] < 0:
            table[place], first_row[count] = count, row
            count += 1
        point_of[row] = table[place]

    points = aligned_zeros(used.size, padded(count))
    for f in range(used.size):
        for point in range(count):
            points[f, point] = columns[used[f], first_row[point]] * factors[f]
    point_labels = np.empty(count, np.intp)
    for point in range(count):
        point_labels[point] = labels[first_row[point]]
    return points, point_of, point_labels


@inner
def _add_row(cache: RowCache, point: int, coefs: Floats, decisions: Floats) -> None:
    """For all folds in turn, while the row is at hand."""
    for fold in range(len(coefs)):
        coef = coefs[fold]
        if coef != 0:
            row = cache.store.rows[cached_row(cache, point, -1)]
            for k in range(row.size):
                decisions[fold, k] += coef * row[k]


@inner
def _cast_votes(decisions: Floats, first: int, second: int, votes: Floats, margins: Floats) -> None:
    """Count one pair's decisions into `votes` and `margins`, both (classes, points).

    A class's margin is its worst decision against any other, and starts from infinity.
    """
    for k in range(votes.shape[1]):
        won = float32(decisions[k] > 0)
        votes[first, k] += won
        votes[second, k] += float32(1) - won
        margins[first, k] = min(margins[first, k], decisions[k])
        margins[second, k] = min(margins[second, k], -decisions[k])


@compiled
def train_folds(
    kernel: Kernel,
    points: Floats,
    point_of: Indices,
    point_labels: Indices,
    row_bounds: NDArray[np.float64],
    classes: int,
    tolerance: float,
    memory: tuple[Floats, Floats, Floats],
    decides: bool,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Train one-against-one machines for each line of `row_bounds`, which gives each row its C.

    Returns every fold's votes and margins, both (folds, classes, points), if it `decides`; and the
    last fold's machines: coefficients (classes, points), by the class that a point is set against,
    and intercepts (classes, classes).
    """
    folds, count = len(row_bounds), point_labels.size
    bounds, present = np.zeros((folds, count)), np.zeros((folds, classes), np.bool_)
    for fold in range(folds):
        for row in range(point_of.size):
            bounds[fold, point_of[row]] += row_bounds[fold, row]
            present[fold, point_labels[point_of[row]]] |= row_bounds[fold, row] > 0
    starts = np.zeros(classes + 1, np.intp)
    for label in range(classes):
        starts[label + 1] = starts[label]
        while starts[label + 1] < count and point_labels[starts[label + 1]] == label:
            starts[label + 1] += 1

    cache = open_cache(kernel, points, memory[0])
    votes = np.zeros((folds, classes, count), float32)
    margins = np.full((folds, classes, count), float32(np.inf))
    coef, intercepts = np.zeros((classes, count), float32), np.zeros((classes, classes), float32)
    decisions = aligned_zeros(folds, points.shape[1])
    for first in range(classes):
        for second in range(first + 1, classes):
            positives = starts[first + 1] - starts[first]
            members = np.arange(positives + starts[second + 1] - starts[second])
            for k in range(members.size):
                members[k] += starts[first] if k < positives else starts[second] - positives
            signs = np.full(members.size, float32(-1))
            signs[:positives] = 1
            dual = open_dual(cache, members, signs, 0.0, memory[1], members.size == count)
            by_fold = np.zeros((members.size, folds), float32)
            for fold in range(folds):
                trained = present[fold, first] and present[fold, second]
                intercept = 1.0 if present[fold, first] else -1.0
                if trained:
                    set_bounds(cache, dual, bounds[fold], True)
                    intercept = solve(cache, dual, tolerance, memory[2])
                intercepts[first, second] = intercept
                for k in range(count):
                    decisions[fold, k] = intercept
                for k in range(members.size if trained else 0):
                    by_fold[k, fold] = dual.coef[k]
                    if dual.whole:
                        # The gradient already holds every point's decision, held out or not.
                        decisions[fold, k] += dual.targets[k] - dual.gradient[k]
            for k in range(members.size):
                coef[second if k < positives else first, members[k]] = by_fold[k, -1]
                if decides and not dual.whole:
                    _add_row(cache, members[k], by_fold[k], decisions)
            for fold in range(folds if decides else 0):
                _cast_votes(decisions[fold], first, second, votes[fold], margins[fold])
    return votes, margins, coef, intercepts


@compiled
def regress_folds(
    kernel: Kernel,
    points: Floats,
    targets: Floats,
    bounds: NDArray[np.float64],
    epsilon: float,
    tolerance: float,
    memory: tuple[Floats, Floats, Floats],
) -> tuple[NDArray[np.float64], NDArray[np.float64], float]:
    """Train an epsilon-SVR for each line of `bounds`, which gives each point its C.

    Returns every fold's values (folds, points), and the last fold's coefficients and intercept.
    """
    cache, values, intercept = open_cache(kernel, points, memory[0]), np.empty(bounds.shape), 0.0
    dual = open_dual(cache, np.arange(targets.size), targets, epsilon, memory[1], True)
    for fold in range(len(bounds)):
        set_bounds(cache, dual, bounds[fold], False)
        intercept = solve(cache, dual, tolerance, memory[2])
        for k in range(targets.size):
            values[fold, k] = intercept + targets[k] - dual.gradient[k]
    return values, dual.coef[: targets.size], intercept


@compiled
def read_out(
    votes: Floats, margins: Floats, folds: Indices, points: Indices
) -> tuple[Indices, Floats]:
    """The winning class (the first, in a tie) and the margins at each (fold, point)."""
    classes = votes.shape[1]
    winners, picked = np.zeros(points.size, np.intp), np.empty((points.size, classes), float32)
    for k in range(points.size):
        for label in range(classes):
            picked[k, label] = margins[folds[k], label, points[k]]
            if votes[folds[k], label, points[k]] > votes[folds[k], winners[k], points[k]]:
                winners[k] = label
    return winners, picked


@compiled
def decide(
    kernel: Kernel,
    support: Floats,
    labels: Indices,
    coef: Floats,
    intercepts: Floats,
    points: Floats,
) -> tuple[Indices, Floats]:
    """`read_out` for new `points`, from the machines of `train_folds` and their support points."""
    classes, count = len(intercepts), points.shape[1]
    winners, picked = np.empty(count, np.intp), np.empty((count, classes), float32)
    for start in range(0, count, _DECIDED_AT_ONCE):
        size, low = min(_DECIDED_AT_ONCE, count - start), 0
        pulls = np.zeros((classes, classes, size), float32)  # of one class against another
        block = np.empty((labels.size, size), float32)
        for high in kernel.ends:
            fill_block(
                kernel, support[low:high], points[low:high, start : start + size].copy(), block
            )
            low = high
            for point in range(labels.size):
                for other in range(classes):
                    for k in range(size if coef[other, point] else 0):
                        pulls[labels[point], other, k] += coef[other, point] * block[point, k]
        votes = np.zeros((1, classes, size), float32)
        margins = np.full((1, classes, size), float32(np.inf))
        for first in range(classes):
            for second in range(first + 1, classes):
                decisions = pulls[first, second]
                for k in range(size):
                    decisions[k] += pulls[second, first, k] + intercepts[first, second]
                _cast_votes(decisions, first, second, votes[0], margins[0])
        labelled, margin_of = read_out(votes, margins, np.zeros(size, np.intp), np.arange(size))
        for k in range(size):
            winners[start + k] = labelled[k]
            for label in range(classes):
                picked[start + k, label] = margin_of[k, label]
    return winners, picked
