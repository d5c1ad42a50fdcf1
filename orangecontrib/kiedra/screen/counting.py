"""The exhaustive search: enough smaller sets are extended to reach every set of one order."""

from math import comb

import numpy as np

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.ranks import Indices
from orangecontrib.kiedra.screen.bits import Best, popcount
from orangecontrib.kiedra.screen.extending import extend
from orangecontrib.kiedra.screen.tallies import Votes

COVERED_ORDER, COVERING_SHARE = 5, 5 / 16


def count(votes: Votes, order: int, shard: int, shards: int, keep: int) -> Best:
    """The `keep` best sets of `order` features in one of `shards` parts of the search."""
    features, is_covered = len(votes.codes), order == COVERED_ORDER
    first, stop = (comb(features, order - 1) * at // shards for at in (shard, shard + 1))
    sets = _combinations(features, order - 1, first, stop - first, is_covered)
    return extend(votes, sets, not is_covered, keep)


@inner
def _covers(four: Indices, half: int) -> bool:
    """Giraud's (1990) Turán system: each set of five holds one of these 5 in 16 sets of four.

    They lie within one half of the features, or have two members in each, whose four crossings in
    a fixed table of bits add up to an even number.
    """
    a, b, c, d = four[0], four[1], four[2], four[3]
    is_even = popcount(np.uint32((a ^ b) & (c ^ d))) % 2 == 0
    return bool(d < half or a >= half or (b < half <= c and is_even))


@inner
def _choose(things: int, size: int) -> int:
    ways = 1
    for taken in range(size):
        ways = ways * (things - taken) // (taken + 1)
    return ways


@compiled
def _combinations(features: int, size: int, first: int, count: int, covering: bool) -> Indices:
    """`count` combinations in lexical order, from number `first` on; or those that `_covers`."""
    sets, members, member, kept = np.empty((count, size), np.intp), np.empty(size, np.intp), 0, 0
    for place in range(size if count else 0):
        while first >= _choose(features - member - 1, size - place - 1):
            first -= _choose(features - member - 1, size - place - 1)
            member += 1
        members[place], member = member, member + 1
    for _ in range(count):
        for place in range(size):
            sets[kept, place] = members[place]
        if not covering or _covers(members, features // 2):
            kept += 1
        place = size - 1
        while place and members[place] == features - (size - place):
            place -= 1
        members[place] += 1
        for later in range(place + 1, size):
            members[later] = members[later - 1] + 1
    return sets[:kept]
