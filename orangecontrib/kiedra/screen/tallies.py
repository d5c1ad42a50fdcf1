"""The residuals of any rows, summed for each code of 128 features at once.

A residual is rounded to a whole number of votes for or against, and each vote has a *line*: 64
bytes, with a two-bit field for each of codes 1 and 2 of each feature in a *tile*. Adding lines
counts all fields together. A vote against has its fields inverted, so that both signs share a sum.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import aligned_zeros, compiled, inner
from orangecontrib.kiedra.ranks import Codes, Floats, Indices, Numbers
from orangecontrib.kiedra.screen.bits import Words
from orangecontrib.kiedra.screen.lanes import WIDTH, floats, load, store

TILE = 8 * WIDTH
_RUN = 15  # lines whose sum fits four bits
_LONGEST = 255  # and eight
_SMALLEST_VARIANCE = 0.04  # a rare value would let single rows outscore real effects
_FEW_ROWS = 4
SHARE_1, SHARE_2, SLOPE, INVERSE_1, INVERSE_2, FREEDOM = range(6)


class Votes(NamedTuple):
    """A table's rows, each as often as its residual is large.

    Attributes
    ----------
    codes : ndarray of shape (features, votes)
        0 is a feature's commonest code, whose sums follow from the others'.
    lines : ndarray of shape (tiles, (votes + 1) * WIDTH)
        The last line is empty, and pads lists of votes.
    contrast, weights : ndarray of shape (votes,)
        The contrast of the outcome that a vote belongs to, and its row's signed number of votes.
    damping : ndarray of shape (contrasts,)
        The variance of a few rows; it is added to each cell's, so that small cells count less.
    moments : ndarray of shape (6, tiles * TILE)
        The shares of codes 1 and 2, the slope of the second on the first, the two inverse
        variances, and the degrees of freedom.
    """

    codes: Codes
    lines: Words
    contrast: Words
    weights: Indices
    damping: Numbers
    moments: Floats


def whole_votes(residuals: Numbers) -> NDArray[np.intp]:
    """About one vote per row. Each rounding error is passed on to the next larger residual."""
    weights = np.zeros(residuals.shape, np.intp)
    for line, out in zip(residuals, weights, strict=True):
        rows = np.flatnonzero(line)
        rows = rows[np.argsort(line[rows], kind="stable")]
        scaled = line[rows] * len(rows) / abs(line).sum()
        out[rows] = np.diff(np.rint(scaled.cumsum()), prepend=0)
    return weights


def votes_of(ternary: Codes, residuals: Numbers) -> Votes:
    """Lay out `ternary` (features, rows), with codes 0 to 2, for `residuals` (contrasts, rows)."""
    weights = whole_votes(residuals)
    contrast, rows = np.divmod(
        np.repeat(np.arange(weights.size), abs(weights).ravel()), weights.shape[1]
    )
    counts = np.zeros((2, len(ternary) + -len(ternary) % TILE))
    codes, lines = _laid_out(ternary, rows, weights[contrast, rows] < 0, counts)

    one, two = counts / ternary.shape[1]
    slope = -two / (1 - one)
    variances = np.array([one * (1 - one), two * (1 - two) - slope**2 * one * (1 - one)])
    inverse = 1 / np.maximum(variances, _SMALLEST_VARIANCE)
    moments = np.array([one, two, slope, *inverse, (variances * inverse).sum(axis=0)], float32)
    squares = weights**2.0
    damping = _FEW_ROWS * (squares**2).sum(axis=1) / np.maximum(squares.sum(axis=1), 1)
    return Votes(codes, lines, contrast.astype(uint32), weights[contrast, rows], damping, moments)


@inner
def _recode(codes: Codes, rows: Indices, out: Codes) -> tuple[int, int]:
    """Write the `codes` of `rows`, with the commonest as 0; returns how many of all are 1 and 2."""
    ones = twos = 0
    for row in range(codes.size):
        ones, twos = ones + (codes[row] == 1), twos + (codes[row] == 2)
    zeros = codes.size - ones - twos
    commonest = 0 if zeros >= max(ones, twos) else 1 if ones >= twos else 2
    for vote in range(rows.size):
        out[vote] = codes[np.uintp(rows[vote])]
    for vote in range(rows.size):
        out[vote] = 0 if out[vote] == commonest else out[vote] if out[vote] else commonest
    return zeros if commonest == 1 else ones, zeros if commonest == 2 else twos


@compiled
def _laid_out(
    ternary: Codes, rows: Indices, against: NDArray[np.bool_], counts: Numbers
) -> tuple[Codes, Words]:
    features, votes = len(ternary), rows.size
    lines = aligned_zeros(counts.shape[1] // TILE, (votes + 1) * WIDTH).view(uint32)
    codes, words = np.empty((features, votes), np.uint8), np.empty((WIDTH, votes), uint32)
    for tile in range(len(lines)):
        for lane in range(WIDTH):
            for vote in range(votes):
                words[lane, vote] = 0x55555555 if against[vote] else 0
        for feature in range(tile * TILE, min((tile + 1) * TILE, features)):
            own, shift = codes[feature], uint32(feature % TILE // WIDTH * 2)
            counts[0, feature], counts[1, feature] = _recode(ternary[feature], rows, own)
            fields = words[feature % WIDTH]
            for vote in range(votes):
                fields[vote] ^= uint32((own[vote] & 1) | (own[vote] & 2) << 15) << shift
        for vote in range(votes):
            for lane in range(WIDTH):
                lines[tile, vote * WIDTH + lane] = words[lane, vote]
    return codes, lines


@inner
def _add(out: Floats, field: int, counts: Any, is_first: bool, against: float) -> None:
    at, values = field * WIDTH, floats(counts & 255)
    store(out, at, values - against if is_first else values + load(out, at))


@inner
def tally(lines: Words, places: Words, start: int, stop: int, net: float, out: Floats) -> None:
    """Write the net votes for code 1 of a tile's features, and then for code 2, to `out`.

    ``places[start:stop]`` says where their `lines` start, and is padded to a whole run. `net` is
    the sum of them all.
    """
    against = (float32(stop - start) - float32(net)) * float32(0.5)
    zero = load(lines, lines.size - WIDTH)
    for first in range(start, max(stop, start + 1), _LONGEST):
        a = b = c = d = zero
        for run in range(first, min(first + _LONGEST, stop), _RUN):
            even = odd = zero
            for step in range(0, _RUN, 3):
                at = np.uintp(run + step)
                three = load(lines, places[at]) + load(lines, places[at + np.uintp(1)])
                three = three + load(lines, places[at + np.uintp(2)])
                even, odd = even + (three & 0x33333333), odd + (three >> 2 & 0x33333333)
            a, b = a + (even & 0x0F0F0F0F), b + (odd & 0x0F0F0F0F)
            c, d = c + (even >> 4 & 0x0F0F0F0F), d + (odd >> 4 & 0x0F0F0F0F)
        for byte in range(4):
            _add(out, 4 * byte, a >> 8 * byte, first == start, against)
            _add(out, 4 * byte + 1, b >> 8 * byte, first == start, against)
            _add(out, 4 * byte + 2, c >> 8 * byte, first == start, against)
            _add(out, 4 * byte + 3, d >> 8 * byte, first == start, against)
