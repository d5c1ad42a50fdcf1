import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC

from orangecontrib.kiedra import WrapperCost
from orangecontrib.kiedra.study.cost import WrapperProblem
from orangecontrib.kiedra.wrapper.encoding import Encoding


@pytest.mark.parametrize(("scaling", "scaled"), [("minmax", minmax_scale), ("standard", scale)])
def test_weights_enter_after_scaling(scaling, scaled):
    X, y = load_breast_cancer(return_X_y=True)
    weights, svc = np.random.default_rng(0).random((3, 30)), SVC(C=100, gamma=0.5)
    expected = [cross_val_score(svc, scaled(X) * np.sqrt(w), y).mean() for w in weights]
    np.testing.assert_allclose(
        WrapperCost(X, y, svc, scaling=scaling)(weights), expected, atol=0.005
    )


def test_text_labels_class_weights_and_splitters():
    X, y = load_wine(return_X_y=True)
    X, y, groups = scale(X), np.array(["b", "a", "c"])[y], np.arange(178) // 4
    svc = SVC(C=0.1, gamma=0.3, class_weight={"c": 4})
    for cv, by in (
        (StratifiedKFold(4, shuffle=True, random_state=0), None),
        (GroupKFold(3), groups),
    ):
        expected = cross_val_score(svc, X, y, cv=cv, groups=by).mean()
        assert WrapperCost(X, y, svc, cv, groups=by)(np.ones(13))[0] == pytest.approx(expected)


def test_a_category_has_one_weight_and_gaps_are_filled():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 12, 400)
    X = pd.DataFrame({"site": [f"s{c}" for c in code], "noise": rng.normal(size=400)})
    X.loc[:9, "site"], X.loc[10:40, "noise"] = None, np.nan
    with_site, without = WrapperCost(X, code % 2)([[1, 0], [0, 1]])
    assert with_site > 0.95
    assert without < 0.6


def test_new_rows_are_imputed_and_scaled_by_the_training_rows():
    training = np.float32([[1], [3], [np.nan]])
    encoding = Encoding.learn(training, np.zeros(1, int), "minmax")
    np.testing.assert_allclose(encoding.apply(np.float32([[np.nan], [101]])), [[0.5, 50]])


def test_trials_repeat_and_hold_rows_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    problem = pickle.loads(pickle.dumps(WrapperProblem(X, X[:, 0] > 0, keep=[3])))
    assert problem.variables == ("x0", "x1", "x2")
    first, again = problem.trial(1), problem.trial(1)
    np.testing.assert_array_equal(first(np.eye(3)), again(np.eye(3)))
    assert first.computed == 3
    assert not set(first.rows) & set(first.test.rows)
    assert first.held_out(np.eye(3)[0]) > 0.9 > 0.7 > first.held_out(np.eye(3)[1])
