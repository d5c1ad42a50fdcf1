"""Sets extended by every feature, and scored.

A set is a *base*, a feature j, and the added feature k. It has two scores, and gets the higher:
Pearson's statistic of its whole table, and the part of that which j and k make together within the
base's cells. The first gives weak sets a slope to climb; the second spends fewer degrees of freedom
on a pure interaction. Fisher's ``sqrt(statistic) - sqrt(freedom)`` makes all comparable.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.ranks import Codes, Floats, Indices
from orangecontrib.kiedra.screen.bits import Best, Words, no_best, offer
from orangecontrib.kiedra.screen.lanes import WIDTH, exceeds, larger, load, root, store
from orangecontrib.kiedra.screen.tallies import (
    FREEDOM,
    INVERSE_1,
    INVERSE_2,
    SHARE_1,
    SHARE_2,
    SLOPE,
    TILE,
    Votes,
    tally,
)

_BATCH = 16  # features j that use a tile while it is in the processor's cache


class _Base(NamedTuple):
    """The occupied cells of a base.

    `places` lists each cell's votes from `starts` to `stops`, with room for padding. `totals`
    has their net votes and `scales` the inverse variances. `sums` (cells, tiles, 2 * TILE) has the
    net votes by code, and `alone` what each feature adds to the base's own `statistic`.
    """

    places: Words
    starts: Words
    stops: Words
    totals: Floats
    scales: Floats
    sums: Floats
    alone: Floats
    statistic: float
    freedom: float


@compiled
def _base(votes: Votes, members: Indices, sums: Floats) -> _Base:
    weights, each = votes.weights, 3**members.size
    cell, possible = votes.contrast * uint32(each), len(votes.damping) * each
    for place in range(members.size):
        codes, step = votes.codes[members[place]], uint32(3**place)
        for vote in range(cell.size):
            cell[vote] += step * codes[vote]
    # Per cell, the votes for and against, and the sum of their weights.
    counts = np.zeros((possible, 3), np.intp)
    for vote in range(cell.size):
        counts[cell[vote], np.uintp(weights[vote] < 0)] += 1
        counts[cell[vote], 2] += abs(weights[vote])

    starts, stops = np.zeros(possible + 1, uint32), np.empty(possible, uint32)
    free = np.empty(possible, uint32)
    totals, scales = np.empty(possible, float32), np.empty(possible, float32)
    cells, statistic, freedom = 0, 0.0, 0.0
    for at in range(possible):
        if counts[at, 2]:
            scales[cells] = 1 / (counts[at, 2] + votes.damping[at // each])
            totals[cells] = counts[at, 0] - counts[at, 1]
            statistic += totals[cells] ** 2 * scales[cells]
            freedom += counts[at, 2] * scales[cells]
            free[at], stops[cells] = starts[cells], starts[cells] + counts[at, 0] + counts[at, 1]
            starts[cells + 1] = stops[cells] + WIDTH
            cells += 1
    places = np.full(starts[cells], uint32(cell.size * WIDTH))
    for vote in range(cell.size):
        place = free[cell[vote]]
        places[place], free[cell[vote]] = vote * WIDTH, place + 1
    alone = np.zeros(votes.moments.shape[1], float32)
    base = _Base(places, starts[:cells], stops, totals, scales, sums, alone, statistic, freedom)
    _add_singles(votes, base)
    return base


@inner
def _split(base: _Base, codes: Codes, places: Words, stops: Words) -> None:
    """List each cell's votes with code 1, and those with code 2, as `base` lists them all."""
    ones, twos, empty = places[0], places[1], codes.size * WIDTH
    for cell in range(base.starts.size):
        one = two = np.uintp(base.starts[cell])
        for at in range(np.uintp(base.starts[cell]), np.uintp(base.stops[cell])):
            place = base.places[at]
            code = np.uintp(codes[place // uint32(WIDTH)])
            ones[one] = twos[two] = place
            one, two = one + (code & np.uintp(1)), two + (code >> np.uintp(1))
        stops[0, cell], stops[1, cell] = one, two
        store(ones, one, empty)
        store(twos, two, empty)


@inner
def _add_singles(votes: Votes, base: _Base) -> None:
    moments, width = votes.moments, votes.moments.shape[1]
    for tile in range(len(votes.lines)):
        for cell in range(base.starts.size):
            total, sums = base.totals[cell], base.sums[cell, tile]
            tally(votes.lines[tile], base.places, base.starts[cell], base.stops[cell], total, sums)
            for at in range(0, TILE, WIDTH):
                k = tile * TILE + at
                d1 = load(sums, at) - load(moments, SHARE_1 * width + k) * total
                d2 = load(sums, TILE + at) - load(moments, SHARE_2 * width + k) * total
                d2 = d2 - load(moments, SLOPE * width + k) * d1
                added = load(moments, INVERSE_1 * width + k) * d1 * d1
                added = added + load(moments, INVERSE_2 * width + k) * d2 * d2
                store(base.alone, k, load(base.alone, k) + added * base.scales[cell])


@inner
def _interplay(
    votes: Votes,
    base: _Base,
    j: int,
    places: Words,
    stops: Words,
    start: int,
    stop: int,
    work: Floats,
) -> None:
    """Write to ``work[2]`` the statistic of j with each k from `start` to `stop`, within a tile."""
    moments, width, tile = votes.moments, votes.moments.shape[1], start // TILE
    share1, share2, slope = moments[SHARE_1, j], moments[SHARE_2, j], moments[SLOPE, j]
    lines, ones, twos, scores = votes.lines[tile], work[0], work[1], work[2]
    for at in range(0, TILE, WIDTH):
        store(scores, at, 0)
    for cell in range(base.starts.size):
        own, sums, total = base.sums[cell, j // TILE], base.sums[cell, tile], base.totals[cell]
        for code in range(2):
            net = own[code * TILE + j % TILE]
            tally(lines, places[code], base.starts[cell], stops[code, cell], net, work[code])
        own1, own2 = own[j % TILE] - share1 * total, own[TILE + j % TILE] - share2 * total
        inverse1 = moments[INVERSE_1, j] * base.scales[cell]
        inverse2 = moments[INVERSE_2, j] * base.scales[cell]
        for k in range(start, stop, WIDTH):
            at = k - tile * TILE
            sum1, sum2 = load(sums, at), load(sums, TILE + at)
            of1, of2 = load(moments, SHARE_1 * width + k), load(moments, SHARE_2 * width + k)
            d11 = load(ones, at) - sum1 * share1 - of1 * own1
            d12 = load(ones, TILE + at) - sum2 * share1 - of2 * own1
            d21 = load(twos, at) - sum1 * share2 - of1 * own2 - d11 * slope
            d22 = load(twos, TILE + at) - sum2 * share2 - of2 * own2 - d12 * slope
            slopes = load(moments, SLOPE * width + k)
            d12, d22 = d12 - slopes * d11, d22 - slopes * d21
            by_one = (d11 * d11 * inverse1 + d21 * d21 * inverse2) * load(
                moments, INVERSE_1 * width + k
            )
            by_two = (d12 * d12 * inverse1 + d22 * d22 * inverse2) * load(
                moments, INVERSE_2 * width + k
            )
            store(scores, at, load(scores, at) + by_one + by_two)


@inner
def _offer_tile(
    votes: Votes, base: _Base, members: Indices, start: int, stop: int, scores: Floats, best: Best
) -> None:
    """Offer each k from `start` on as the last of `members`, given the `scores` of its tile."""
    j, freedoms = members[-2], votes.moments[FREEDOM]
    known = base.statistic + base.alone[j]
    for group in range(start // WIDTH * WIDTH, stop, WIDTH):
        at = group % TILE
        together, own = load(scores, at), load(freedoms, group)
        whole = root(together + load(base.alone, group) + known)
        whole = whole - root((own + 1) * (base.freedom * (freedoms[j] + 1)))
        score = larger(root(together) - root(own * (base.freedom * freedoms[j])), whole)
        if exceeds(score, best.scores[0]):
            store(scores, at, score)
            for k in range(max(group, start), min(group + WIDTH, stop)):
                is_new = scores[k % TILE] > best.scores[0]
                for place in range(members.size - 1):
                    is_new &= members[place] != k
                if is_new:
                    members[-1] = k
                    offer(best, scores[k % TILE], members, members.size)


@inner
def _share_base(sets: Indices, first: int, second: int) -> bool:
    same = True
    for place in range(sets.shape[1] - 1):
        same &= sets[first, place] == sets[second, place]
    return same


@compiled
def extend(votes: Votes, sets: Indices, later_only: bool, keep: int) -> Best:
    """The `keep` best of `sets` (sets, members) with one more feature: any, or a later one.

    Neighbours that differ only in their last member share much of the work.
    """
    features, count, size, tiles = (
        len(votes.codes),
        votes.weights.size,
        sets.shape[1],
        len(votes.lines),
    )
    cells = min(len(votes.damping) * 3 ** (size - 1), count)
    sums = aligned_zeros(cells, 2 * TILE * tiles).reshape(cells, tiles, 2 * TILE)
    places = np.empty((_BATCH, 2, count + WIDTH * cells), uint32)
    stops, work = np.empty((_BATCH, 2, cells), uint32), aligned_zeros(3, 2 * TILE)
    best, members, first = no_best(keep, -np.inf), np.empty(size + 1, np.intp), 0
    while first < len(sets):
        base, leader = _base(votes, sets[first, :-1], sums), first
        for place in range(size - 1):
            members[place] = sets[first, place]
        while first < len(sets) and _share_base(sets, leader, first):
            batch, most = 0, min(_BATCH if tiles > 1 else 1, len(sets) - first)
            while batch < most and _share_base(sets, leader, first + batch):
                _split(base, votes.codes[sets[first + batch, -1]], places[batch], stops[batch])
                batch += 1
            for tile in range(0, features, TILE):
                for at in range(batch):
                    members[-2] = j = sets[first + at, -1]
                    start, stop = max(tile, (j + 1) * later_only), min(tile + TILE, features)
                    if start < stop:
                        group = start // WIDTH * WIDTH
                        _interplay(votes, base, j, places[at], stops[at], group, stop, work)
                        _offer_tile(votes, base, members, start, stop, work[2], best)
            first += batch
    return best
