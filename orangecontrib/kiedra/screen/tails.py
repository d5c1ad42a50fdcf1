"""From a statistic to its p-value, far into the tail."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri, gammaln

from orangecontrib.kiedra.ranks import Numbers
from orangecontrib.kiedra.significance import SMALLEST_P


def log_tail(statistic: ArrayLike, freedom: ArrayLike) -> Numbers:
    """The log of the chi-square tail, also where the tail itself underflows."""
    half, shape = np.maximum(statistic, 1e-12) / 2, np.maximum(freedom, 1) / 2
    tail = chdtrc(2 * shape, 2 * half)
    leading_term = (shape - 1) * np.log(half) - half - gammaln(shape)
    return np.where(tail > SMALLEST_P, np.log(np.maximum(tail, SMALLEST_P)), leading_term)


def p_value(log_p: ArrayLike) -> Numbers:
    """From an adjusted log p-value to a number that can be reported."""
    return np.maximum(np.exp(np.minimum(log_p, 0)), SMALLEST_P)


def genomic_inflation(log_p: ArrayLike) -> float:
    """Devlin and Roeder's (1999) lambda, from many SNPs' unadjusted log p-values."""
    return round(float(chdtri(1, p_value(np.median(np.asarray(log_p)))) / chdtri(1, 0.5)), 3)
