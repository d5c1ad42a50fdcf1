import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from statsmodels.stats.proportion import proportion_confint

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.hazards import as_survival
from orangecontrib.kiedra.study.performance import Scored, of_classes, of_survival
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.wrapper.metrics import Predictions


def as_predictions(margins):
    return Predictions(1 * (margins > 0), np.column_stack([-margins, margins]).astype(np.float32))


def scored(seed, rows=150):
    rng = np.random.default_rng(seed)
    truth = 1 * (rng.random(rows) < 0.35)
    ours = (truth - 0.5 + rng.normal(size=rows)).round(1)
    theirs = (ours + rng.normal(size=rows)).round(1)
    models = {"panel": as_predictions(ours), "lasso": as_predictions(theirs)}
    return Scored(truth, np.arange(rows), models, expit(ours)), ours, theirs


def delong(truth, *margins):
    """The AUCs and their covariance, from every pair of a case and a control."""
    wins = np.array([(np.sign(m[truth == 1, None] - m[truth == 0]) + 1) / 2 for m in margins])
    parts = (np.cov(wins.mean(axis=axis)) / wins.shape[3 - axis] for axis in (1, 2))
    return wins.mean(axis=(1, 2)), sum(parts)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_measures_of_classes_agree_with_delong_and_scikit_learn(seed):
    rows, ours, theirs = scored(seed)
    performance, (areas, covariance) = of_classes(rows, 1), delong(rows.truth, ours, theirs)
    measures, (lasso,) = performance.measures, performance.comparisons
    steps = np.array([0, -1, 1]) * stats.norm.ppf(0.975)
    assert areas[0] == pytest.approx(roc_auc_score(rows.truth, ours))
    assert [*vars(measures["roc_auc"]).values()] == pytest.approx(
        areas[0] + steps * covariance[0, 0] ** 0.5
    )
    error = np.sqrt([1, -1] @ covariance @ [1, -1])
    assert np.array([*vars(lasso.gain).values()]) == pytest.approx(
        areas[0] - areas[1] + steps * error, abs=1e-7
    )
    sensitivity, cases = measures["sensitivity"], rows.truth.sum()
    assert sensitivity.estimate == pytest.approx(recall_score(rows.truth, ours > 0))
    limits = proportion_confint(round(sensitivity.estimate * cases), cases, method="wilson")
    assert (sensitivity.low, sensitivity.high) == pytest.approx(limits)
    assert measures["brier_score"].estimate == pytest.approx(
        brier_score_loss(rows.truth, rows.expected)
    )
    across, up = np.transpose(performance.roc["panel"])
    assert np.trapezoid(up, across) == pytest.approx(areas[0], abs=0.005)


def test_copies_of_a_row_leave_the_intervals_as_they_were():
    rows, again = scored(0)[0], np.repeat(np.arange(150), 3)
    models = {name: each.take(again) for name, each in rows.models.items()}
    once, thrice = (
        of_classes(each, 1).measures
        for each in (rows, Scored(rows.truth[again], again, models, rows.expected[again]))
    )
    for name in "roc_auc", "sensitivity", "specificity", "brier_score":
        assert thrice[name].low == pytest.approx(once[name].low, abs=0.003)


def test_a_perfect_auc_on_few_rows_is_in_doubt():
    truth = np.arange(20) % 2
    rows = Scored(truth, np.arange(20), {"panel": as_predictions(truth - 0.5)}, 0.1 + 0.8 * truth)
    assert of_classes(rows, 1).measures["roc_auc"].low < 0.75


def test_risk_groups_are_scipys_kaplan_meier_curves():
    rng = np.random.default_rng(0)
    risks, events = rng.normal(size=300), rng.random(300) < 0.7
    times = np.ceil(30 * rng.exponential(np.exp(-risks)))
    performance = of_survival(Scored(as_survival(events, times), np.arange(300), {}, risks))
    high, top = performance.risk_groups[2], risks > np.quantile(risks, 2 / 3)
    theirs = stats.ecdf(stats.CensoredData.right_censored(times[top], ~events[top])).sf
    assert high.survival == pytest.approx(theirs.evaluate(high.times), abs=1e-4)
    assert high.at_risk[20] == (times[top] >= high.times[20]).sum()
    slope = performance.measures["calibration_slope"]
    assert slope.low < 1 < slope.high


@pytest.fixture(scope="module")
def with_covariate():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 30))).add_prefix("x")
    y = pd.Series(1 * (rng.random(500) < expit(X.x0 + X.x1 - X.x2)))
    return X, y, Kiedra(keep=["x0"], max_order=1).fit(X, y)


def test_the_simpler_models_score_as_scikit_learns_do(with_covariate):
    X, y, study = with_covariate
    held_out = study.findings_.held_out
    areas = {c.model: c for c in held_out.performance.comparisons if c.measure == "roc_auc"}
    lasso = LogisticRegressionCV(
        l1_ratios=[1], solver="liblinear", scoring="neg_log_loss", use_legacy_attributes=False
    )
    theirs = roc_auc_score(y, cross_val_predict(lasso, X, y, method="decision_function"))
    assert areas["lasso"].value == pytest.approx(theirs, abs=0.02)
    assert areas["covariates"].value == pytest.approx(roc_auc_score(y, X.x0), abs=0.03)
    assert areas["covariates"].gain.low > 0.05
    assert held_out.baselines.keys() == {"covariates", "lasso"}
    assert "to the covariates' held-out AUC" in summarise(study.findings_)[0]


def test_the_held_out_predictions_give_the_findings_numbers(with_covariate):
    _, y, study = with_covariate
    table, measures = study.held_out_, study.findings_.held_out.performance.measures
    assert table.index.tolist() == list(range(500))
    assert recall_score(y, table["prediction"]) == pytest.approx(measures["sensitivity"].estimate)
    assert brier_score_loss(y, table["p(1)"]) == pytest.approx(measures["brier_score"].estimate)
