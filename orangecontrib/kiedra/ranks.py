"""Features as one byte a value, coded without a look at the outcome.

A feature has some number of *steps*. A number with up to `FEW` different values is coded by their
order, from 0. Any other has `MOST` steps, and is coded by its quantile, with ties at their middle.
Categories are coded from the commonest down, and the rarest beyond `MOST` share the last code.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled, inner

Codes = NDArray[np.uint8]
Indices = NDArray[np.intp]
Floats = NDArray[np.float32]
Numbers = NDArray[np.float64]

FEW = 12
MOST = MISSING = 255
_BLOCK_VALUES = 4_000_000


def rank_codes(values: Floats, levels: Indices) -> tuple[Codes, Indices]:
    """The codes (features, rows) and the steps of `values` (rows, features)."""
    rows, features = values.shape
    codes, steps = np.empty((features, rows), np.uint8), np.empty(features, np.intp)
    width = _BLOCK_VALUES // rows + 1
    for start in range(0, features, width):
        part = slice(start, start + width)
        block = np.require(values[:, part].T, np.float32, ("C", "W"))
        _code_genotypes(block, codes[part], steps[part])
        others = np.flatnonzero(steps[part] < 0)
        ordered = block[others]
        ordered.sort(axis=1)
        _rank(block, others, ordered, codes[part], steps[part])
    for feature in np.flatnonzero(levels > 2):
        known = codes[feature] != MISSING
        category = values[known, feature].astype(np.intp)
        counts = np.bincount(category)
        place = np.argsort(np.argsort(-counts, kind="stable"))
        codes[feature, known] = np.minimum(place[category], MOST - 1)
        steps[feature] = np.minimum(np.count_nonzero(counts), MOST)
    return codes, steps


@inner
def count_codes(codes: Codes, steps: int, counts: Indices) -> None:
    """Write how often each of so many `steps` occurs, and `MISSING`, to `counts`."""
    if steps > FEW:
        counts[:] = 0
        for code in codes:
            counts[code] += 1
        return
    counts[MISSING] = codes.size
    for code in range(steps):  # a few passes that vectorise beat one that cannot
        count = np.int32(0)
        for row in range(codes.size):
            count = np.int32(count + (codes[row] == np.uint8(code)))
        counts[code], counts[MISSING] = count, counts[MISSING] - count


@inner
def look_up(table: NDArray[Any], steps: int, codes: Codes, out: NDArray[Any]) -> None:
    """``out = table[codes]``; the codes of genotypes are compared instead, which vectorises."""
    if steps > 3:
        for row in range(codes.size):
            out[row] = table[codes[row]]
        return
    zero, one, two, missing = table[0], table[1], table[2], table[MISSING]
    for row in range(codes.size):
        code = codes[row]
        out[row] = zero if code == 0 else one if code == 1 else two if code == 2 else missing


@compiled
def _code_genotypes(block: Floats, codes: Codes, steps: Indices) -> None:
    """Code the lines that have only 0, 1 and 2, which need no sorting; others get -1 steps."""
    table, counts = np.full(MISSING + 1, np.uint8(MISSING)), np.empty(MISSING + 1, np.intp)
    plain = np.empty(block.shape[1], np.uint8)
    for feature in range(len(block)):
        line, others, steps[feature] = block[feature], np.int32(0), 0
        for row in range(line.size):
            value = line[row]
            is_plain = (value == 0) | (value == 1) | (value == 2)
            plain[row] = np.int32(value if is_plain else np.float32(MISSING))
            others = np.int32(others + ((value == value) & ~is_plain))
        if others:
            steps[feature] = -1
            continue
        count_codes(plain, 3, counts)
        for value in range(3):
            table[value] = steps[feature]
            steps[feature] += counts[value] > 0
        look_up(table, 3, plain, codes[feature])


@compiled
def _rank(block: Floats, lines: Indices, ordered: Floats, codes: Codes, steps: Indices) -> None:
    starts = np.empty(block.shape[1] + 1, np.intp)
    edges, code_at = np.empty(MOST + 1, np.float32), np.empty(MOST + 1, np.uint8)
    for place, feature in enumerate(lines):
        line, known, distinct = ordered[place], block.shape[1], 0
        while known and np.isnan(line[known - 1]):
            known -= 1
        for k in range(known):
            starts[distinct] = k
            distinct += k == 0 or line[k] != line[k - 1]
        starts[distinct], used = known, 0
        steps[feature] = distinct if distinct <= FEW else MOST
        for at in range(distinct):
            code = at if distinct <= FEW else MOST * (starts[at] + starts[at + 1]) // (2 * known)
            if not used or code != code_at[used - 1]:
                edges[used], code_at[used] = line[starts[at]], code
                used += 1
        for k in range(block.shape[1]):
            value, low, span = block[feature, k], 0, used
            while span > 1:  # a binary search with no branch to mispredict
                half = span >> 1
                low += half * (edges[np.uintp(low + half)] <= value)
                span -= half
            codes[feature, k] = MISSING if np.isnan(value) else code_at[np.uintp(low)]
