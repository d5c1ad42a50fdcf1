import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib.kiedra import SVM, UMDA, Findings, Kiedra, WrapperCost
from orangecontrib.kiedra.data.simulation import add_noise
from orangecontrib.kiedra.stopping import Stopped


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 8)), columns=list("abcdefgh"))
    return X, np.where(X["b"] - X["e"] + 0.5 * rng.normal(size=300) > 0, "case", "control")


@parametrize_with_checks([Kiedra(runs=2, n_jobs=1)])
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_planted_features_are_selected(table):
    study = Kiedra().fit(*table)
    assert study.get_feature_names_out().tolist() == ["b", "e"]
    np.testing.assert_array_equal(study.transform(table[0]), table[0][["b", "e"]])
    assert study.findings_.method == "Kiedra"
    assert (
        study.findings_.held_out.low
        < study.findings_.held_out.score
        < study.findings_.held_out.high
    )


def test_findings_do_not_depend_on_the_workers_but_on_the_seed(table):
    one, two, other = (
        Kiedra(n_jobs=n_jobs, random_state=seed).fit(*table).findings_
        for n_jobs, seed in ((1, 0), (2, 0), (2, 1))
    )
    assert one == two
    assert one.runs != other.runs


def test_findings_go_to_json_and_back(table):
    findings = Kiedra(runs=np.int64(2), cv=np.int64(3)).fit(*table).findings_
    stored = json.loads(json.dumps(findings.to_dict(), allow_nan=False))
    assert stored["format"] == 1
    assert [feature["name"] for feature in stored["features"]] == list("abcdefgh")
    assert set(stored["coverage"]) == {"2", "3", "4", "5"}
    assert Findings.from_dict(stored) == findings
    for damage, words in (({"format": 99}, "upgrade"), ({"features": 3}, "damaged")):
        with pytest.raises(ValueError, match=words):
            Findings.from_dict(stored | damage)


def test_a_study_enlarges_only_the_default_pool(table):
    studies = Kiedra(runs=1), Kiedra(UMDA(pool=30), runs=1), Kiedra.paper(runs=1)
    pools = [each.fit(*table).findings_.settings["optimizer"]["pool"] for each in studies]
    assert pools == [100, 30, 20]


def test_umda_gives_wkiera(table):
    findings = Kiedra(optimizer=UMDA()).fit(*table).findings_
    assert (findings.method, findings.selected, findings.co_selection) == ("wKiera", ("b", "e"), ())


def test_another_learner_is_seeded_and_finds_the_same(table):
    study = Kiedra(learner=DecisionTreeClassifier(max_depth=4, max_features=1), runs=2)
    findings = study.fit(*table).findings_
    assert findings.selected == ("b", "e")
    assert study.fit(*table).findings_ == findings


def test_pipeline_grid_search_and_pickle(table):
    pipeline = make_pipeline(Kiedra(runs=2), LogisticRegression())
    search = GridSearchCV(pipeline, {"kiedra__max_order": [1, 2]}, cv=2).fit(*table)
    assert pickle.loads(pickle.dumps(search)).score(*table) > 0.85


def test_a_sparse_matrix_gives_the_findings_of_the_dense_one(table):
    X = table[0].to_numpy().clip(0)
    dense, other = (Kiedra(runs=2).fit(each, table[1]) for each in (X, sparse.csr_array(X)))
    assert dense.findings_ == other.findings_
    np.testing.assert_array_equal(
        dense.model_.predict(X), other.model_.predict(sparse.csr_array(X))
    )


def test_the_model_predicts_a_second_cohort_by_column_name(table):
    X, y = table
    study = Kiedra().fit(X[:200].assign(id=range(200)), y[:200], test=(X[200:], y[200:]))
    later = X[200:][["e", "a", "b"]]
    said, chances = study.model_.predict(later), study.model_.predict_proba(later)
    recalls = [(said == label)[y[200:] == label].mean() for label in ("case", "control")]
    assert study.findings_.test.score == pytest.approx(np.mean(recalls))
    assert np.mean(recalls) > 0.8
    assert (np.array(study.model_.classes)[chances.argmax(axis=1)] == said).mean() > 0.95


def test_a_stop_keeps_the_finished_runs(table):
    seen = []

    def third_has_begun():
        return any(progress.run == 2 for progress in seen)

    findings = Kiedra(n_jobs=1).fit(*table, watch=seen.append, stop=third_has_begun).findings_
    assert len(findings.runs) == 2
    assert findings.selected == ("b", "e")
    assert any("2 of 10 runs" in note for note in findings.notes)
    with pytest.raises(Stopped):
        Kiedra().fit(*table, stop=lambda: True)


def test_a_stop_after_the_last_run_changes_nothing(table):
    seen = []

    def is_choosing():
        return any(progress.stage.startswith("Choosing") for progress in seen)

    stopped = Kiedra().fit(*table, watch=seen.append, stop=is_choosing).findings_
    assert is_choosing()
    assert stopped == Kiedra().fit(*table).findings_


