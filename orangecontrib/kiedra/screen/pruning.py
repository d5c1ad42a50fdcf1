"""Where a genome has too many pairs to count: a pruned set, and each signal with every SNP."""

from math import isqrt

import numpy as np

from orangecontrib.kiedra.ranks import Indices, Numbers
from orangecontrib.kiedra.screen.bits import Best
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.extending import extend
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.screen.tallies import votes_of

MOST_CELLS = 250e6  # that the searches hold in memory, for an effort of 1
_MOST_PAIR_CELLS = 5e13  # pairs times rows; a few minutes
_CROSSED_CELLS = 20_000_000


def searched(evidence: Evidence, effort: float) -> Indices:
    """The features among which sets are sought: all, unless the SNPs on disk are too many.

    Then each run of neighbours gives its best single SNP, since most interactions have some slope
    (Kooperberg and LeBlanc, 2008). The tests still pay for every set of the genome.
    """
    subjects, rows = evidence.null.subjects, len(evidence.null.rows)
    every = subjects.in_sets
    snps = every[every >= subjects.in_memory]
    most = min(int(effort * MOST_CELLS / rows), isqrt(int(2 * effort * _MOST_PAIR_CELLS / rows)))
    if len(snps) <= most:
        return every
    window = np.arange(len(snps)) * most // len(snps)
    best = np.lexsort((evidence.alone[snps], window))[np.flatnonzero(np.diff(window, prepend=-1))]
    return np.unique(np.r_[every[every < subjects.in_memory], snps[best], anchors(evidence)])


def anchors(evidence: Evidence) -> Indices:
    """The members of signals, and the kept covariates."""
    members = (feature for found in evidence.found for feature in found.features)
    return np.unique(np.array([*members, *evidence.null.subjects.kept], np.intp))


def crossing_blocks(others: Indices, rows: int) -> list[Indices]:
    """`others` in parts, one for each call of `cross`."""
    return np.array_split(others, len(others) * rows // _CROSSED_CELLS + 1)


def cross(
    subjects: Subjects, rows: Indices, residuals: Numbers, some: Indices, others: Indices, keep: int
) -> Best:
    """The `keep` best pairs of one of `some` features with any other of them, or of `others`."""
    features = np.r_[some, others]
    votes = votes_of(subjects.ternary(features, rows), residuals)
    scores, sets = extend(votes, np.arange(len(some))[:, None], False, keep)
    return Best(scores, np.where(sets >= 0, features[sets], -1))
