import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVR
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

from orangecontrib.kiedra import SVM, WrapperCost
from orangecontrib.kiedra.hazards import as_survival
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.learners import as_learner
from orangecontrib.kiedra.wrapper.metrics import Predictions, score
from orangecontrib.kiedra.wrapper.regressors import Regressors, RiskModels
from orangecontrib.kiedra.wrapper.sample import Sample

X, Y = make_friedman1(200, 7, noise=1, random_state=0)
WEIGHTS = np.array([1, 0.5, 1, 1, 0, 0.2, 1])
WEIGHTED = (X * np.sqrt(WEIGHTS))[:, WEIGHTS > 0]


def predicted(trainer, learner, y):
    """The last 50 rows, from the first 150."""
    encoding = Encoding.learn(X.astype(np.float32), np.zeros(7, int), None)
    columns = encoding.apply(X)
    model = trainer.train(learner, Sample(encoding, columns[:, :150], y[:150]), WEIGHTS)
    return model.predict(columns[:, 150:]).values


@pytest.mark.parametrize(
    "learner",
    [
        SVR(),
        SVR(C=100, gamma=3, epsilon=1),
        SVR(C=10, epsilon=0),
        SVR(C=0.01, epsilon=30),
        SVR(kernel="linear", C=5),
        SVR(kernel="poly", gamma=1, coef0=1),
        Ridge(),
    ],
)
def test_the_cost_and_the_model_are_scikit_learns(learner):
    expected = cross_val_score(learner, WEIGHTED, Y, cv=5).mean()
    assert WrapperCost(X, Y, learner)([WEIGHTS])[0] == pytest.approx(expected, abs=0.003)
    expected = learner.fit(WEIGHTED[:150], Y[:150]).predict(WEIGHTED[150:])
    assert predicted(Regressors(), as_learner(learner), Y) == pytest.approx(expected, abs=0.05)


def test_equal_rows_with_equal_values_are_solved():
    rng = np.random.default_rng(0)
    marks = (rng.random((300, 120)) < 0.01).astype(float)
    y = (marks @ rng.normal(size=120) + rng.normal(size=300)).round(1)
    expected = cross_val_score(SVR(), marks, y, cv=5).mean()
    assert WrapperCost(marks, y, SVR())(np.ones(120))[0] == pytest.approx(expected, abs=0.002)


def test_the_default_cost_does_not_depend_on_the_unit():
    costs = [WrapperCost(X, 1e6 + unit * Y)([WEIGHTS])[0] for unit in (1e-3, 1e3)]
    assert costs[0] == pytest.approx(costs[1], abs=0.002)


def test_least_squares_solves_suykens_system():
    gram = rbf_kernel(WEIGHTED, WEIGHTED[:150], gamma=0.5)
    system = np.block([[gram[:150] + np.eye(150) / 20, np.ones((150, 1))], [np.ones(150), 0]])
    *coef, intercept = np.linalg.solve(system, np.r_[Y[:150], 0])
    found = predicted(Regressors(), SVM(C=20, gamma=0.5, least_squares=True), Y)
    assert found == pytest.approx(gram[150:] @ coef + intercept, abs=0.4)


def test_a_linear_kernel_gives_ridge_cox_regression():
    y = as_survival(np.arange(200) % 3 > 0, np.ceil(Y) + 5)
    oracle = CoxPHSurvivalAnalysis(alpha=0.5, ties="efron").fit(WEIGHTED[:150], y[:150])
    expected = oracle.predict(WEIGHTED[150:]) - oracle.predict(WEIGHTED[:150]).mean()
    assert predicted(RiskModels(), SVM("linear", C=2), y) == pytest.approx(expected, abs=0.05)
    assert predicted(RiskModels(), oracle, y) == pytest.approx(expected, abs=1e-4)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10_000))
def test_the_metrics_are_the_oracles_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    time, risk, copies = rng.integers(0, [[6], [5], [3]], (3, 40)).astype(float)
    event, again = rng.random(40) < 0.6, np.repeat(np.arange(40), copies.astype(int))
    said = Predictions.of_numbers(risk)
    expected = concordance_index_censored(event[again], time[again], risk[again])[0]
    assert score("concordance", as_survival(event, time), said, copies) == pytest.approx(expected)
    assert score("r2", time, said, copies) == pytest.approx(r2_score(time[again], risk[again]))
