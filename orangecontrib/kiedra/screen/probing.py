"""The random search, for orders with too many sets to count.

A probe draws a base of a few features, and takes pairs of rows that agree on all of it, half with
residuals of one sign and half with opposite ones. If the base holds all but two members of a true
set, then agreeing on those two as well goes with the same sign. One probe thus looks at every
set that lies in the base and any two other features.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.ranks import Codes, Indices
from orangecontrib.kiedra.screen.bits import (
    BLOCK,
    HIGHEST_ORDER,
    LANES,
    Best,
    Words,
    any_above,
    no_best,
    offer,
    overlaps,
    pack,
)

_TILE = 512  # features whose bits stay in the processor's cache together
_MOST_DRAWN = 4096
_CELLS = 8192  # bases with more combinations share cells, which only adds a little noise
_APART = 3163  # near the golden section of the cells, which spreads its multiples evenly
_SMALLEST_VARIANCE = 0.15
_FOLLOWED = 6

Ints = NDArray[np.int32]


class Probes(NamedTuple):
    """How to probe: the size of a base, the most row pairs, and the z that earns a closer look."""

    base: int
    pairs: int
    follow_above: float


class ProbeTable(NamedTuple):
    """The codes 0 to 2 by feature, and their two bits by row: (rows, 2, features / 32)."""

    ternary: Codes
    planes: Words


def probe_table(ternary: Codes) -> ProbeTable:
    """Lay out `ternary` (features, rows) for `probe`."""
    planes = np.zeros((ternary.shape[1], 2, -(-len(ternary) // 32)), uint32)
    for word in range(planes.shape[2]):
        codes = np.zeros((32, ternary.shape[1]), np.uint8)
        codes[: len(ternary) - 32 * word] = ternary[32 * word : 32 * word + 32]
        planes[:, :, word] = np.hstack([pack(codes.T == 1), pack(codes.T == 2)])
    return ProbeTable(ternary, planes)


def row_chances(residuals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows are drawn in proportion to their residual, after which only its sign matters."""
    size = np.abs(residuals)
    typical = (size**2).sum(axis=1, keepdims=True) / (size.sum(axis=1, keepdims=True) + 1e-300)
    chances = size / (typical + 1e-300)
    return np.minimum(1, chances * min(1, _MOST_DRAWN / (chances.sum() + 1e-300)))


def probe(
    table: ProbeTable,
    residuals: NDArray[np.float64],
    probes: Probes,
    count: int,
    max_order: int,
    seed: np.random.SeedSequence,
    keep: int,
) -> Best:
    """The `keep` best sets that `count` probes lead to."""
    rng, features = np.random.default_rng(seed), len(table.ternary)
    picks = rng.integers(0, features - np.arange(probes.base), (count, probes.base))
    drawn = rng.permutation(np.flatnonzero(rng.random(residuals.shape) < row_chances(residuals)))
    contrast, rows = np.divmod(drawn, residuals.shape[1])
    # Each contrast's rows start in a cell of their own, and so pair only among themselves.
    first = (contrast * _APART % _CELLS).astype(int32)
    positive = (residuals[contrast, rows] > 0).astype(int32)
    return _probe(table, rows, first, positive, picks, probes, max_order, keep)


@inner
def _add_feature(cells: Ints, codes: Codes, rows: Indices, factor: int) -> None:
    for k in range(rows.size):
        cells[k] = int32(cells[k] + factor * codes[np.uintp(rows[k])]) & int32(_CELLS - 1)


