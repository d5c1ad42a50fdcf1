"""Features as small integer codes, made without a look at the labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled

Codes = NDArray[np.uint8]
Indices = NDArray[np.intp]

MISSING = 32  # the fine code of a missing value; all others are lower
COARSE_CATEGORIES = 6
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class Bins:
    """Two codings of a table, both of shape (features, rows).

    Attributes
    ----------
    fine : ndarray
        For main effects: quantile bins, more of them for more rows, or categories.
    coarse : ndarray
        For interactions: tertiles, or the commonest categories. Missing values take the commonest
        code here, for the searches; the tests leave those rows out.
    ordered : ndarray of shape (features,)
        Whether the codes are bins of a number.
    """

    fine: Codes
    coarse: Codes
    ordered: NDArray[np.bool_]

    @classmethod
    def of(cls, values: NDArray[np.float32], levels: Indices) -> "Bins":
        """Bin `values` (rows, features), given each feature's number of categories."""
        rows, features = values.shape
        fine, coarse = np.empty((2, features, rows), np.uint8)
        fine_bins, step = int(np.clip(rows ** (1 / 3), 3, MISSING)), _BLOCK_VALUES // rows + 1
        for start in range(0, features, step):
            part = slice(start, start + step)
            block = np.array(values[:, part].T, np.float32, order="C")
            _bin(block, np.sort(block, axis=1), fine_bins, fine[part], coarse[part])
        for feature in np.flatnonzero(levels > 3):
            known = fine[feature] != MISSING
            category = values[known, feature].astype(np.intp)
            rank = np.argsort(np.argsort(-np.bincount(category), kind="stable"))[category]
            fine[feature, known] = np.minimum(rank, MISSING - 1)
            coarse[feature] = 0
            coarse[feature, known] = np.minimum(rank, COARSE_CATEGORIES - 1)
        return cls(fine, coarse, levels < 3)

    def complete(self, features: tuple[int, ...], rows: Indices) -> NDArray[np.bool_]:
        """Which of `rows` have a value for all `features`."""
        return (self.fine[list(features)][:, rows] != MISSING).all(axis=0)


def combine(codes: Codes) -> NDArray[np.int32]:
    """Number the combinations of `codes` (features, rows), one number per row."""
    cells = np.zeros(codes.shape[1], np.int32)
    for row in codes:
        cells = cells * np.int32(row.max(initial=0) + 1) + row
    return cells


@compiled
def _cut(values: NDArray[np.float32], ordered: NDArray[np.float32], bins: int, out: Codes) -> None:
    """Code `values` by up to `bins` runs of the sorted values, as even as ties allow."""
    starts, distinct = np.empty(ordered.size + 1, np.intp), 0
    for k in range(1, ordered.size):
        starts[distinct] = k
        distinct += ordered[k] != ordered[k - 1]
    for k in range(out.size):
        out[k] = 0
    at, done = 0, 0
    for left in range(bins, 1, -1):
        if at == distinct:
            break
        aim = done + (ordered.size - done) / left
        while distinct - at >= left and abs(starts[at + 1] - aim) < abs(starts[at] - aim):
            at += 1
        done, at = starts[at], at + 1
        edge = ordered[done]
        for k in range(out.size):
            out[k] += values[k] >= edge


@compiled
def _bin(
    block: NDArray[np.float32], ordered: NDArray[np.float32], bins: int, fine: Codes, coarse: Codes
) -> None:
    for feature in range(len(block)):
        values, known = block[feature], block.shape[1]
        while known and np.isnan(ordered[feature, known - 1]):
            known -= 1
        _cut(values, ordered[feature, :known], bins, fine[feature])
        _cut(values, ordered[feature, :known], 3, coarse[feature])
        if known < values.size:
            counts = np.zeros(3, np.intp)
            for k in range(values.size):
                counts[coarse[feature, k]] += not np.isnan(values[k])
            commonest = 0 if counts[0] >= max(counts[1], counts[2]) else 1 + (counts[2] > counts[1])
            for k in range(values.size):
                if np.isnan(values[k]):
                    fine[feature, k], coarse[feature, k] = MISSING, commonest
