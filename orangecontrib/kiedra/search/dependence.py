"""How strongly pairs of bits depend on each other in a pool."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, xlogy

from .checks import Numbers

CRITERIA = ("chi2", "mi", "sim", "any")
CHI2_THRESHOLD = 3.84
INFORMATION_THRESHOLD = 0.001
MOST_LINKED = 256


def linkable(chances: Numbers, rng: np.random.Generator) -> NDArray[np.intp]:
    """The bits that still vary, or the `MOST_LINKED` that vary most.

    They come shuffled: small pools are full of ties, which the order of columns must not decide.
    """
    varying = rng.permutation(np.flatnonzero((chances > 0) & (chances < 1)))
    if len(varying) <= MOST_LINKED:
        return varying
    by_spread = np.argsort(np.abs(chances[varying] - 0.5), kind="stable")
    return rng.permutation(varying[by_spread[:MOST_LINKED]])


def pair_counts(bits: Numbers) -> NDArray[np.intp]:
    """How many rows have both of two bits set; the diagonal counts each bit alone (Eq. 2)."""
    return (bits.T @ bits).astype(np.intp)


def count_logs(rows: int) -> Numbers:
    """``n * log(n)`` for every count up to `rows`: looking it up is faster than computing it."""
    counts = np.arange(rows + 1.0)
    return xlogy(counts, counts)


def chi_square(both: NDArray[np.intp], rows: int) -> Numbers:
    """Pearson's statistic for every pair of varying bits, from `pair_counts`."""
    ones = both.diagonal().astype(np.float64)
    spread = ones * (rows - ones)
    return rows * (rows * both - ones[:, None] * ones) ** 2 / (spread[:, None] * spread)


def mutual_information(both: NDArray[np.intp], rows: int) -> Numbers:
    """The mutual information of every pair, in bits, from `pair_counts`."""
    logs, ones = count_logs(rows), both.diagonal()
    only = ones[:, None] - both
    joint = logs[both] + logs[only] + logs[only.T] + logs[rows - ones - only]
    alone = logs[ones] + logs[rows - ones]
    return (joint - alone[:, None] - alone + logs[rows]) / (rows * np.log(2))


def link_strengths(both: NDArray[np.intp], rows: int, criterion: str) -> Numbers:
    """Each pair's dependence under `criterion`, or 0 where it misses the threshold (Eq. 3).

    ``"any"`` admits a pair that passes any of the three tests, and ranks pairs by mutual
    information. SIM never exceeds that, so it needs no test of its own there.
    """
    if criterion == "chi2":
        statistic = chi_square(both, rows)
        return statistic * (statistic >= CHI2_THRESHOLD)
    strength = mutual_information(both, rows)
    if criterion == "sim":
        # At one degree of freedom, 1 - p is erf(sqrt(chi2 / 2)).
        strength *= erf(np.sqrt(chi_square(both, rows) / 2))
    passes = strength >= INFORMATION_THRESHOLD
    if criterion == "any":
        passes |= chi_square(both, rows) >= CHI2_THRESHOLD
    return strength * passes