@compiled
def _pair_up(cells: Ints, rows: Indices, positive: Ints, pairs: Ints, tally: Ints) -> int:
    """Fill `pairs` (2 signs, pairs, 2 rows) within cells; return how many each sign has.

    Neighbours pair first, so that large cells do not take all the room.
    """
    for k in range(rows.size):
        tally[uint32(cells[k])] += 1
    total = 0
    for cell in range(_CELLS):
        tally[cell], total = total, total + tally[cell]
    cell_at, row_at = np.full(rows.size + 1, int32(-1)), np.empty(rows.size, int32)
    sign_at, active = np.empty(rows.size, int32), np.empty(rows.size, uint32)
    for k in range(rows.size):
        place = uint32(tally[uint32(cells[k])])
        tally[uint32(cells[k])] += 1
        cell_at[place], row_at[place], sign_at[place], active[k] = cells[k], rows[k], positive[k], k
    tally[:] = 0

    room, same, opposite = pairs.shape[1] - 1, 0, 0
    left, distance = rows.size, uint32(1)
    while left and min(same, opposite) < room:
        kept = 0
        for k in range(left):
            active[np.uintp(kept)] = active[k]
            kept += cell_at[active[k]] == cell_at[active[k] + distance]
        for k in range(kept):
            first, second = active[k], active[k] + distance
            differs = sign_at[first] ^ sign_at[second]
            slot = np.uintp(min(opposite if differs else same, room))
            pairs[uint32(differs), slot, 0] = row_at[first]
            pairs[uint32(differs), slot, 1] = row_at[second]
            same, opposite = same + 1 - differs, opposite + differs
        left, distance = kept, uint32(distance + 1)
    return min(same, opposite, room) // BLOCK * BLOCK


