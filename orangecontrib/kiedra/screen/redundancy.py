"""The test for two features that carry the same information."""

from collections.abc import Sequence
from math import log

import numpy as np
from scipy.special import entr

from orangecontrib.kiedra.ranks import MISSING
from orangecontrib.kiedra.screen.binning import COARSE_CATEGORIES
from orangecontrib.kiedra.screen.evidence import Found
from orangecontrib.kiedra.screen.likelihood import log_tail, p_value
from orangecontrib.kiedra.screen.multiplicity import LOG_ALPHA
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.response import Numbers

_LEAST_SHARE = 0.25  # about a correlation of 0.8 between two measurements
_SPARSENESS = 1.4  # the most that small cells inflate a G-test


def redundancies(null: NullModel, pairs: Sequence[tuple[int, int]]) -> list[Found]:
    """Those of the `pairs` of features that share much of their information, strongest first.

    The strength is their mutual information over the smaller entropy. The p-value tests their
    dependence within the outcome's strata, since any two relevant features depend through it.
    """
    if not pairs:
        return []
    subjects, size, strata = null.subjects, COARSE_CATEGORIES + 1, null.response.strata
    features, classes = np.unique(pairs), strata.max() + 1
    bins = subjects.bins(features, null.rows)
    bins[subjects.codes(features)[:, null.rows] == MISSING] = size - 1
    codes, by_class = dict(zip(features, bins, strict=True)), strata * size * size
    tables = np.array(
        [
            np.bincount(by_class + (codes[a] * size + codes[b]), None, classes * size**2)
            for a, b in pairs
        ]
    ).reshape(len(pairs), classes, size, size)[:, :, :-1, :-1]

    pooled = tables.sum(axis=1)
    smaller = np.minimum(_entropy(pooled.sum(axis=1)), _entropy(pooled.sum(axis=2)))
    share = np.minimum(_shared(pooled) / np.maximum(smaller, 1e-9), 1)
    contrasts = [np.maximum((tables.sum(axis=axis) > 0).sum(axis=2) - 1, 0) for axis in (2, 3)]
    statistic = 2 * _shared(tables).sum(axis=1) / (_SPARSENESS * null.design_effect)
    log_p = log_tail(statistic, (contrasts[0] * contrasts[1]).sum(axis=1))
    log_p += log(len(pairs))
    passed = np.flatnonzero((share >= _LEAST_SHARE) & (log_p < LOG_ALPHA))
    found = [Found(pairs[at], float(p_value(log_p[at])), float(share[at])) for at in passed]
    return sorted(found, key=lambda pair: -pair.strength)


def _entropy(counts: np.ndarray) -> Numbers:
    """The entropy along the last axis, times the number of rows."""
    return entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1))


def _shared(tables: np.ndarray) -> Numbers:
    """The mutual information between the last two axes, times the number of rows."""
    joint = _entropy(tables.reshape(*tables.shape[:-2], -1))
    return _entropy(tables.sum(axis=-1)) + _entropy(tables.sum(axis=-2)) - joint
