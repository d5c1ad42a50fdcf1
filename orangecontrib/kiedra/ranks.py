"""Features as one byte a value, coded without a look at the outcome.

A feature has some number of *steps*. A number with up to `FEW` different values is coded by their
order, from 0. Any other has `MOST` steps, and is coded by its quantile, with ties at their middle.
Categories are coded from the commonest down, and the rarest beyond `MOST` share the last code.
"""

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled

Codes = NDArray[np.uint8]
Indices = NDArray[np.intp]
Floats = NDArray[np.float32]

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
        block = np.array(values[:, part].T, np.float32, order="C")
        _rank(block, np.sort(block, axis=1), codes[part], steps[part])
    for feature in np.flatnonzero(levels > 2):
        known = codes[feature] != MISSING
        category = values[known, feature].astype(np.intp)
        counts = np.bincount(category)
        place = np.argsort(np.argsort(-counts, kind="stable"))
        codes[feature, known] = np.minimum(place[category], MOST - 1)
        steps[feature] = np.minimum(np.count_nonzero(counts), MOST)
    return codes, steps


@compiled
def _rank(block: Floats, ordered: Floats, codes: Codes, steps: Indices) -> None:
    starts = np.empty(block.shape[1] + 1, np.intp)
    edges, code_at = np.empty(MOST + 1, np.float32), np.empty(MOST + 1, np.uint8)
    for feature in range(len(block)):
        line, known, distinct = ordered[feature], block.shape[1], 0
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
