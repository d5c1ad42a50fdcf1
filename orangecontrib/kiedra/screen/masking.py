"""Masking, which is Bateson's (1909) epistasis: an effect vanishes at a level of another feature.

Features that are each needed add up on the odds scale, so they show no synergy.
"""

from collections.abc import Iterator
from itertools import permutations
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from orangecontrib.kiedra.ranks import Codes, Numbers
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.loci import share_a_locus
from orangecontrib.kiedra.screen.multiplicity import LOG_ALPHA
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.tails import p_value

NEAR_ZERO = 0.2  # of the effect at another level
MOST_SIGNALS = 12  # only a large effect can be shown to vanish
_LARGEST_GROUP = 3  # whose grid can still be read at a glance


class Masked(NamedTuple):
    """The effect of `feature` loses the share `strength` where `by` is in the bin `level`."""

    feature: int
    by: int
    level: int
    p_value: float
    strength: float


def masking_groups(null: NullModel) -> list[tuple[Found, list[Masked]]]:
    """Sets in which one of every two members masks the other, with those tests; surest first.

    A set's p-value is the largest of its pairs', and its strength their least.
    """
    tests, groups = maskings(null), list[set[int]]()
    surest = {frozenset((each.feature, each.by)): each for each in reversed(tests)}
    for test in tests:
        if not any({test.feature, test.by} <= group for group in groups):
            groups.append(group := {test.feature, test.by})
            for other in dict.fromkeys(member for each in tests for member in each[:2]):
                if len(group) < _LARGEST_GROUP and all(
                    frozenset((other, m)) in surest for m in group
                ):
                    group.add(other)
    results = []
    for group in groups:
        pairs = [test for pair, test in surest.items() if pair <= group]
        p, strength = max(each.p_value for each in pairs), min(each.strength for each in pairs)
        within = [each for each in tests if {each.feature, each.by} <= group]
        results.append((Found(tuple(sorted(group)), p, strength), within))
    return sorted(results, key=lambda result: result[0].p_value)


def maskings(null: NullModel) -> list[Masked]:
    """Among the first single signals and the covariates; the surest comes first.

    Within each level of one feature, the outcome is regressed on the others' overall effects. Two
    one-sided tests (Schuirmann, 1987) must show that one level's slope is `NEAR_ZERO` beside
    another's: ``z = (NEAR_ZERO * large - small) / standard error``.
    """
    subjects = null.subjects
    signals = [term[0] for term in null.terms if len(term) == 1][:MOST_SIGNALS]
    features = [*signals, *subjects.kept[:MOST_SIGNALS]]
    if not signals or len(features) < 2:
        return []
    bins, outcome = subjects.bins(features, null.rows), null.response.observed()
    effects = np.array([_level_means(line, outcome) for line in bins])
    pairs, found = len(signals) * (2 * len(features) - len(signals) - 1), []
    for by, masker in enumerate(features):
        others = np.delete(np.arange(len(features)), by)
        known = subjects.complete([masker])[null.rows]
        levels = np.unique(bins[by, known]).tolist()
        slopes = [
            _slopes(effects[others], bins[others], outcome, known & (bins[by] == each))
            for each in levels
        ]
        for place, other in enumerate(others):
            if min(by, int(other)) >= len(signals):
                continue
            tests = [*_comparisons([each[:, place] for each in slopes], null.design_effect)]
            for log_p, level, strength in sorted(tests)[:1]:
                log_p += log(pairs * len(tests))
                if log_p < LOG_ALPHA and not share_a_locus(null, (features[other], masker)):
                    p = float(p_value(log_p))
                    found.append(Masked(features[other], masker, levels[level], p, strength))
    return sorted(found, key=lambda masked: masked.p_value)


def _level_means(bins: Codes, outcome: Numbers) -> Numbers:
    sizes = np.maximum(np.bincount(bins), 1)
    return np.array([(np.bincount(bins, line) / sizes)[bins] for line in outcome])


def _slopes(effects: Numbers, bins: Codes, outcome: Numbers, rows: np.ndarray) -> Numbers:
    """The slopes on `effects` (features, equations, rows), their variances, and their sizes.

    A size also counts what the slope leaves between a feature's `bins`, so that an effect which
    only changes its shape has not vanished. The sandwich variance has one more row, as influential
    as any and wrong by two standard deviations, or a level with one outcome would look certain.
    """
    design, values = effects[..., rows], outcome[:, rows]
    design, values = (each - each.mean(axis=-1, keepdims=True) for each in (design, values))
    ridge = 1e-8 * np.einsum("fer,fer->f", effects, effects) + 1e-12
    inverse = np.linalg.inv(np.tensordot(design, design, ([1, 2], [1, 2])) + np.diag(ridge))
    influence = np.tensordot(inverse, design, 1)
    slopes = np.tensordot(influence, values, 2)
    residuals = values - np.tensordot(slopes, design, 1)
    errors = (influence * residuals).sum(axis=1)
    unseen = 4 * outcome.var(axis=1).max() * (influence**2).max(axis=(1, 2))
    variances = (errors**2).sum(axis=1) + unseen
    is_known = (ridge * inverse.diagonal() < 0.01) & (rows.sum() > 2 * len(slopes))
    left = np.array([_between(line, residuals) for line in bins[:, rows]])
    sizes = np.sqrt(slopes**2 + left / (effects.var(axis=2).sum(axis=1) + 1e-300))
    return np.array([slopes, np.where(is_known, variances, np.inf), sizes])


def _between(bins: Codes, residuals: Numbers) -> float:
    """The variance between the `bins`, beyond the most that chance is likely to give."""
    freedom = np.count_nonzero(np.bincount(bins)) - 1
    chance = (freedom + 2 * np.sqrt(2 * freedom)) * residuals.var(axis=1).sum() / len(bins)
    return max(float(_level_means(bins, residuals).var(axis=1).sum() - chance), 0)


def _comparisons(levels: list[Numbers], design_effect: float) -> Iterator[tuple[float, int, float]]:
    """For each two levels: the log p-value, the one that masks, and the share that it takes."""
    for (at, (_, doubt, small)), (_, (large, spread, _)) in permutations(enumerate(levels), 2):
        error = np.sqrt((doubt + NEAR_ZERO**2 * spread) * design_effect) + 1e-300
        z = (NEAR_ZERO * large - small) / error
        yield float(log_ndtr(-z)), at, float(1 - small / large) if z > 0 else 0.0
