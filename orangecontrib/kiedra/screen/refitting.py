"""One SNP's log odds or hazard ratio by maximum likelihood."""

from typing import Any

import numpy as np

from orangecontrib.kiedra.ranks import Floats
from orangecontrib.kiedra.screen.feature_tests import Regression
from orangecontrib.kiedra.screen.null_model import NullModel

_STRETCH = 4  # of the SNP's column; it widens the fit's prior until it only ends separation
_STEP = 1e-4


def refit(null: NullModel, column: Floats, projected: Floats | None) -> tuple[float, float]:
    """The effect of a `column` that joins the null model, and Wald's standard error.

    With a kinship, the part of the column that is not along its `projected` form is a further
    covariate (Mundlak, 1978), which in a linear model gives generalised least squares. The
    likelihood then has no error that can be trusted, and it is infinite.
    """
    added = [column]
    if projected is not None:
        added.append(column - projected * (column @ projected) / (projected @ projected))
    fit = null.response.fit(np.vstack([null.design, _STRETCH * np.array(added)]), null.fit)
    effect = _STRETCH * float(fit.coefficients[0, len(null.design)])
    if projected is not None:
        return effect, np.inf
    onto, back, _ = Regression.on(null.design, fit.weights)
    left = (column - (column @ onto) @ back).astype(np.float64)
    # The information is the slope of the score, which for Cox's model no weights can give.
    shifted: list[Any] = [fit.predictors + step * left for step in (-_STEP, _STEP)]
    lower, upper = (
        null.response.unexplained(fit._replace(predictors=each))[0] @ left for each in shifted
    )
    return effect, float(np.sqrt(2 * _STEP / max(lower - upper, 1e-30)))
