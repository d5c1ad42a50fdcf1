"""How the study's error rate is shared among all that it could have found."""

from math import comb, log

import numpy as np
from scipy.special import logsumexp
from scipy.stats import false_discovery_control

from orangecontrib.kiedra.ranks import Numbers
from orangecontrib.kiedra.significance import ALPHA

LOG_ALPHA = log(ALPHA)
FEATURES_SHARE = 0.8  # of the level; sets have the rest
_NEIGHBOURS_SHARE = 0.25  # of an order's share, for sets that hold features already found


def log_feature_tests(features: int) -> float:
    """What Bonferroni's method adds to the log p-value of one of so many `features`."""
    return log(features / FEATURES_SHARE)


def log_set_tests(features: int, orders: int, order: int, known: int, old: int) -> float:
    """The same for a set, whether the scan looked at its rivals or not.

    `old` of its members are among the `known` features; such sets are far fewer. Above pairs, a set
    has two tests.
    """
    tests = comb(features, order) / (1 - _NEIGHBOURS_SHARE)
    if old:
        alike = comb(known, old) * comb(features - known, order - old)
        tests = min(tests, alike * order / _NEIGHBOURS_SHARE)
    return log(tests * min(order - 1, 2) * orders / (1 - FEATURES_SHARE))


def false_discovery_rates(log_p: Numbers) -> Numbers:
    """Benjamini and Hochberg's (1995) adjusted p-values."""
    return false_discovery_control(np.exp(log_p))


def combined(log_p: Numbers) -> float:
    """The log p-value that no test has an effect: Wilson's (2019) harmonic mean p-value.

    Many weak effects add up in it. ``mean(1 / p) - log(tests) - 0.874`` has Landau's tail, about
    ``1 / x``, also for dependent tests. It is never let above Bonferroni's.
    """
    log_mean = float(logsumexp(-log_p)) - log(len(log_p))
    centre = (log(len(log_p)) + 0.874) * np.exp(-log_mean)
    return min(-log_mean - log(max(1 - centre, 1e-9)), float(log_p.min()) + log(len(log_p)))
