"""Quick p-values from the normal tail, which say whose exact test is worth its cost."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.basis import TREND_SHARE, Basis
from orangecontrib.kiedra.screen.subjects import Packed

_SNP_COLUMNS = np.array([[0, 1, 2], *np.eye(3)], np.float32)  # those of `feature_basis`
_SNP_SHARES = np.array([TREND_SHARE, *[(1 - TREND_SHARE) / 3] * 3])


def from_columns(basis: Basis, design: Floats, residuals: Floats, variances: Numbers) -> Numbers:
    """With one factor on the variance for a whole chromosome, as in GRAMMAR-Gamma.

    `design` is orthonormal, and `residuals` and `variances` have a line for each equation.
    """
    columns = basis.columns
    squares, slopes = dots(columns, columns), columns @ design.T
    left = np.maximum(squares - dots(slopes, slopes), 1e-3 * squares)
    z = abs(columns @ residuals.T) / np.sqrt(np.outer(left, variances) + 1e-12)
    log_p = log_ndtr(-z.max(axis=1)) + np.log(2 * len(variances) / basis.shares)
    return np.minimum(np.minimum.reduceat(log_p, basis.starts[:-1]), 0)


def from_sums(
    packed: Packed, snps: Indices, rows: Indices, residuals: Floats, variances: Numbers
) -> Numbers:
    """The same for SNPs that are neither unpacked nor regressed on the design (Jiang et al., 2021).

    That overstates their variance, by the share of it that the design explains.
    """
    counts: NDArray[np.floating] = packed.counts[snps].astype(np.float32)
    counts = counts[:, :3] * (len(rows) / counts.sum(axis=1, keepdims=True))
    sums, called = packed.sums(snps, rows, residuals)[:, :, :3], counts.sum(axis=1, keepdims=True)
    sums -= (counts / called)[:, None] * sums.sum(axis=2, keepdims=True)
    squares = counts @ _SNP_COLUMNS.T**2 - (counts @ _SNP_COLUMNS.T) ** 2 / called
    z = abs(sums @ _SNP_COLUMNS.T) / np.sqrt(variances[:, None] + 1e-30)
    z = z.max(axis=1) / np.sqrt(np.maximum(squares, 0.5))
    return np.minimum((log_ndtr(-z) + np.log(2 * len(variances) / _SNP_SHARES)).min(axis=1), 0)


def dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)
