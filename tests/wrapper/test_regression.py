import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Lasso
from statsmodels.duration.hazard_regression import PHReg

from orangecontrib.kiedra.hazards import RiskSets, as_survival
from orangecontrib.kiedra.wrapper.lasso import PENALTIES, lasso_path
from orangecontrib.kiedra.wrapper.regression import Binomial, Cox, Gaussian, regress

seeds = st.integers(0, 10**6)
quick = settings(max_examples=10, deadline=None, derandomize=True)


def problem(seed, rows=300, columns=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    X -= X.mean(axis=0)
    return rng, X, X[:, :2] @ [0.8, -0.5], np.vstack([np.ones(rows), X.T])


def assert_agrees(ours, slopes, errors):
    count = len(slopes)
    assert ours.slopes[-count:] == pytest.approx(slopes, rel=1e-3, abs=1e-5)
    assert ours.errors[-count:] == pytest.approx(errors, rel=1e-3)


@quick
@given(seeds, st.booleans())
def test_logistic_and_linear_regression_agree_with_statsmodels(seed, grouped):
    rng, _, effect, design = problem(seed)
    units = np.arange(300) // 3 if grouped else None
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": units}} if grouped else {}
    cases, values = rng.random(300) < expit(effect), 50 + 9 * (effect + rng.normal(size=300))
    for family, theirs in (
        (Binomial(cases), sm.Logit(cases, design.T).fit(disp=0, **robust)),
        (Gaussian(values), sm.OLS(values, design.T).fit(**robust)),
    ):
        assert_agrees(regress(family, design, units), theirs.params[1:], theirs.bse[1:])


@quick
@given(seeds, st.booleans())
def test_cox_regression_agrees_with_statsmodels(seed, tied):
    rng, X, effect, design = problem(seed)
    times, events = rng.exponential(np.exp(-effect)), rng.random(300) < 0.7
    times = np.ceil(5 * times) if tied else times
    family = Cox(RiskSets.of(as_survival(events, times)))
    theirs = PHReg(times, X, events, ties="efron").fit()
    assert_agrees(regress(family, design), theirs.params, theirs.bse)


def test_a_rows_cox_score_is_what_the_gradient_loses_without_it():
    rng, _, effect, design = problem(0, rows=600)
    truth = as_survival(rng.random(600) < 0.7, np.ceil(20 * rng.exponential(np.exp(-effect))))

    def gradient(rows):
        return design[:, rows] @ RiskSets.of(truth[rows]).residuals(effect[rows])

    every, scores = np.arange(600), RiskSets.of(truth).scores(design, effect)
    assert scores.sum(axis=1) == pytest.approx(gradient(every))
    lost = np.transpose([gradient(every) - gradient(every != row) for row in every])
    assert np.median(abs(lost - scores)[1:]) < 0.005
    assert np.corrcoef(lost[1], scores[1])[0, 1] > 0.99


def test_separation_and_copies_give_finite_slopes_and_are_flagged():
    rng, X, effect, design = problem(1)
    fit = regress(Binomial(X[:, 0] > 0), design)
    assert fit.undetermined[1]
    assert 3 < fit.slopes[1] < 20
    fit = regress(Gaussian(effect + rng.normal(size=300)), np.vstack([design, design[1]]))
    assert fit.undetermined.tolist() == [False, True, False, False, False, True]


@quick
@given(seeds)
def test_the_lassos_path_is_scikit_learns(seed):
    rng, X, effect, _ = problem(seed, rows=120, columns=40)
    X /= X.std(axis=0)
    family, units = Gaussian(effect + rng.normal(size=120)), rng.uniform(0.1, 10, 40)
    columns = np.ascontiguousarray((X * units).T, np.float32)
    alphas = PENALTIES * abs(family.values @ X).max() / 120
    for alpha, (slopes, _) in zip(
        alphas, lasso_path(family, columns, np.zeros(40, bool)), strict=True
    ):
        theirs = Lasso(alpha, tol=1e-8).fit(X, family.values).coef_
        assert slopes[0] * units == pytest.approx(theirs, abs=0.03)


@pytest.mark.parametrize("kind", ["classes", "survival"])
def test_the_lasso_meets_its_optimality_conditions_and_spares_covariates(kind):
    rng, X, effect, _ = problem(3, rows=400, columns=30)
    truth = as_survival(rng.random(400) < 0.7, rng.exponential(np.exp(-effect)))
    family = (
        Binomial(rng.random(400) < expit(effect)) if kind == "classes" else Cox(RiskSets.of(truth))
    )
    columns, is_free = np.ascontiguousarray((X / X.std(axis=0)).T, np.float32), np.arange(30) == 29
    for slopes, intercepts in lasso_path(family, columns, is_free):
        pulls = columns @ family.working(slopes[0] @ columns + intercepts[0])[0] / 400
        used = (slopes[0] != 0) & ~is_free
        penalty = abs(pulls[used]).mean()
        assert pulls[used] == pytest.approx(penalty * np.sign(slopes[0, used]), abs=0.01)
        assert abs(pulls).max() < penalty + 0.01
        assert slopes[0, 29]
        assert abs(pulls[29]) < 0.01
