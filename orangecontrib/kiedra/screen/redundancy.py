"""The test for two features that carry the same information."""

from collections.abc import Iterator, Sequence
from math import log

import numpy as np
from scipy.special import entr

from orangecontrib.kiedra.ranks import MISSING, Numbers
from orangecontrib.kiedra.screen.binning import COARSE_CATEGORIES
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.multiplicity import LOG_ALPHA
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.sparse_tables import Counts, log_deviance_tail
from orangecontrib.kiedra.screen.tails import p_value

_LEAST_SHARE = 0.25  # about a correlation of 0.8 between two measurements


def redundancies(null: NullModel, pairs: Sequence[tuple[int, int]]) -> Iterator[Found]:
    """Those of the `pairs` of features that share much of their information, strongest first.

    The strength is their mutual information over the smaller entropy. The p-value tests their
    dependence within the outcome's strata, since any two relevant features depend through it.
    """
    if not pairs:
        return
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
    order = np.argsort(-share, kind="stable")
    for at in order[share[order] >= _LEAST_SHARE]:
        log_p = _log_p(tables[at], null.design_effect) + log(len(pairs))
        if log_p < LOG_ALPHA:
            yield Found(pairs[at], float(p_value(log_p)), float(share[at]))


def _log_p(strata: np.ndarray, design_effect: float) -> float:
    """The G-test of independence within each of the `strata`."""
    sizes, totals = strata.sum(axis=2), np.maximum(strata.sum(axis=(1, 2)), 1)[:, None]
    cell, labels = np.divmod(np.arange(strata.size).repeat(strata.ravel()), strata.shape[2])
    null = (strata.sum(axis=1) / totals)[cell // strata.shape[1]]
    full = strata.reshape(sizes.size, -1)[cell] / sizes.reshape(-1, 1)[cell]
    counts = Counts.of(sizes.size, cell, labels, null.T, full.T)
    deviance = 2 * _shared(strata).sum()
    return log_deviance_tail(deviance, counts, (1 - sizes / totals).ravel(), design_effect)


def _entropy(counts: np.ndarray) -> Numbers:
    """The entropy along the last axis, times the number of rows."""
    return entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1))


def _shared(tables: np.ndarray) -> Numbers:
    """The mutual information between the last two axes, times the number of rows."""
    joint = _entropy(tables.reshape(*tables.shape[:-2], -1))
    return _entropy(tables.sum(axis=-1)) + _entropy(tables.sum(axis=-2)) - joint
