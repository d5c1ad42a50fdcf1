"""Classes as a `Response`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, expit, logit

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.families import LOGISTIC, Marks
from orangecontrib.kiedra.screen.likelihood import fit_terms, measure_synergy
from orangecontrib.kiedra.screen.logistic import fit_logistic
from orangecontrib.kiedra.screen.response import Fit, Response, Synergy
from orangecontrib.kiedra.screen.tables import Table


@dataclass(frozen=True, eq=False)
class ClassResponse(Response):
    """Two classes have one logistic equation; more have one for each against the rest.

    A background holds the chance of each class.
    """

    labels: Indices
    classes: int

    @property
    def strata(self) -> Indices:
        return self.labels

    @property
    def deviance(self) -> float:
        return float(2 * len(self.labels) * entr(np.bincount(self.labels) / len(self.labels)).sum())

    @cached_property
    def _marks(self) -> Floats:
        first = 1 if self.classes == 2 else 0
        return (self.labels == np.arange(first, self.classes)[:, None]).astype(np.float32)

    def take(self, rows: Indices) -> ClassResponse:
        return ClassResponse(self.labels[rows], self.classes)

    def centred(self) -> Numbers:
        marks = self._marks.astype(np.float64)
        return marks - marks.mean(axis=1, keepdims=True)

    def fit(self, design: Floats, start: Fit | None = None) -> Fit:
        coefficients = np.zeros((len(self._marks), len(design)))
        if start is None:
            coefficients[:, 0] = logit((self._marks.sum(axis=1) + 0.5) / (len(self.labels) + 1))
        else:
            coefficients[:, : start.coefficients.shape[1]] = start.coefficients
        odds = fit_logistic(design, self._marks, coefficients)
        chances = expit(odds.clip(-15, 15))
        return Fit(coefficients, odds, (chances * (1 - chances)).mean(axis=0))

    def unexplained(self, fit: Fit) -> Numbers:
        return self._marks - expit(fit.predictors, dtype=np.float64)

    def marks(self, fit: Fit, finer: Fit) -> Marks:
        values = self._marks + (expit(finer.predictors) - expit(fit.predictors))
        return Marks(LOGISTIC, values, finer.predictors)

    def background(self, fit: Fit) -> Numbers:
        chances = expit(fit.predictors.clip(-25, 25), dtype=np.float64)
        chances = np.vstack([1 - chances, chances]) if self.classes == 2 else chances
        return chances / chances.sum(axis=0)

    def predictors(self, background: Numbers) -> Floats:
        chances = background[-len(self._marks) :].clip(1e-6, 1 - 1e-6)
        return logit(chances).astype(np.float32)

    def with_cells(
        self, background: Numbers, sets: Sequence[NDArray[np.int32]]
    ) -> tuple[Numbers, float]:
        return fit_terms(sets, self.labels, background)

    def test_set(self, background: Numbers, table: Table, design_effect: float) -> Synergy:
        if not self.deviance:
            return Synergy()
        return measure_synergy(table, self.labels, background, design_effect)

    def residuals(self, background: Numbers) -> Numbers:
        """For one half of the classes against the other, and so on within each half.

        Together these contrasts hold every way to split the classes.
        """
        lines = []
        for first, middle, stop in _halves(0, self.classes):
            chance = background[middle:stop].sum(axis=0) / (
                background[first:stop].sum(axis=0) + 1e-300
            )
            inside = (first <= self.labels) & (self.labels < stop)
            lines.append(inside * ((self.labels >= middle) - chance))
        return np.array(lines)

    def share_explained(self, noncentrality: float) -> float:
        """Of the variance of being in one group of the classes; Cohen's (1988) ``w ** 2``."""
        return noncentrality / len(self.labels)


def _halves(first: int, stop: int) -> Iterator[tuple[int, int, int]]:
    if stop - first > 1:
        middle = (first + stop) // 2
        yield first, middle, stop
        yield from _halves(first, middle)
        yield from _halves(middle, stop)
