"""The tests for a measurement and for survival, against oracles and on null data."""

import numpy as np
import pytest
import statsmodels.api as sm
from sksurv.compare import compare_survival

from orangecontrib.kiedra import scan
from orangecontrib.kiedra.data.source import TableSource
from orangecontrib.kiedra.hazards import as_survival
from orangecontrib.kiedra.screen.contrasts import on_every_scale
from orangecontrib.kiedra.screen.measurements import MeasuredResponse
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.screen.survival import SurvivalResponse
from orangecontrib.kiedra.screen.synergy import top_order
from orangecontrib.kiedra.screen.tables import Table

ROWS = 1500


def null_model(X, response, kept=()):
    names = tuple(map(str, range(X.shape[1])))
    source = TableSource(np.asfortranarray(X, np.float32), names, (None,) * len(names))
    candidates, no_snps = np.setdiff1d(range(len(names)), kept), np.full(len(names), -1)
    subjects = Subjects(source, response, candidates, no_snps, kept)
    return NullModel.of(subjects, np.arange(len(X)))


def censored(rng, times, follow_up=1.5):
    followed = rng.exponential(follow_up, len(times))
    return as_survival(times < followed, np.minimum(times, followed))


def marks(rng):
    """A covariate, and a feature that goes with it."""
    covariate = rng.random(ROWS) < 0.5
    return np.c_[covariate, rng.random(ROWS) < 0.3 + 0.3 * covariate].astype(float)


@pytest.mark.parametrize("seed", range(3))
def test_a_measurements_test_is_close_to_robust_regression(seed):
    X = marks(rng := np.random.default_rng(seed))
    y = X @ [0.6, 0.25] + rng.normal(size=ROWS)
    oracle = sm.RLM(y, sm.add_constant(X), sm.robust.norms.HuberT(1.65)).fit()
    ours = null_model(X, MeasuredResponse(y), (0,)).test_features(np.array([1]))
    assert ours[0] == pytest.approx(np.log(oracle.pvalues[2]), rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_survivals_test_is_close_to_cox_regression_and_the_log_rank_test(seed):
    X = marks(rng := np.random.default_rng(seed))
    y = censored(rng, rng.exponential(np.exp(-X @ [0.6, 0.3])))
    oracle = sm.PHReg(y["time"], X, y["event"]).fit()
    ours = null_model(X, SurvivalResponse(y), (0,)).test_features(np.array([1]))
    assert ours[0] == pytest.approx(np.log(oracle.pvalues[1]), rel=0.05)
    ours = null_model(X, SurvivalResponse(y)).test_features(np.array([1]))
    assert ours[0] == pytest.approx(np.log(compare_survival(y, X[:, 1])[1]), rel=0.1)


def pair_design(X):
    a, b = (np.eye(3)[line][:, 1:] for line in X.T)
    return np.c_[a, b, (a[:, :, None] * b[:, None]).reshape(len(X), -1)]


def test_the_top_order_test_is_the_score_test_of_least_squares():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.5, (20_000, 2))
    y = X @ [1, 0.5] + 0.06 * X.prod(axis=1) + rng.normal(size=len(X))
    design = sm.add_constant(pair_design(X))
    expected = sm.OLS(y, design).fit().compare_lm_test(sm.OLS(y, design[:, :5]).fit())[1]
    found = on_every_scale(
        Table.of(X.T.astype(np.uint8), ((0,), (1,))), [lambda s: (y - s, np.ones(len(y)))], 1.0
    )
    assert found.log_p == pytest.approx(np.log(expected), rel=0.05)


def test_survivals_top_order_test_is_close_to_cox_regression():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.5, (6000, 2))
    y = censored(rng, rng.exponential(np.exp(-0.2 * X[:, 0] - 0.2 * (X - 1).prod(axis=1))))
    fit = sm.PHReg(y["time"], pair_design(X), y["event"]).fit()
    expected = np.log(fit.wald_test(np.eye(8)[4:], scalar=True).pvalue)
    assert (
        1.05 * expected < top_order(null_model(X, SurvivalResponse(y)), (0, 1)).log_p < expected / 2
    )


@pytest.mark.parametrize("kind", ["skewed", "mostly zero", "cauchy", "few events"])
def test_rare_alleles_keep_their_level_far_in_the_tail(kind):
    rng = np.random.default_rng(0)
    X, noise = rng.random((400, 40_000)) < 0.02, rng.exponential(size=400)
    response = {
        "skewed": MeasuredResponse(noise**3 - 1),
        "mostly zero": MeasuredResponse(noise * (rng.random(400) < 0.05)),
        "cauchy": MeasuredResponse(rng.standard_cauchy(400)),
        "few events": SurvivalResponse(censored(rng, noise, 0.08)),
    }[kind]
    log_p = null_model(X, response).test_features(np.arange(X.shape[1]))
    assert (log_p < np.log(1e-3)).mean() < 2e-3
    assert (log_p < np.log(0.2)).mean() > 0.01


def test_values_that_were_taken_only_at_the_extremes_are_no_evidence():
    rng = np.random.default_rng(0)
    X, y = (rng.random((400, 5000)) < 0.5).astype(float), rng.normal(size=400)
    X[abs(y) < 1] = np.nan
    log_p = null_model(X, MeasuredResponse(y)).test_features(np.arange(5000))
    assert (log_p < np.log(0.01)).mean() < 0.02


@pytest.mark.parametrize("kind", ["sum", "product", "variances", "hazards", "times"])
def test_effects_that_add_on_some_scale_are_no_synergy(kind):
    rng = np.random.default_rng(0)
    X, noise = rng.binomial(2, 0.4, (6000, 4)), rng.normal(size=6000)
    total = X[:, 0] + 1.5 * X[:, 1]
    y = {
        "sum": total + noise,
        "product": np.exp(total + noise),
        "variances": total + noise * (0.3 + X[:, 0] * X[:, 1]),
        "hazards": censored(rng, rng.exponential(np.exp(2 - total))),
        "times": censored(rng, np.exp(total - 2 + noise)),
    }[kind]
    result = scan(X, y)
    assert not result.interactions
    assert (result.p_values[:2] < 1e-20).all()


@pytest.mark.parametrize("noise", ["standard_normal", "standard_cauchy", "lognormal"])
def test_a_pure_pair_shows_through_heavy_tails(noise):
    rng = np.random.default_rng(1)
    X = rng.binomial(1, 0.5, (ROWS, 20))
    y = 1.2 * (X[:, 3] ^ X[:, 7]) + getattr(rng, noise)(size=ROWS)
    assert [found.features for found in scan(X, y).interactions] == [(3, 7)]


def test_a_strong_pair_is_not_hidden_by_a_weak_set_that_holds_it():
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (6000, 5))
    y = X[:, 0] * X[:, 1] * (1 + 0.15 * X[:, 2]) + rng.normal(size=6000)
    assert [found.features for found in scan(X, y).interactions] == [(0, 1), (0, 1, 2)]