@inner
def _agreements(planes: Words, pairs: Ints, half: int, square: Words, bits: Words) -> None:
    """Set a bit in `bits` (words, features) for each pair that agrees on a feature."""
    width, words = planes.shape[2], 2 * half // 32
    for sign in range(2):
        for k in range(half):
            a, b = uint32(pairs[sign, k, 0]), uint32(pairs[sign, k, 1])
            line, at = np.uintp(k & 31), np.uintp((sign * half + k) // 32 * width)
            for f in range(np.uintp(width)):
                differ = (planes[a, 0, f] ^ planes[b, 0, f]) | (planes[a, 1, f] ^ planes[b, 1, f])
                square[line, at + f] = ~differ

    # Transposes all 32 x 32 squares of bits at once, by swapping ever smaller quarters.
    span, mask = 16, uint32(0x0000FFFF)
    while span:
        for low in range(32):
            if not low & span:
                upper, lower, shift = square[low], square[low + span], uint32(span)
                for k in range(words * width):
                    swapped = uint32((uint32(upper[k] >> shift) ^ lower[k]) & mask)
                    upper[k] ^= uint32(swapped << shift)
                    lower[k] ^= swapped
        span //= 2
        mask = uint32(mask ^ (mask << uint32(span)))
    for word in range(words):
        for f in range(width):
            for bit in range(32):
                bits[word, np.uintp(32 * f + bit)] = square[bit, np.uintp(word * width + f)]


@compiled
def _best_additions(bits: Words, features: int, half: int, floor: float) -> Best:
    """The pairs of features whose centred agreements, multiplied, go most with the sign."""
    blocks, width = 2 * half // BLOCK, bits.shape[1]
    two, out = np.full((2, 4 * blocks), ~uint32(0)), aligned_zeros(2, width)
    two[0, 2 * blocks :] = 0
    two[1, : 2 * blocks] = 0
    signs = np.ones(blocks, float32)
    overlaps(bits, two, signs, 0, width, out)
    signs[blocks // 2 :] = -1
    share, excess, scale = (
        np.zeros(width, float32),
        np.zeros(width, float32),
        np.zeros(width, float32),
    )
    for k in range(features):
        share[k], excess[k] = (out[0, k] + out[1, k]) / (2 * half), out[0, k] - out[1, k]
        scale[k] = (max(share[k] * (1 - share[k]), _SMALLEST_VARIANCE) * np.sqrt(2 * half)) ** -0.5

    best, members = no_best(_FOLLOWED, floor), np.zeros(2, np.intp)
    for tile in range(0, width, _TILE):
        stop = min(tile + _TILE, width)
        for even in range(0, min(stop, features) - 1, 2):
            start = max(tile, (even + 1) // LANES * LANES)
            for word in range(4 * blocks):
                two[0, word], two[1, word] = bits[word, even], bits[word, even + 1]
            overlaps(bits, two, signs, start, stop, out)
            for j in range(even, even + 2):
                scores, first = out[j - even], np.uintp(start)
                own_share, own_excess, own_scale = share[j], excess[j], scale[j]
                for step in range(np.uintp(stop - start)):
                    at = first + step
                    centred = scores[at] - share[at] * own_excess - own_share * excess[at]
                    scores[at] = centred * own_scale * scale[at]
                if any_above(scores, max(start, j + 1), stop, best.scores[0]):
                    for k in range(max(start, j + 1), stop):
                        if scores[k] > best.scores[0]:
                            members[0], members[1] = j, k
                            offer(best, scores[k], members, 2)
    return best


@inner
def _purity(cells: Ints, positive: Ints, tally: Ints) -> float:
    """Pearson's statistic of the signs over the cells, as a z-score. Leaves `tally` at zero."""
    for k in range(cells.size):
        tally[uint32(cells[k])] += (positive[k] << 16) + 1
    excess, variance = float32(0), float32(1)
    for cell in range(_CELLS):
        size = float32(int32(tally[cell] & 0xFFFF))
        lead = float32(2) * float32(int32(tally[cell] >> 16)) - size
        inverse = float32(1) / max(size, float32(1))
        excess += (lead * lead - size) * inverse
        variance += float32(1) - inverse
        tally[cell] = 0
    return excess / np.sqrt(2 * variance)


@compiled
def _shrink(
    ternary: Codes, rows: Indices, first: Ints, positive: Ints, members: Indices, tally: Ints
) -> tuple[float, int]:
    """Drop base members (all but the first two) while that purifies the cells.

    Moves the rest to the front of `members`, and returns their score and number.
    """
    cells, size = first.copy(), members.size
    shares, fewer = np.zeros((size, rows.size), int32), np.empty(rows.size, int32)
    for place in range(size):
        _add_feature(shares[place], ternary[members[place]], rows, 3**place % _CELLS)
        for k in range(rows.size):
            cells[k] = int32(cells[k] + shares[place, k]) & int32(_CELLS - 1)
    lines = np.arange(size)
    score, place, refused = _purity(cells, positive, tally), 2, 0
    while refused < size - 2 and size > 3:
        share = shares[lines[place]]
        for k in range(rows.size):
            fewer[k] = int32(cells[k] - share[k]) & int32(_CELLS - 1)
        smaller = _purity(fewer, positive, tally)
        if smaller > score:
            score, size, refused, cells, fewer = smaller, size - 1, 0, fewer, cells
            members[place], lines[place] = members[size], lines[size]
        else:
            place, refused = place + 1, refused + 1
        place = place if place < size else 2
    return score, size


@compiled
def _probe(
    table: ProbeTable,
    rows: Indices,
    first: Ints,
    positive: Ints,
    picks: Indices,
    probes: Probes,
    max_order: int,
    keep: int,
) -> Best:
    ternary, planes = table
    features, width, words = len(ternary), planes.shape[2], probes.pairs // 32
    pairs, tally = np.empty((2, probes.pairs // 2 + 1, 2), int32), np.zeros(_CELLS, int32)
    # The odd length keeps the square's lines from competing for one set of the cache.
    square, bits = (
        np.empty((32, words * width + 16), uint32),
        aligned_zeros(words, 32 * width).view(uint32),
    )
    deck, members = np.arange(features), np.empty(probes.base + 2, np.intp)
    best, cells = no_best(keep, 0.0), np.empty(rows.size, int32)
    for pick in picks:
        for k in range(rows.size):
            cells[k] = first[k]
        for place in range(probes.base):
            drawn = place + pick[place]
            deck[place], deck[drawn] = deck[drawn], deck[place]
            _add_feature(cells, ternary[deck[place]], rows, 3**place % _CELLS)
        half = _pair_up(cells, rows, positive, pairs, tally)
        if not half:
            continue
        _agreements(planes, pairs, half, square, bits)
        for added in _best_additions(bits, features, half, probes.follow_above).sets:
            if added[0] >= 0:
                members[0], members[1] = added[0], added[1]
                for place in range(probes.base):
                    members[place + 2] = deck[place]
                score, size = _shrink(ternary, rows, first, positive, members, tally)
                if size <= min(max_order, HIGHEST_ORDER):
                    offer(best, score, members, size)
    return best
