"""What some rows say about features and sets, adjusted for the whole search."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product
from math import isqrt

import numpy as np

from orangecontrib.kiedra.ranks import Numbers
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.loci import share_a_locus
from orangecontrib.kiedra.screen.multiplicity import (
    FEATURES_SHARE,
    LOG_ALPHA,
    combined,
    log_feature_tests,
    log_set_tests,
)
from orangecontrib.kiedra.screen.nesting import without_weaker_subsets
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.response import Synergy
from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.screen.synergy import act_together, found_set
from orangecontrib.kiedra.screen.tails import p_value

MOST_FEATURES, MOST_SETS = 60, 48  # signals; they bound the null model's size and time
_PATIENCE = 12  # proposals in a row that come to nothing, before the rest are passed over


@dataclass(frozen=True, eq=False)
class Evidence:
    """The tests so far. The null model takes in each finding, so that none is counted twice.

    Attributes
    ----------
    covariates, null : NullModel
        Before any finding, and with all that are `found`.
    alone, beside : ndarray of shape (features,)
        Unadjusted log p-values given the covariates, and given the single signals too.
    log_p : ndarray of shape (features,)
        Each feature's best adjusted log p-value: as a single feature, or in a significant set.
    orders : tuple of int
        The sizes of the sets that are sought.
    proposals : tuple of Term
        Sets that are significant or nearly so, in the order of testing.
    best_set : float
        The least adjusted log p-value of any set.
    overflowed : bool
        Whether a significant set came after `MOST_SETS` others.
    """

    covariates: NullModel
    null: NullModel
    alone: Numbers
    beside: Numbers
    log_p: Numbers
    found: tuple[Found, ...]
    orders: tuple[int, ...]
    proposals: tuple[Term, ...] = ()
    best_set: float = 0.0
    overflowed: bool = False

    @cached_property
    def signals(self) -> list[Found]:
        """The terms that each add to those before, surest first, without their weaker subsets."""
        whole = without_weaker_subsets(self._without_phantoms, self.null, self.orders)
        left = [f for f in whole if len(f.features) > 1 or self._outlasts_sets(f.features[0])]
        return sorted(left, key=lambda found: (found.p_value, -found.strength))

    @cached_property
    def interactions(self) -> list[Found]:
        """The signals that are sets, unless of one locus: that is a haplotype."""
        sets = (found for found in self.signals if len(found.features) > 1)
        return [found for found in sets if not share_a_locus(self.null, found.features)]

    @property
    def p_value(self) -> float:
        """That nothing tells: the features' combined test, or the best set, each by its share."""
        features = combined(self.alone[self.null.subjects.candidates]) - np.log(FEATURES_SHARE)
        return float(p_value(min(features, self.best_set)))

    @cached_property
    def known(self) -> frozenset[int]:
        """The features that are significant, alone or in a set."""
        return frozenset(np.flatnonzero(self.log_p < LOG_ALPHA).tolist())

    def adjusted(self, members: Term, known: frozenset[int]) -> Synergy:
        """A set's test given the null model, adjusted for the search."""
        sizes = len(self.null.subjects.in_sets), len(self.orders), len(members), len(known)
        tests = log_set_tests(*sizes, len(known.intersection(members)))
        return act_together(self.null, members, tests)

    @cached_property
    def _without_phantoms(self) -> list[Found]:
        """What was found, but for sets within a single signal's locus, which only tag it better."""
        singles = [found.features[0] for found in self.found if len(found.features) == 1]

        def is_phantom(members: Term) -> bool:
            pairs = product(members, singles) if share_a_locus(self.null, members) else ()
            return any(share_a_locus(self.null, pair) for pair in pairs)

        return [f for f in self.found if len(f.features) == 1 or not is_phantom(f.features)]

    def _outlasts_sets(self, feature: int) -> bool:
        """Stepwise selection's backward step: a feature must add to the sets found after it."""
        if len(self._without_phantoms[-1].features) == 1:
            return True
        tests = log_feature_tests(len(self.null.subjects.candidates))

        def adds_to(null: NullModel) -> bool:
            return bool(null.test_features(np.array([feature]))[0] + tests < LOG_ALPHA)

        # The second model is slow to fit, and only a suppressor needs it.
        others = [term for term in self.null.terms if len(term) == 1 and term != (feature,)]
        return adds_to(self._sets_alone) or adds_to(self._sets_alone.with_terms(others))

    @cached_property
    def _sets_alone(self) -> NullModel:
        terms = (found.features for found in self._without_phantoms)
        return self.covariates.with_terms([term for term in terms if len(term) > 1])


