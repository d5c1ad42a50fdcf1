"""One regression on the whole panel, for each member's effect and each interaction's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from orangecontrib.kiedra.data.cells import genotype_of
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.significance import Z_95
from orangecontrib.kiedra.study.associations import counted_allele
from orangecontrib.kiedra.study.estimates import Effect, Estimate
from orangecontrib.kiedra.study.held_out import unit_groups
from orangecontrib.kiedra.study.markers import MOST_CATEGORIES
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.study.winners_curse import corrected
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers
from orangecontrib.kiedra.wrapper.regression import WaldFit, regress

PRODUCT, COMBINATIONS = "product of units", "high vs low combinations"
_FOLDS = 10


class DesignColumn(NamedTuple):
    """A centred column of the design, with the `Effect`'s words; none if it is not reported."""

    feature: int
    values: Numbers
    per: str = ""
    unit: float | None = None


@dataclass(frozen=True, eq=False)
class PanelRegression:
    """The outcome on `panel` and the kept covariates; with a kinship in `null`, on ancestry too."""

    data: Dataset
    outcome: Outcome
    panel: Indices
    null: NullModel | None

    @cached_property
    def effects(self) -> dict[int, list[Effect]]:
        """For each feature, one for each of its columns; none if the rows are too few."""
        effects: dict[int, list[Effect]] = {}
        log_share = log(max(len(self.panel), 1) / len(self.data.candidates))
        for at, column in enumerate(self._columns if self._is_estimable else (), 1):
            if column.per:
                share = None if column.feature in self.data.kept else log_share
                effect = self._effect(self._fit, at, column.per, share, column.unit)
                effects.setdefault(column.feature, []).append(effect)
        return effects

    @property
    def undetermined(self) -> list[str]:
        """The features with an effect that rests on the prior."""
        flags = self._fit.undetermined[1:] if self.effects else ()
        flagged = (
            c.feature for c, flag in zip(self._columns, flags, strict=False) if flag and c.per
        )
        return [self.data.names[feature] for feature in dict.fromkeys(flagged)]

    def of_set(self, members: Sequence[int], reported: int) -> Effect | None:
        """The product term or the contrast of combinations, whichever is the clearer."""
        if not self.effects or not self.effects.keys() >= set(members):
            return None
        fits = {per: self._regress([*self._design, *more]) for per, more in self._terms(members)}
        per, fit = max(fits.items(), key=lambda x: abs(x[1].slopes[-1]) / x[1].errors[-1])
        sets = comb(len(self.data.candidates) + len(self.data.kept), len(members))
        return self._effect(fit, -1, per, log(reported) - log(sets))

    def _terms(self, members: Sequence[int]) -> Iterator[tuple[str, list[Numbers]]]:
        """Further columns, of which the last is the set's."""
        own = [column.values for column in self._columns if column.feature in members]
        if len(own) == len(members):
            subsets = (each for size in range(2, len(own) + 1) for each in combinations(own, size))
            yield PRODUCT, [np.prod(each, axis=0) for each in subsets]
        # Multifactor dimensionality reduction's contrast (Ritchie et al., 2001). Each row's side
        # comes from the other folds, or chance alone would set the two sides apart.
        assert self.null is not None
        cell = combine(self.null.subjects.bins(members, self._rows))
        fold = unit_groups(self.data.units_of(self._rows), _FOLDS)
        sums, family = np.zeros((cell.max() + 1, _FOLDS)), self.outcome.family(self._truth)
        np.add.at(sums, (cell, fold), family.working(self._fit.predictor)[0])
        is_higher = sums.sum(axis=1)[cell] > sums[cell, fold]
        yield COMBINATIONS, [is_higher - is_higher.mean()]

    def _effect(
        self, fit: WaldFit, at: int, per: str, log_share: float | None, unit: float | None = None
    ) -> Effect:
        slope, error = fit.slopes[at], fit.errors[at] * stdtrit(fit.freedom, 0.975) / Z_95
        if self.null is not None and self.null.kinship:
            error *= np.sqrt(self.null.variance_inflation(fit.influence[at]))
        as_effect, kind = self.outcome.as_effect, self.outcome.effect_kind
        estimate, low, high = as_effect(slope + error * np.array([0, -Z_95, Z_95])).tolist()
        fairer = None
        if log_share is not None:
            fairer = Estimate(
                *as_effect(error * np.array(corrected(slope / error, log_share))).tolist()
            )
        return Effect(estimate, low, high, kind, per, unit, fairer)

    @property
    def _is_estimable(self) -> bool:
        return bool(self._columns) and len(self._design) < len(self._rows) - 1

    @cached_property
    def _rows(self) -> Indices:
        """With a kinship, those that it was fitted on."""
        if self.null is not None and self.null.kinship:
            return self.null.rows
        return np.arange(len(self.data.rows))

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.outcome.truth[self._rows]

    @cached_property
    def _columns(self) -> list[DesignColumn]:
        features = np.array([*self.panel, *self.data.kept], np.intp)
        values = self.data.for_learner(self._rows, features).T.astype(np.float64)
        pairs = zip(features.tolist(), values, strict=True)
        return [column for pair in pairs for column in _columns_of(self.data, *pair)]

    @cached_property
    def _design(self) -> list[Numbers]:
        ancestry = self.null.subjects.ancestry[:, self._rows] if self.null else ()
        return [np.ones(len(self._rows)), *(column.values for column in self._columns), *ancestry]

    @cached_property
    def _fit(self) -> WaldFit:
        return self._regress(self._design)

    def _regress(self, design: list[Numbers]) -> WaldFit:
        family = self.outcome.family(self._truth)
        return regress(family, np.array(design), self.data.units_of(self._rows))


def clearest(effects: Sequence[Effect]) -> Effect | None:
    """The one that lies farthest from no effect, for the width of its interval."""

    def distance(effect: Effect) -> float:
        low, high = (
            (effect.low, effect.high) if effect.none == 0 else np.log([effect.low, effect.high])
        )
        return abs(low + high) / (high - low + 1e-300)

    return max(effects, key=distance, default=None)


def _columns_of(data: Dataset, feature: int, values: Numbers) -> Iterator[DesignColumn]:
    """A gap counts as the mean, as it does in the model."""
    is_known, labels = ~np.isnan(values), data.features.categories[feature]
    known, variant = values[is_known], data.features.variants.get(feature)

    def column(known: np.ndarray, per: str, unit: float | None = None) -> DesignColumn:
        centred = np.zeros(len(values))
        centred[is_known] = (known - known.mean()) / (unit or 1)
        return DesignColumn(feature, centred, per, unit)

    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) < 2:
        return
    if labels and len(labels) <= 3 and all(map(genotype_of, labels)):
        variant, copies = counted_allele(labels)
        known, labels = np.array(copies)[known.astype(np.intp)], None
    if variant and not labels:
        yield column(known, f"copy of {variant.allele or 'the counted allele'}")
    elif len(distinct) == 2:
        low, high = (labels[int(each)] if labels else f"{each:g}" for each in distinct)
        yield column(known == distinct[1], f"{high} vs {low}")
    elif labels:
        usual, *others = distinct[np.argsort(-counts, kind="stable")].astype(np.intp)
        for code in sorted(others[: MOST_CATEGORIES - 1]):
            yield column(known == code, f"{labels[code]} vs {labels[usual]}")
        if rare := others[MOST_CATEGORIES - 1 :]:
            yield column(np.isin(known, rare), "")
    elif distinct.tolist() == [0, 1, 2]:
        yield column(known, "step of 1")
    else:
        yield column(known, "SD", float(known.std(ddof=1)))
