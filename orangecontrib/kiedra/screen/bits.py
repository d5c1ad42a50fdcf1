"""What the searches are built on: weighted counts over bit sets, and a list of the best sets."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled, inner

Words = NDArray[np.uint32]
Floats = NDArray[np.float32]

BLOCK = 128  # bits that share a weight: four words
LANES = 32  # column ranges are multiples of this, which spares loops their scalar remainder
HIGHEST_ORDER = 5


def _count_bits(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int32(types.uint32), generate


popcount: Any = intrinsic(_count_bits)


@inner
def _shared(a: int, b: int, c: int, d: int) -> float32:
    total = popcount(uint32(a)) + popcount(uint32(b)) + popcount(uint32(c))
    return float32(int32(total + popcount(uint32(d))))


@compiled
def overlaps(bits: Words, two: Words, weights: Floats, start: int, stop: int, out: Floats) -> None:
    """For `two` bit sets (2, words), the weight that each shares with each column of `bits`.

    Writes ``out[:, start:stop]``. `weights` has one entry per `BLOCK` bits.
    """
    first, count = np.uintp(start), np.uintp(stop - start)
    for k in range(count):
        out[0, first + k] = 0
        out[1, first + k] = 0
    for block in range(weights.size):
        word, weight = 4 * block, weights[block]
        a0, a1, a2, a3 = two[0, word], two[0, word + 1], two[0, word + 2], two[0, word + 3]
        b0, b1, b2, b3 = two[1, word], two[1, word + 1], two[1, word + 2], two[1, word + 3]
        for k in range(count):
            at = first + k
            c0, c1, c2, c3 = (
                bits[word, at],
                bits[word + 1, at],
                bits[word + 2, at],
                bits[word + 3, at],
            )
            out[0, at] += weight * _shared(a0 & c0, a1 & c1, a2 & c2, a3 & c3)
            out[1, at] += weight * _shared(b0 & c0, b1 & c1, b2 & c2, b3 & c3)


@inner
def any_above(scores: Floats, start: int, stop: int, floor: float) -> bool:
    """Whether ``scores[start:stop]`` passes `floor` anywhere; quicker than looking for where."""
    above, first, limit = int32(0), np.uintp(start), float32(floor)
    for k in range(np.uintp(stop - start)):
        above = int32(above + (scores[first + k] > limit))
    return bool(above > 0)


class Best(NamedTuple):
    """The highest scores so far, with their sets padded by -1: a heap, with the lowest first."""

    scores: Floats
    sets: NDArray[np.intp]


@compiled
def no_best(size: int, floor: float) -> Best:
    """An empty list that will take only scores above `floor`."""
    return Best(np.full(size, float32(floor)), np.full((size, HIGHEST_ORDER), -1))


@inner
def offer(best: Best, score: float, members: NDArray[np.intp], size: int) -> None:
    """Put the first `size` of `members` on the list, if `score` earns a place."""
    if score > best.scores[0]:
        at = 0
        while 2 * at + 1 < best.scores.size:
            child = 2 * at + 1
            child += child + 1 < best.scores.size and best.scores[child + 1] < best.scores[child]
            if best.scores[child] >= score:
                break
            best.scores[at] = best.scores[child]
            for k in range(HIGHEST_ORDER):
                best.sets[at, k] = best.sets[child, k]
            at = child
        best.scores[at] = score
        for k in range(HIGHEST_ORDER):
            best.sets[at, k] = members[k] if k < size else -1


def pack(flags: NDArray[np.bool_]) -> Words:
    """The last axis, a multiple of 32 long, as words with the first flag in the lowest bit."""
    return np.packbits(np.ascontiguousarray(flags), axis=-1, bitorder="little").view("<u4")
