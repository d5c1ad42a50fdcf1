"""Logistic, linear and Cox regression, with the standard errors that a paper quotes.

A design has shape (columns, rows), and its first column is the constant.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, log_expit

from orangecontrib.kiedra.hazards import Indices, RiskSets
from orangecontrib.kiedra.newton import halved_step
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions

_FLAT = 1e-4  # a prior's precision that keeps estimates finite, and moves no sound one
_PRIOR_SD = 2.5  # Gelman et al.'s (2008) scale for a weakly informative prior
_MOST_STEPS = 50


class Family(Protocol):
    """An outcome's likelihood, given each row's linear predictor."""

    def log_likelihood(self, predictor: Numbers) -> float: ...

    def working(self, predictor: Numbers) -> tuple[Numbers, Numbers]:
        """Each row's residual and weight: the slope and the curvature of its log-likelihood."""

    def information(self, design: Numbers, predictor: Numbers) -> Numbers: ...

    def scores(self, design: Numbers, predictor: Numbers) -> Numbers:
        """Each row's part in the gradient."""

    def predictions(self, predictors: Numbers) -> Predictions:
        """From linear predictors of shape (equations, rows)."""


class _IndependentRows(Family):
    def information(self, design: Numbers, predictor: Numbers) -> Numbers:
        return (design * self.working(predictor)[1]) @ design.T

    def scores(self, design: Numbers, predictor: Numbers) -> Numbers:
        return design * self.working(predictor)[0]


@dataclass(frozen=True, eq=False)
class Binomial(_IndependentRows):
    """`marks` tells the cases. For the lasso, it may have a line for each class."""

    marks: np.ndarray
    weights: Numbers | float = 1.0

    def log_likelihood(self, predictor: Numbers) -> float:
        return float((self.weights * log_expit(np.where(self.marks, predictor, -predictor))).sum())

    def working(self, predictor: Numbers) -> tuple[Numbers, Numbers]:
        chances = expit(predictor)
        return self.weights * (self.marks - chances), self.weights * chances * (1 - chances)

    def predictions(self, predictors: Numbers) -> Predictions:
        margins = np.vstack([-predictors, predictors]) / 2 if len(predictors) == 1 else predictors
        return Predictions(margins.argmax(axis=0), np.ascontiguousarray(margins.T, np.float32))


class Gaussian(_IndependentRows):
    """Its predictor is in standard deviations, of size `unit`, from the mean."""

    def __init__(self, values: Numbers) -> None:
        self.origin, self.unit = float(values.mean()), float(values.std()) or 1.0
        self.values = (values - self.origin) / self.unit

    def log_likelihood(self, predictor: Numbers) -> float:
        return -float(((self.values - predictor) ** 2).sum()) / 2

    def working(self, predictor: Numbers) -> tuple[Numbers, Numbers]:
        return self.values - predictor, np.ones_like(predictor)

    def predictions(self, predictors: Numbers) -> Predictions:
        return Predictions.of_numbers(self.origin + self.unit * predictors)


@dataclass(frozen=True, eq=False)
class Cox:
    """The partial likelihood, on which the constant has no effect."""

    sets: RiskSets

    def log_likelihood(self, predictor: Numbers) -> float:
        return self.sets.log_likelihood(predictor)

    def working(self, predictor: Numbers) -> tuple[Numbers, Numbers]:
        expected = self.sets.expected(predictor.ravel()).reshape(predictor.shape)
        return self.sets.event - expected, expected

    def information(self, design: Numbers, predictor: Numbers) -> Numbers:
        return self.sets.information(design, predictor)

    def scores(self, design: Numbers, predictor: Numbers) -> Numbers:
        return self.sets.scores(design, predictor)

    def predictions(self, predictors: Numbers) -> Predictions:
        return Predictions.of_numbers(predictors)


class WaldFit(NamedTuple):
    """`influence` (columns, rows) is how far each row's standardised residual moves each slope.

    `freedom` is that of Student's t. Slopes that are `undetermined` rest on the prior.
    """

    slopes: Numbers
    errors: Numbers
    freedom: float
    undetermined: np.ndarray
    predictor: Numbers
    influence: Numbers


def regress(family: Family, design: Numbers, units: Indices | None = None) -> WaldFit:
    """Maximum likelihood, with Liang and Zeger's (1986) sandwich for rows that share a unit.

    Under separation or collinearity, the data say less of a slope than a weak normal prior does.
    Such slopes get that prior.
    """
    ridge = np.full(len(design), _FLAT)
    slopes, covariance = _maximise(family, design, ridge)
    undetermined = (covariance.diagonal() > _PRIOR_SD**2) & (np.arange(len(design)) > 0)
    if undetermined.any():
        slopes, covariance = _maximise(family, design, np.where(undetermined, _PRIOR_SD**-2, ridge))
    predictor, variances = slopes @ design, covariance.diagonal()
    (residuals, weights), (columns, rows) = family.working(predictor), design.shape
    freedom, unit = np.inf, 1.0
    if isinstance(family, Gaussian):
        freedom, unit = max(rows - columns, 1), family.unit
        variances = variances * (residuals @ residuals) / freedom
    if units is not None and (count := len(np.unique(units))) < rows:
        moves = covariance @ [np.bincount(units, x) for x in family.scores(design, predictor)]
        small_sample = count / max(count - 1, 1) * (rows - 1) / max(rows - columns, 1)
        robust, freedom = small_sample * (moves**2).sum(axis=1), max(count - 1, 1)
        variances = np.where(undetermined, np.maximum(robust, variances), robust)
    centred = design - (design @ weights / weights.sum())[:, None]
    influence = covariance[:, 1:] @ (centred[1:] * np.sqrt(weights))
    estimates = unit * slopes, unit * np.sqrt(variances.clip(1e-24))
    return WaldFit(*estimates, freedom, undetermined, predictor, influence)


def _maximise(family: Family, design: Numbers, ridge: Numbers) -> tuple[Numbers, Numbers]:
    """The slopes and their covariance, by Newton's method with step halving."""

    def height(slopes: Numbers) -> float:
        return family.log_likelihood(slopes @ design) - float(ridge @ slopes**2) / 2

    slopes = np.zeros(len(design))
    level = height(slopes)
    for _ in range(_MOST_STEPS):
        predictor = slopes @ design
        gradient = design @ family.working(predictor)[0] - ridge * slopes
        covariance = np.linalg.inv(family.information(design, predictor) + np.diag(ridge))
        step = covariance @ gradient
        if step @ gradient < 1e-10:
            break
        slopes, level = halved_step(height, slopes, step, level - 1e-6)
    return slopes, covariance
