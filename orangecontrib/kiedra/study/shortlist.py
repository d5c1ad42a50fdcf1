"""From a screen's evidence to where a search starts."""

from dataclasses import dataclass

import numpy as np

from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.search import Start
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.machine import Indices

_SHORTLIST = 100
_CORE_DENSITY = 0.85
_HUNCH = 8  # features that are tried together when none has evidence


def largest_panel(rows: int) -> int:
    """The most features that so many rows can support, and that a reader can take in."""
    return int(np.clip(rows // 7, 8, 60))


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The features that a search may choose from, its start, and its best first guess."""

    features: Indices
    start: Start
    guess: Weights

    @classmethod
    def of(cls, evidence: Evidence, graded: bool) -> "Shortlist":
        """Rank by evidence; features start in the pool as often as their evidence warrants.

        For `graded` weights, they start as high as their z-score is against the highest.
        """
        candidates, core, supported = evidence.table.candidates, evidence.core, evidence.supported
        in_core = np.isin(candidates, core)
        ranking = np.lexsort((evidence.log_p[candidates], ~supported[candidates], ~in_core))
        features = candidates[ranking[: max(_SHORTLIST, len(core))]]
        place, backed = np.arange(len(features)), int(supported[features].sum())
        largest = largest_panel(len(evidence.table.labels))

        # Without evidence, the odds are the share of features with a main effect, raised a
        # little by a small p-value.
        mains = np.count_nonzero(supported) - len(core) + len(evidence.leading)
        odds = (
            (mains + 0.5)
            / len(candidates)
            * np.clip(0.1 / np.exp(evidence.main[features].clip(-50)), 1, None)
        )
        density = np.minimum(odds / (1 + odds), 0.5)
        density[:backed] = 0.5
        density[len(core) :] *= min(1, 0.6 * largest / max(density[len(core) :].sum(), 1e-9))
        density[: len(core)] = _CORE_DENSITY

        widest = min(backed, largest) if core else max(min(backed, largest), _HUNCH)
        sizes = sorted({len(core), widest, *(size for size in (1, 2, 4, 8, 16) if size < widest)})
        seeds = [place < size for size in sizes if size >= max(len(core), 1)]
        seeds += [np.isin(features, found.features) for found in evidence.interactions[:4]]
        guess = place < (len(core) if evidence.interactions else min(backed, largest))
        z = np.sqrt(2 * (1 - np.minimum(evidence.log_p[features], 0)))
        grade = np.where(graded & (place < backed), z / z.max(), 1)
        return cls(features, Start(grade * density, grade * np.array(seeds)), guess.astype(float))
