"""From a classifier's margins to chances."""

from dataclasses import dataclass

import numpy as np

from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers

_WIDEST_MARGIN = 8  # some classifiers give chances of exactly 0
_LEAST_SLOPE = 0.01
_MOST_ROWS_FITTED = 20_000


@dataclass(frozen=True, eq=False)
class Calibration:
    """``softmax(slope * margins + intercepts)``: Platt's (1999) scaling, for any number of classes.

    `parameters` holds the intercepts, and then the slope.
    """

    parameters: Numbers

    @classmethod
    def fit(cls, truth: Indices, margins: Floats, shares: Numbers) -> Calibration:
        """Fit on held-out rows, as if the classes had these `shares`, by Newton's method.

        A weak normal prior, around the shares alone, keeps a few right rows from giving 1.
        """
        step = len(truth) // _MOST_ROWS_FITTED + 1
        truth, values = truth[::step], _clipped(margins[::step])
        weights = len(truth) * shares[truth] / np.bincount(truth)[truth]
        marks, prior = truth == np.arange(len(shares))[:, None], np.r_[np.log(shares), _LEAST_SLOPE]
        ridge = np.r_[np.full(len(shares), 0.1), 0.05]
        parameters, hessian = prior.copy(), np.empty((len(prior), len(prior)))
        for _ in range(50):
            chances = np.exp(_log_chances(parameters, values))
            weighted, residuals = chances * weights, (marks - chances) * weights
            spread = values - (chances * values).sum(axis=0)
            hessian[:-1, :-1] = np.diag(weighted.sum(axis=1)) - weighted @ chances.T
            hessian[-1, :-1] = hessian[:-1, -1] = (weighted * spread).sum(axis=1)
            hessian[-1, -1] = (weighted * spread**2).sum()
            slopes = np.append(residuals.sum(axis=1), (residuals * values).sum())
            slopes -= ridge * (parameters - prior)
            move = np.linalg.solve(hessian + np.diag(ridge), slopes)
            parameters += move / max(np.abs(move).max(), 1)
            if move @ slopes < 0.01:
                break
        # Margins that point the wrong way on held-out rows tell little; they keep their order.
        return cls(parameters if parameters[-1] > _LEAST_SLOPE else prior)

    def log_chances(self, margins: Floats) -> Numbers:
        """Of the same shape as `margins`: (rows, classes)."""
        return _log_chances(self.parameters, _clipped(margins)).T


def _clipped(margins: Floats) -> Numbers:
    return np.array(margins.T, np.float64, order="C").clip(-_WIDEST_MARGIN, _WIDEST_MARGIN)


def _log_chances(parameters: Numbers, values: Numbers) -> Numbers:
    odds = parameters[-1] * values + parameters[:-1, None]
    odds -= odds.max(axis=0)
    return odds - np.log(np.exp(odds).sum(axis=0))