def single_features(covariates: NullModel, orders: tuple[int, ...]) -> Evidence:
    """Forward selection: the best feature joins the null model for as long as it is significant."""
    candidates, null, found = covariates.subjects.candidates, covariates, list[Found]()
    tests = log_feature_tests(len(candidates))
    alone, beside = np.zeros((2, len(covariates.subjects.features.names)))
    alone[candidates] = beside[candidates] = null.test_features(candidates)
    log_p, fresh = alone + tests, candidates
    contenders = 16 + 2 * isqrt(len(candidates))  # are tested again after each step, before all are
    while len(found) < MOST_FEATURES:
        best = int(fresh[beside[fresh].argmin()])
        if beside[best] + tests < LOG_ALPHA:
            found.append(Found((best,), float(p_value(beside[best] + tests))))
            log_p[best] = min(log_p[best], beside[best] + tests)
            null, beside[best] = null.with_terms([(best,)]), 0
            fresh = candidates[np.argsort(beside[candidates], kind="stable")[:contenders]]
        elif len(fresh) < len(candidates):
            fresh = candidates
        else:
            break
        beside[fresh] = null.test_features(fresh)
    return Evidence(covariates, null, alone, beside, log_p, tuple(found), orders)


def promising(evidence: Evidence, ranked: Iterable[Term]) -> list[Term]:
    """Those of the sets, given best first, that are significant or nearly so."""
    passed, misses = [], 0
    for members in ranked:
        if evidence.adjusted(members, evidence.known).log_p < 0:
            passed.append(members)
            misses = 0
        elif (misses := misses + 1) == _PATIENCE:
            break
    return passed


def with_sets(evidence: Evidence, sets: Iterable[Term]) -> Evidence:
    """Test sets, lower orders first. One that is not significant changes no feature's evidence.

    A set that only repeats a better one, as through linkage, is no signal, but its members keep
    their evidence.
    """
    kept = set(evidence.null.subjects.kept)

    def turn(members: Term) -> tuple[int, bool]:
        # Covariates go first, so that nothing is left for a feature that mirrors one.
        return len(members), kept.isdisjoint(members)

    sets = [members for members in dict.fromkeys(sets) if not kept.issuperset(members)]
    for _, of_order in groupby(sorted(sets, key=turn), key=turn):
        known, log_p = evidence.known, evidence.log_p.copy()
        tested = sorted((evidence.adjusted(members, known).log_p, members) for members in of_order)
        for value, members in tested:
            if value < LOG_ALPHA:
                at = [feature for feature in members if feature not in kept]
                log_p[at] = np.minimum(log_p[at], value)
                evidence = _with_set(evidence, members, known)
        near = [members for value, members in tested if value < 0]
        evidence = replace(
            evidence,
            log_p=log_p,
            proposals=tuple(dict.fromkeys([*evidence.proposals, *near])),
            best_set=min(evidence.best_set, tested[0][0]),
        )
    return evidence


def _with_set(evidence: Evidence, members: Term, known: frozenset[int]) -> Evidence:
    null = evidence.null
    if evidence.overflowed or (test := evidence.adjusted(members, known)).log_p >= LOG_ALPHA:
        return evidence
    if sum(len(term) > 1 for term in null.terms) >= MOST_SETS:
        return replace(evidence, overflowed=True)
    found = *evidence.found, found_set(null, members, test)
    return replace(evidence, null=null.with_terms([members]), found=found)