def test_a_large_size_penalty_shrinks_the_best_candidates():
    y = np.arange(100) % 2
    X = np.random.default_rng(0).normal(size=(100, 20)) + 0.5 * y[:, None]
    free, costly = (Kiedra(size_penalty=each).fit(X, y).findings_.runs for each in (0, 0.9))
    assert sum(len(run.weights) for run in costly) < 0.7 * sum(len(run.weights) for run in free)


def test_huge_unscaled_values_do_not_break_the_search(table):
    X = table[0].assign(a=np.exp(6 * table[0]["b"]), c=1e7 * table[0]["c"].round())
    assert "e" in Kiedra(scaling=None, runs=2).fit(X, table[1]).findings_.confirmed


@pytest.mark.parametrize(
    "setting",
    [{"runs": 0}, {"cv": 1}, {"scoring": "x"}, {"scaling": "x"}, {"effort": 0}, {"optimizer": "x"}],
)
def test_bad_settings_are_named(table, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Kiedra(**setting).fit(*table)


def test_the_papers_protocol_finds_a_three_way_effect(shared_data):
    frame = pd.read_csv(shared_data / "epistasis/threeway/best1.tsv", sep="\t")
    X = add_noise(frame.drop(columns="Class"), 5, "uniform")
    findings = Kiedra.paper().fit(X, frame["Class"]).findings_
    assert findings.selected == ("X1", "X2", "X3")
    assert (len(findings.runs), findings.p_value, findings.coverage) == (30, None, {})
    run = findings.runs[0]
    assert run.fitness == pytest.approx(0.9 * run.search_score + 0.1 * (1 - len(run.weights) / 8))
    assert any(link.in_tree for link in findings.co_selection)


def test_the_package_loads_neither_orange_nor_qt():
    code = "from orangecontrib.kiedra import *; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"Orange", "AnyQt", "PyQt5", "PyQt6"} & set(loaded)


def test_a_messy_frame_is_studied_and_transformed_under_its_own_names(table):
    X, y = table
    X = X.assign(b=X["b"].astype("Float64").mask(X["a"] > 2), c=X["c"] > 0)
    X = X.assign(e=pd.qcut(X["e"], 4, list("wxyz")), f=np.where(X["f"] > 0, "AG", "GG"))
    X = X.set_axis(np.random.default_rng(0).permutation(len(X)))
    study = Kiedra().fit(X, y)
    assert study.transform(X).shape == (300, 2)
    pd.testing.assert_frame_equal(study.set_output(transform="pandas").transform(X), X[["b", "e"]])


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_transform_takes_every_frame_that_fit_does(table, output):
    X, y = table
    X = X.convert_dtypes().assign(
        seen=pd.Timestamp("2020") + pd.to_timedelta(X["a"], "D"),
        site=pd.Categorical(np.where(X["c"] > 0, "arm", "leg")),
    )
    X.loc[0, "b"] = pd.NA
    study = Kiedra(runs=3).set_output(transform=output)
    numbers = study.fit_transform(X, y)
    np.testing.assert_array_equal(
        np.array(pd.DataFrame(numbers).astype(float)), X[["b", "e"]].astype(float)
    )
    mixed = study.set_params(keep=["seen", "site"]).fit_transform(X, y)
    if output == "pandas":
        pd.testing.assert_frame_equal(mixed, X[["b", "e", "seen", "site"]])
    else:
        assert numbers.dtype == float
        assert mixed[1].tolist() == X.loc[1, ["b", "e", "seen", "site"]].tolist()


def test_a_column_of_two_numbers_is_one_input(table):
    X, y = table
    lower = (80 + 8 * X.pop("b")).round().astype(int).astype(str)
    X["bp"] = (130 + 9 * X["a"]).round().astype(int).astype(str) + "/" + lower
    for rows in X.drop(columns="a"), X.drop(columns="a").to_numpy():
        study = Kiedra(runs=3).fit(rows, y)
        assert study.findings_.selected[-1].endswith("(second number)")
        assert study.get_support(indices=True).tolist() == [2, 6]
        assert (study.model_.predict(rows) == y).mean() > 0.85
        assert WrapperCost(rows, y, SVM(), scaling="standard")([study.get_support()]) > 0.85


@pytest.mark.parametrize("heavy", [1, 2])
def test_class_weights_reach_their_class_inside_a_pipeline(table, heavy):
    X, y = table[0], 1 + (table[1] == "case")
    learner = LogisticRegression(class_weight={heavy: 50, 3 - heavy: 1})
    bare, piped = (
        Kiedra(learner=each, runs=2).fit(X, y).model_.predict(X)
        for each in (learner, make_pipeline(learner))
    )
    np.testing.assert_array_equal(piped, bare)
    assert (piped == heavy).mean() > 0.6
    assert learner.class_weight == {heavy: 50, 3 - heavy: 1}
