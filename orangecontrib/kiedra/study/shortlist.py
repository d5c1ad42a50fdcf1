"""From the evidence to the terms that a search may order, and where it starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.loci import leads
from orangecontrib.kiedra.screen.multiplicity import (
    LOG_ALPHA,
    false_discovery_rates,
    log_feature_tests,
)
from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.significance import ALPHA
from orangecontrib.kiedra.wrapper.sample import Weights

FALSE_DISCOVERIES = 0.2
MOST_OTHERS = 60
_FIRST_CHANCE, _HALVED_AT, _LONG_SHOT_CHANCE = 0.8, 10, 0.03


@dataclass(frozen=True)
class Shortlist:
    """The signals, the other features that have evidence, and long shots; each best first.

    Long shots fill the list, as they may tell only beside several others. They are the best of the
    `unsupported` features that lack evidence.
    """

    signals: Sequence[Term]
    supported: Sequence[Term]
    long_shots: Sequence[Term]
    unsupported: int

    @classmethod
    def of(cls, evidence: Evidence) -> Shortlist:
        """A feature has evidence alone, beside the signals, or in a significant set.

        The signals take no part in the false discovery rates, where they would carry noise along.
        Of linked SNPs, only the best is listed.
        """
        signals = [found.features for found in evidence.signals]
        every = evidence.null.subjects.candidates
        members = [feature for term in signals for feature in term]
        candidates = every[~np.isin(every, members)]
        alone, beside, adjusted = (
            each[candidates] for each in (evidence.alone, evidence.beside, evidence.log_p)
        )
        ways = [
            (false_discovery_rates(alone) < FALSE_DISCOVERIES, alone),
            (false_discovery_rates(beside) < ALPHA, beside),
            (adjusted < LOG_ALPHA, adjusted - log_feature_tests(len(every))),
        ]
        log_p = np.min([np.where(passes, values, np.inf) for passes, values in ways], axis=0)
        has_evidence = log_p < np.inf
        count = MOST_OTHERS if signals or has_evidence.any() else 0
        ranked = candidates[np.lexsort((beside, log_p))]
        best = np.searchsorted(candidates, leads(evidence.null, ranked, members, count))
        supported, long_shots = (
            [(feature,) for feature in candidates[best[has_evidence[best] == kind]].tolist()]
            for kind in (True, False)
        )
        return cls(signals, supported, long_shots, int(np.count_nonzero(~has_evidence)))

    @property
    def terms(self) -> list[Term]:
        return [*self.signals, *self.supported, *self.long_shots]

    def chances(self, graded: bool = False) -> Weights:
        """Each term's chance to be in a first candidate. It falls with the term's place.

        Signals are in every mask, as they are in every panel; `graded` weights may vary for them.
        """
        signals = np.full(len(self.signals), _FIRST_CHANCE if graded else 1)
        places = np.arange(len(self.supported))
        long_shots = np.full(len(self.long_shots), _LONG_SHOT_CHANCE)
        return np.r_[signals, _FIRST_CHANCE / (1 + places / _HALVED_AT), long_shots]

    def ordered(self, gains: Weights) -> list[Term]:
        """The signals, then the rest by their log odds: those of `chances`, plus the `gains`.

        A long shot starts at odds of one to the number of unsupported features, and is ranked only
        if it ends above even.
        """
        terms = [*self.supported, *self.long_shots]
        is_long_shot = np.arange(len(terms)) >= len(self.supported)
        starts = logit(self.chances()[len(self.signals) :])
        log_odds = gains + np.where(is_long_shot, -np.log1p(self.unsupported), starts)
        order = np.argsort(-log_odds, kind="stable")
        ranked = order[(log_odds[order] > 0) | ~is_long_shot[order]]
        return [*self.signals, *(terms[at] for at in ranked)]
