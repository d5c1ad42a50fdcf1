"""The few bins of each feature in which interactions are sought."""

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import MISSING, Codes, Indices, count_codes, look_up

COARSE_CATEGORIES = 6


def combine(bins: Codes) -> NDArray[np.int32]:
    """Number the combinations of `bins` (features, rows), one number per row."""
    cells = np.zeros(bins.shape[1], np.int32)
    for row in bins:
        cells = cells * np.int32(row.max(initial=0) + 1) + row
    return cells


@compiled
def coarsen(codes: Codes, steps: Indices, levels: Indices) -> Codes:
    """Tertiles of `codes` (features, rows), as even as ties allow, or the commonest categories.

    Missing values join the commonest bin, for the searches; the tests leave those rows out.
    """
    bins, counts = np.empty_like(codes), np.empty(MISSING + 1, np.intp)
    bin_of, sizes = np.empty(MISSING + 1, np.uint8), np.empty(COARSE_CATEGORIES, np.intp)
    for feature in range(len(codes)):
        count_codes(codes[feature], steps[feature], counts)
        left, distinct = codes.shape[1] - counts[MISSING], 0
        for code in range(steps[feature]):
            distinct += counts[code] > 0
        sizes[:] = 0
        at = 0
        for code in range(steps[feature]):
            if not counts[code]:
                continue
            if levels[feature] > 2:
                at = min(code, COARSE_CATEGORIES - 1)
            elif at < 2 and sizes[at]:
                is_full = sizes[at] + counts[code] / 2 >= left / (3 - at)
                if is_full or distinct <= 2 - at:
                    left, at = left - sizes[at], at + 1
            bin_of[code], distinct = at, distinct - 1
            sizes[at] += counts[code]
        bin_of[MISSING] = sizes.argmax()
        look_up(bin_of, steps[feature], codes[feature], bins[feature])
    return bins
