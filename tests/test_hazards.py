import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sksurv.linear_model import CoxPHSurvivalAnalysis
from statsmodels.duration.hazard_regression import PHReg

from orangecontrib.kiedra.hazards import RiskSets, as_survival


def cohort(seed, rows=300, ticks=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    times, followed = rng.exponential(np.exp(-X @ [1, -0.5, 0])), rng.exponential(2, rows)
    return X, as_survival(times < followed, np.ceil(ticks * np.minimum(times, followed)))


@pytest.mark.parametrize("ticks", [2, 1000])
def test_the_likelihood_and_the_fit_are_those_of_statsmodels(ticks):
    X, y = cohort(0, ticks=ticks)
    oracle, sets = PHReg(y["time"], X, y["event"], ties="efron"), RiskSets.of(y)
    slopes = np.array([0.3, 0.2, -0.4])
    assert sets.log_likelihood(X @ slopes) == pytest.approx(oracle.loglike(slopes))
    assert sets.residuals(X @ slopes) @ X == pytest.approx(oracle.score(slopes))
    assert sets.fit(X.T, 1e-6) == pytest.approx(oracle.fit().params, abs=0.01)


def test_the_ridge_is_that_of_scikit_survival():
    X, y = cohort(1)
    expected = CoxPHSurvivalAnalysis(alpha=30, ties="efron").fit(X, y).coef_
    assert RiskSets.of(y).fit(X.T.astype(np.float32), 30) == pytest.approx(expected, abs=0.01)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 40), st.sampled_from([1, 3, 1000]))
def test_residuals_cancel_and_losses_add_up(seed, rows, ticks):
    X, y = cohort(seed, rows, ticks)
    sets, risks = RiskSets.of(y), 3 * X[:, 0]
    assert sets.residuals(risks).sum() == pytest.approx(0, abs=1e-8)
    assert sets.losses(risks).sum() == pytest.approx(-sets.log_likelihood(risks), abs=1e-8)
    assert np.isfinite(sets.fit(X.T, 0.1)).all()
