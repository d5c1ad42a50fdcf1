import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.classifiers import Classifiers
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import CrossValidation, as_learner
from orangecontrib.kiedra.wrapper.sample import Sample
from orangecontrib.kiedra.wrapper.settings import METRICS, SVM


def table(classes=2, rows=300, features=8, seed=0):
    shares = np.arange(2, classes + 2) / np.arange(2, classes + 2).sum()
    return make_classification(
        rows, features, n_informative=5, n_classes=classes, weights=shares, random_state=seed
    )


def sample_of(X, y):
    levels, names = np.zeros(X.shape[1], int), [str(k) for k in range(X.shape[1])]
    encoding = Encoding.learn(X.astype(np.float32), levels, None)
    return Sample(encoding, encoding.apply(X), y.astype(np.intp), tuple(names))


def fitness_of(X, y, learner, scoring="accuracy", **options):
    learner = as_learner(learner)
    splits = list(StratifiedKFold(5).split(X, y))
    return Fitness(
        CrossValidation(Classifiers(y.max() + 1), learner, sample_of(X, y), splits),
        scoring,
        **options,
    )


def assert_agrees(X, y, learner, weights, scoring="accuracy", within=None):
    weighted = (X * np.sqrt(weights))[:, weights > 0]
    expected = cross_val_score(learner, weighted, y, cv=5, scoring=scoring).mean()
    within = within or max(0.005, 1.01 / len(y))
    assert fitness_of(X, y, learner, scoring)(weights)[0] == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize(
    "kernel",
    [
        {"kernel": "rbf", "C": 100, "gamma": 0.5},
        {"kernel": "rbf", "gamma": "auto"},
        {"kernel": "linear", "C": 10},
        {"kernel": "poly", "degree": 3, "gamma": 0.2, "coef0": 1, "C": 100},
        {"kernel": "sigmoid", "gamma": 0.02},
    ],
)
def test_scores_agree_with_scikit_learn(kernel, classes, class_weight):
    weights = np.array([1, 0.3, 0, 1, 0.8, 0, 0.05, 1])
    assert_agrees(*table(classes), SVC(**kernel, class_weight=class_weight), weights)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([0.5, 10, 100]))
def test_merging_equal_rows_changes_no_score(seed, features, C):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (600, features)).astype(float)
    y = (rng.random(600) < np.where(X.sum(axis=1) % 2, 0.9, 0.15)).astype(int)
    assert_agrees(X, y, SVC(C=C, gamma=1.5), np.ones(features))


@pytest.mark.parametrize("scoring", METRICS)
def test_every_metric_agrees(scoring):
    assert_agrees(*table(), SVC(gamma=0.2), np.ones(8), scoring)


def test_default_svc_agrees():
    assert_agrees(*table(), SVC(), np.ones(8))


def test_wide_tables_far_from_zero_agree():
    X, y = table(features=150)
    assert_agrees(X + 5000, y, SVC(gamma=0.005, C=10), np.ones(150))


def test_linear_kernel_with_large_c_agrees():
    X, y = table(rows=120)
    assert_agrees(X, y, SVC(kernel="linear", C=300), np.ones(8))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_small_row_cache_changes_no_score(monkeypatch, classes):
    monkeypatch.setattr(machine, "_MOST_CACHED_VALUES", 1)
    assert_agrees(*table(classes), SVC(gamma=0.3, C=10), np.ones(8))


@pytest.mark.parametrize("learner", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_other_classifiers_use_their_own_fit(learner, scoring):
    assert_agrees(*table(), learner, np.linspace(0, 1, 8), scoring, within=1e-4)


@pytest.mark.parametrize("classes", [2, 5])
def test_a_trained_svm_predicts_new_rows_like_scikit_learn(classes):
    X, y = table(classes, rows=500)
    svc = SVC(C=5, gamma=0.2, class_weight="balanced")
    sample = sample_of(X[:300], y[:300])
    model = Classifiers(y.max() + 1).train(as_learner(svc), sample, np.ones(8))
    predicted = model.predict(sample.encoding.apply(X[300:])).values
    assert (predicted != svc.fit(X[:300], y[:300]).predict(X[300:])).sum() <= 1


def test_size_penalty_cache_and_threads():
    X, y = table()
    batch = np.random.default_rng(0).integers(0, 2, (6, 8)).astype(float)
    plain = fitness_of(X, y, SVC())(batch)
    penalised = fitness_of(X, y, SVC(), size_penalty=0.1, n_jobs=2)
    for _ in range(2):
        np.testing.assert_allclose(penalised(batch), 0.9 * plain + 0.1 * (1 - batch.mean(axis=1)))
    assert penalised.computed == len(np.unique(batch, axis=0))


def test_no_feature_scores_the_majority_share():
    X, y = table()
    assert fitness_of(X, y, SVC())(np.zeros(8))[0] == pytest.approx(y.mean(), abs=0.005)


@pytest.mark.parametrize("weights", [np.ones(7), np.full(8, 2.0), np.full(8, np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        fitness_of(*table(), SVC())(weights)


def test_a_kernel_with_parts_is_the_sum_of_their_kernels():
    X, y = table(3)
    svm = SVM(C=2, sharpness=3, parts=(("0", "5"), ("1", "2", "7")), class_weight=None)
    gram = rbf_kernel(X[:, [0, 5]], gamma=3 / 2) + rbf_kernel(X[:, [1, 2, 7]], gamma=3 / 3)
    gram += rbf_kernel(X[:, [3, 4]], gamma=1 / 2)
    weights, oracle = np.array([1.0, 1, 1, 1, 1, 1, 0, 1]), SVC(C=2, kernel="precomputed")
    expected = cross_val_score(oracle, gram, y).mean()
    assert fitness_of(X, y, svm)(weights)[0] == pytest.approx(expected, abs=0.005)
    sample = sample_of(X, y)
    predicted = Classifiers(3).train(svm, sample, weights).predict(sample.columns).values
    assert (predicted != oracle.fit(gram, y).predict(gram)).sum() <= 1
