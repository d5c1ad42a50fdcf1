"""The exhaustive search: every set of one order, scored by counting bits.

A set is a base and two later features, j and k. Within each cell of the base, the residuals are
summed against the products of j's and k's contrasts. Main effects of j and k cancel in these sums.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.ranks import Codes, Indices
from orangecontrib.kiedra.screen.bits import (
    BLOCK,
    HIGHEST_ORDER,
    LANES,
    Best,
    Floats,
    Words,
    any_above,
    no_best,
    offer,
    overlaps,
    pack,
)

TILE = 512  # features whose bits stay in the processor's cache together
_STEP = LANES // 2
_SMALLEST_VARIANCE = 0.04  # a rare value would let single rows outscore real effects
_BLOCK_VALUES = 4_000_000


class RowBits(NamedTuple):
    """Rows sorted by residual, in blocks that share their mean residual as a weight.

    Columns ``2 j`` and ``2 j + 1`` of `bits` mark the rows where feature j has code 1 and 2.
    `contrasts` holds, per feature: the two codes' shares, the slope of the second on the first,
    the two inverse variances, and the degrees of freedom.
    """

    features: int
    bits: Words
    used: Words
    weights: Floats
    contrasts: Floats


def row_bits(ternary: Codes, residuals: NDArray[np.float64]) -> RowBits:
    """Lay out `ternary` (features, rows), with codes 0 to 2, for `count`."""
    order = np.argsort(residuals, kind="stable")
    sides = np.split(order, [np.count_nonzero(residuals < 0)])
    places = np.concatenate([np.r_[side, np.full(-len(side) % BLOCK, -1)] for side in sides])
    used = places >= 0
    blocks = (residuals[places] * used).reshape(-1, BLOCK)
    weights = blocks.sum(axis=1) / used.reshape(-1, BLOCK).sum(axis=1)

    features, step = len(ternary), _BLOCK_VALUES // len(places) + 1
    width = features + -features % _STEP
    bits = aligned_zeros(len(places) // 32, 2 * width).view(uint32).reshape(-1, width, 2)
    for start in range(0, features, step):
        codes = ternary[start : start + step].take(places, axis=1) * used
        for code in (1, 2):
            bits[:, start : start + len(codes), code - 1] = pack(codes == code).T

    one, two = np.bitwise_count(bits).sum(axis=0).T / len(residuals)
    slope = -two / np.maximum(1 - one, 1e-9)
    variances = np.array([one * (1 - one), two * (1 - two) - slope**2 * one * (1 - one)])
    inverse = 1 / np.maximum(variances, _SMALLEST_VARIANCE)
    contrasts = np.array([one, two, slope, *inverse, (variances * inverse).sum(axis=0)], float32)
    return RowBits(
        features, bits.reshape(len(bits), -1), pack(used), weights.astype(float32), contrasts
    )


@inner
def _next_base(base: Indices, size: int, limit: int) -> bool:
    """Step to the next combination of `size` numbers below `limit`; False after the last."""
    for place in range(size - 1, -1, -1):
        if base[place] < limit - (size - place):
            base[place] += 1
            for later in range(place + 1, size):
                base[later] = base[later - 1] + 1
            return True
    return False


@inner
def _split(table: RowBits, base: Indices, size: int, masks: Words, totals: Floats) -> int:
    """Fill `masks` with the base's occupied cells, and `totals` with their sums and variances."""
    cells = 0
    for cell in range(3**size):
        total, variance = 0.0, 0.0
        for word in range(table.used.size):
            masks[cells, word] = table.used[word]
        for place in range(size):
            code, column = cell // 3**place % 3, 2 * base[place]
            for word in range(table.used.size):
                one, two = table.bits[word, column], table.bits[word, column + 1]
                masks[cells, word] &= one if code == 1 else two if code == 2 else ~(one | two)
        for word in range(table.used.size):
            weight, rows = table.weights[word // 4], masks[cells, word]
            while rows:
                total, variance = total + weight, variance + weight * weight
                rows &= rows - uint32(1)
        totals[cells, 0], totals[cells, 1] = total, variance
        cells += variance > 0
    return cells


@inner
def _add_cell(
    contrasts: Floats,
    j: int,
    products: Floats,
    sums: Floats,
    total: float32,
    scale: float32,
    start: int,
    stop: int,
    scores: Floats,
) -> None:
    """Add one cell's squared, standardised contrast sums to the score of each k."""
    share1, share2, slope = contrasts[0, j], contrasts[1, j], contrasts[2, j]
    inverse1, inverse2 = contrasts[3, j] * scale, contrasts[4, j] * scale
    own1, own2 = sums[2 * j] - share1 * total, sums[2 * j + 1] - share2 * total
    first, one = np.uintp(start), np.uintp(1)
    for step in range(np.uintp(stop - start)):
        k = first + step
        d11 = products[0, k + k] - share1 * sums[k + k] - contrasts[0, k] * own1
        d12 = products[0, k + k + one] - share1 * sums[k + k + one] - contrasts[1, k] * own1
        d21 = products[1, k + k] - share2 * sums[k + k] - contrasts[0, k] * own2
        d22 = products[1, k + k + one] - share2 * sums[k + k + one] - contrasts[1, k] * own2
        d21, d22 = d21 - slope * d11, d22 - slope * d12
        d12, d22 = d12 - contrasts[2, k] * d11, d22 - contrasts[2, k] * d21
        scores[k] += contrasts[3, k] * (inverse1 * d11 * d11 + inverse2 * d21 * d21)
        scores[k] += contrasts[4, k] * (inverse1 * d12 * d12 + inverse2 * d22 * d22)


@compiled
def count(table: RowBits, order: int, shard: int, shards: int, keep: int) -> Best:
    """The `keep` best sets of `order` features in one of `shards` equal parts of the search."""
    bits, weights, contrasts, size = table.bits, table.weights, table.contrasts, order - 2
    words, width = len(bits), contrasts.shape[1]
    masks, totals = np.empty((3**size, words), uint32), np.empty((3**size, 2), float32)
    sums, products = aligned_zeros(3**size + 1, 2 * width), aligned_zeros(2, 2 * width)
    two, scores = np.empty((2, words), uint32), aligned_zeros(1, width)[0]
    few_rows = float32(0)
    for weight in weights:
        few_rows = max(few_rows, float32(4) * weight * weight)

    best, members, item, more = no_best(keep, 0.0), np.arange(HIGHEST_ORDER), -1, True
    while more:
        lowest = members[size - 1] + 1 if size else 0
        for tile in range(lowest // TILE * TILE, width, TILE):
            item += 1
            if item % shards != shard:
                continue
            stop, cells, freedom = (
                min(tile + TILE, width),
                _split(table, members, size, masks, totals),
                0.0,
            )
            for cell in range(cells):
                freedom += totals[cell, 1] / (totals[cell, 1] + few_rows)
                for word in range(words):
                    two[0, word] = two[1, word] = masks[cell, word]
                overlaps(bits, two, weights, lowest // _STEP * LANES, 2 * stop, sums[cell:])

            for j in range(lowest, min(stop, table.features) - 1):
                start = max(tile, (j + 1) // _STEP * _STEP)
                scores[start:stop] = 0
                for cell in range(cells):
                    for word in range(words):
                        two[0, word] = masks[cell, word] & bits[word, 2 * j]
                        two[1, word] = masks[cell, word] & bits[word, 2 * j + 1]
                    overlaps(bits, two, weights, 2 * start, 2 * stop, products)
                    total, scale = totals[cell, 0], float32(1) / (totals[cell, 1] + few_rows)
                    _add_cell(contrasts, j, products, sums[cell], total, scale, start, stop, scores)
                # Fisher's approximation makes scores with different degrees of freedom comparable.
                own_freedom, first = float32(freedom * contrasts[5, j]), np.uintp(start)
                for step in range(np.uintp(stop - start)):
                    at = first + step
                    scores[at] = np.sqrt(scores[at]) - np.sqrt(own_freedom * contrasts[5, at])
                if any_above(scores, max(start, j + 1), stop, best.scores[0]):
                    for k in range(max(start, j + 1), min(stop, table.features)):
                        if scores[k] > best.scores[0]:
                            members[size], members[size + 1] = j, k
                            offer(best, scores[k], members, order)
        more = _next_base(members, size, table.features - 2)
    return best
