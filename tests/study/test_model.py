import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.kiedra import SVM, Kiedra
from orangecontrib.kiedra.study.calibration import Calibration
from orangecontrib.kiedra.study.model import fit_model


def cohort(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    risk = expit(1.2 * X[:, 0] - 0.8 * X[:, 1] - 3.1)
    return X, 1 * (rng.random(rows) < risk), risk


@pytest.mark.parametrize(
    "model_of",
    [
        lambda X, y: Kiedra().fit(X, y).model_,
        lambda X, y: Kiedra(learner=LogisticRegression(class_weight="balanced")).fit(X, y).model_,
        lambda X, y: Kiedra(learner=DecisionTreeClassifier(max_depth=3)).fit(X, y).model_,
        lambda X, y: fit_model(X, y, SVM()),
    ],
)
def test_chances_are_risks_at_the_studys_prevalence(model_of):
    (X, y, _), (X_new, y_new, true) = cohort(1200, 0), cohort(20_000, 1)
    risks = model_of(X, y).predict_proba(X_new)[:, 1]
    assert risks.mean() == pytest.approx(y.mean(), abs=0.015)
    assert brier_score_loss(y_new, risks) < brier_score_loss(y_new, true) + 0.01


def test_calibration_is_logistic_regression_on_the_margin():
    X, y, _ = cohort(5000, 2)
    margins = np.float32(np.c_[-X[:, 0], X[:, 0]])
    ours = np.exp(Calibration.fit(y, margins, np.bincount(y) / len(y)).log_chances(margins))
    oracle = LogisticRegression(C=1e6).fit(X[:, :1], y).predict_proba(X[:, :1])
    np.testing.assert_allclose(ours, oracle, atol=0.005)


def test_many_classes_are_calibrated():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 5600, p=[0.7, 0.2, 0.1])
    X = rng.normal(size=(5600, 4)) + 1.5 * np.eye(4)[y]
    chances = Kiedra().fit(X[:600], y[:600]).model_.predict_proba(X[600:])
    np.testing.assert_allclose(chances.mean(axis=0), np.bincount(y[:600]) / 600, atol=0.02)
    right = chances.argmax(axis=1) == y[600:]
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.04)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 2]),
        np.array([-1, 1], np.int8),
        np.array([False, True]),
        np.array([0.0, 1.0]),
        np.array(["well", "ill"]),
        np.array(["0", "1"]),
        pd.Categorical([7, 3]),
        pd.array([1, 2], "Int64"),
    ],
)
def test_predictions_have_the_type_of_y(labels):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = labels[1 * (X[:, 0] > 0)]
    model = Kiedra(runs=2).fit(X, y).model_
    said = model.predict(X)
    assert said.dtype.kind == np.array(list(y)).dtype.kind
    assert (said == np.asarray(y)).mean() > 0.9
    likeliest = np.array(model.classes)[model.predict_proba(X).argmax(axis=1)]
    assert len(set(zip(likeliest[said == y], said[said == y], strict=True))) <= 3
