"""Estimates that allow for having been selected because they were large."""

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from orangecontrib.kiedra.significance import ALPHA, Z_95

_GRID = np.linspace(-12, 6, 361)  # standard errors from the estimate


def corrected(z: float, log_share: float) -> tuple[float, float, float]:
    """An estimate with its limits, in standard errors, where this share of all was selected.

    The limit towards no effect is Benjamini and Yekutieli's (2005), for 5% false coverage.
    The other stays, since selection only draws estimates outwards. The estimate is the mean of the
    likelihood given that ``|z|`` passed the same bound, or its own size if that is less (Ghosh, Zou
    and Wright, 2008).
    """
    size, bound = abs(z), -float(ndtri_exp(min(log_share, 0) + np.log(ALPHA / 2)))
    means, passed = size + _GRID, min(bound, size)
    selected = np.logaddexp(log_ndtr(means - passed), log_ndtr(-means - passed))
    estimate = float(np.clip(softmax(-(_GRID**2) / 2 - selected) @ means, 0, size))
    if z < 0:
        return -estimate, z - Z_95, z + bound
    return estimate, z - bound, z + Z_95
