"""Rao's score test of single features, given a null model."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import Codes, Floats, Indices, Numbers
from orangecontrib.kiedra.screen.basis import Basis
from orangecontrib.kiedra.screen.families import Marks, overdispersion
from orangecontrib.kiedra.screen.mixed_model import LeftOut, MixedModel
from orangecontrib.kiedra.screen.rough_tests import dots, from_columns, from_sums
from orangecontrib.kiedra.screen.score_tests import score_tests
from orangecontrib.kiedra.screen.subjects import Subjects

_WORTH_A_LOOK = 0.01  # a rough p-value
# The features that pass each rough test by luck; a signal's level lets 0.04 pass.
_UNPACKED_BY_CHANCE, _PROJECTED_BY_CHANCE = 1000, 100


class Regression(NamedTuple):
    """Weighted least squares on a design, whose fitted values are ``x @ onto @ back``.

    A fit draws the means towards the rows that it saw, so their variances are too low by the
    `inflation`, ``1 / (1 - mean leverage)``.
    """

    onto: Floats
    back: Floats
    inflation: float

    @classmethod
    def on(cls, design: Floats, weights: Numbers) -> Regression:
        columns, weights = design.astype(np.float64), weights / weights.sum()
        variances, axes = np.linalg.eigh((columns * weights) @ columns.T)
        used = variances > 1e-7 * variances[-1]
        back = (axes[:, used] / np.sqrt(variances[used])).T @ columns
        leverage = weights**2 @ (back**2).sum(axis=0)
        onto = (back * weights).T
        return cls(onto.astype(np.float32), back.astype(np.float32), 1 / max(1 - leverage, 1e-3))

    def adjusted(self, residuals: Floats | Numbers) -> Floats:
        """Residuals that give a column the score which it would have if it were regressed."""
        return (residuals - (residuals @ self.back.T) @ self.onto.T).astype(np.float32)


class FeatureTests(NamedTuple):
    """Each column is first regressed on the design, and on the other chromosomes if there are any.

    That makes a test insensitive to errors in the null model's coefficients (Neyman's C(alpha),
    1959). The `marks` state a variance that is lower than their own by the factor `narrowing`.
    """

    subjects: Subjects
    rows: Indices
    marks: Marks
    residuals: Floats
    regression: Regression
    design_effect: float
    mixed: MixedModel | None
    narrowing: float

    def log_p(self, features: Indices, trend_only: bool = False) -> Numbers:
        """Unadjusted log p-values."""
        log_p, genome = np.zeros(len(features)), self.subjects.genome
        chromosomes = np.zeros_like(features)
        if genome and self.mixed:
            chromosomes = genome.chromosomes[features]
        for chromosome in np.unique(chromosomes).tolist():
            left_out = self.mixed.without(chromosome) if self.mixed else None
            places = np.flatnonzero(chromosomes == chromosome)
            if not trend_only and (left_out or self.subjects.packed):
                log_p[places], is_worth_it = self._rough(features[places], left_out)
                places = places[is_worth_it]
            for block in self.subjects.blocks(places):
                basis, codes = self.subjects.basis(features[block], self.rows)
                log_p[block] = self._exact(basis.trends() if trend_only else basis, codes, left_out)
        return log_p

    def _rough(
        self, features: Indices, left_out: LeftOut | None
    ) -> tuple[Numbers, NDArray[np.bool_]]:
        """Rough log p-values, and which of them are low enough for an exact test."""
        subjects, log_p = self.subjects, np.full(len(features), -np.inf)
        residuals = self.regression.adjusted(self.residuals)
        variances = self.design_effect * residuals.var(axis=1).astype(np.float64)
        if left_out:
            residuals, variances = left_out.residuals, variances * left_out.usual * left_out.scale
        snps = features - subjects.in_memory
        if subjects.packed and (on_disk := snps >= 0).any():
            log_p[on_disk] = from_sums(
                subjects.packed, snps[on_disk], self.rows, residuals, variances
            )
        level = self._level(_UNPACKED_BY_CHANCE)
        if left_out:
            for block in subjects.blocks(np.flatnonzero(log_p < level)):
                basis = subjects.basis(features[block], self.rows)[0]
                log_p[block] = from_columns(basis, left_out.model.design, residuals, variances)
            level = self._level(_PROJECTED_BY_CHANCE)
        return log_p, log_p < level

    def _level(self, by_chance: int) -> float:
        return log(min(_WORTH_A_LOOK, by_chance / len(self.subjects.candidates)))

    def _exact(self, basis: Basis, codes: Codes, left_out: LeftOut | None) -> Numbers:
        (onto, back, inflation), columns = self.regression, basis.columns
        explained = np.zeros(len(columns), np.float32)
        dispersions = np.full(len(columns), self.design_effect * inflation)
        if len(back) > 1:
            slopes = columns @ onto
            columns -= slopes @ back
            explained = dots(slopes, slopes)
        if left_out:
            # The score is x' P y, and its variance is in proportion to x' P x.
            projected = left_out.project(columns)
            own = dots(columns, projected).clip(0) / (dots(projected, projected) + 1e-30)
            columns = projected - (projected @ onto) @ back
            dispersions *= overdispersion(self.marks)
            dispersions *= self.narrowing * left_out.scale * np.maximum(own, 1)
        return score_tests(*self.marks, columns, *basis[1:], explained, codes, dispersions)
