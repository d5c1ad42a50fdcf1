import pickle
from dataclasses import replace

import numpy as np
import pytest
from Orange import classification, modelling
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import Continuize, Discretize, Normalize, SelectBestFeatures
from Orange.regression import LinearRegressionLearner
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import NuSVC

from orangecontrib.kiedra import SVM
from orangecontrib.kiedra.bridge import selection
from orangecontrib.kiedra.bridge.estimators import to_estimator
from orangecontrib.kiedra.bridge.formats import BedReader
from orangecontrib.kiedra.bridge.learners import KiedraLearner, WeightedSVMLearner, orange_model
from orangecontrib.kiedra.bridge.selection import SelectPanel, run_study
from orangecontrib.kiedra.bridge.sources import from_file, from_table, study_tables
from orangecontrib.kiedra.bridge.tables import to_table
from orangecontrib.kiedra.data.design import Design, apply_design
from orangecontrib.kiedra.study.recipe import Recipe
from tests.genomes import write_bed
from tests.planted import TRUTH, noise_table, planted_frame, planted_table

QUICK = Recipe(runs=3)


def test_the_stock_svm_becomes_ours_without_its_iteration_limit():
    stock = modelling.SVMLearner(C=3, kernel="poly", degree=2, gamma=0.5, coef0=1, max_iter=100)
    assert to_estimator(stock) == SVM("poly", 3, 0.5, degree=2, coef0=1, class_weight=None)
    nu = to_estimator(modelling.NuSVMLearner(nu=0.3, max_iter=100, probability=True))
    assert nu.get_params() == NuSVC(nu=0.3, gamma="auto").get_params()
    assert to_estimator(WeightedSVMLearner(SVM(C=2))) == SVM(C=2)


def test_an_orange_learner_scores_as_its_scikit_learn_twin():
    iris = Table("iris")
    X, y = iris.X * [1, 0.1, 0.5, 0.01], np.array(iris.domain.class_var.values)[iris.Y.astype(int)]
    ours = pickle.loads(pickle.dumps(clone(to_estimator(modelling.KNNLearner(n_neighbors=3)))))
    for metric in ("accuracy", "roc_auc_ovr"):
        expected = cross_val_score(KNeighborsClassifier(3), X, y, scoring=metric)
        assert cross_val_score(ours, X, y, scoring=metric) == pytest.approx(expected)


def test_a_learner_does_not_normalise_the_weights_away():
    iris, learner = Table("iris"), classification.SGDClassificationLearner()
    steps = list(learner.preprocessors)
    fitted = to_estimator(learner).fit(iris.X, iris.Y)
    seen = fitted.model_.data_to_model_domain(Table.from_numpy(fitted.domain_, iris.X, iris.Y))
    assert seen.X.std(axis=0) == pytest.approx(iris.X.std(axis=0))
    assert list(learner.preprocessors) == steps


def test_a_regressor_is_refused():
    with pytest.raises(ValueError, match="connect a classifier"):
        to_estimator(LinearRegressionLearner())


def test_a_study_runs_on_naive_bayes():
    recipe = Recipe(learner=to_estimator(classification.NaiveBayesLearner()), runs=2)
    assert "dose" in run_study(recipe, planted_table()).findings_.selected


def test_a_model_applies_to_a_cohort_with_other_orders():
    model = pickle.loads(pickle.dumps(KiedraLearner(QUICK)(planted_table())))
    cohort = planted_table(seed=1)
    labels, chances = model(cohort, model.ValueProbs)
    assert (labels == cohort.Y).mean() > 0.9
    assert (chances.argmax(axis=1) == labels).mean() > 0.9

    site = DiscreteVariable(TRUTH[1], cohort.domain[TRUTH[1]].values[::-1])
    target = DiscreteVariable("class", cohort.domain.class_var.values[::-1])
    columns = np.c_[2 - cohort.get_column(TRUTH[1]), cohort.get_column("dose")]
    other = Table.from_numpy(Domain([site, cohort.domain["dose"]], target), columns, 1 - cohort.Y)
    assert model(other).tolist() == (1 - labels).tolist()
    assert model(other, model.Probs) == pytest.approx(chances[:, ::-1])
    with pytest.raises(ValueError, match="needs the column dose"):
        model(other.transform(Domain([site], target)))


@pytest.mark.parametrize("as_preprocessor", [False, True])
def test_the_selection_is_made_anew_in_each_fold(monkeypatch, as_preprocessor):
    seen, read = [], selection.study_inputs
    monkeypatch.setattr(selection, "study_inputs", lambda t: seen.append(len(t)) or read(t))
    if as_preprocessor:
        arguments = [classification.LogisticRegressionLearner()], SelectPanel(QUICK)
    else:
        arguments = ([KiedraLearner(QUICK)],)
    results = CrossValidation(k=2)(planted_table(), *arguments, suppresses_exceptions=False)
    assert seen == [80, 80]
    assert CA(results)[0] > 0.75


def test_a_model_matches_another_cohorts_alleles(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.binomial(2, 0.4, (200, 3))
    status = 1 + (rng.random(200) < 0.1 + 0.4 * values[:, 0])
    ours = write_bed(tmp_path / "a.bed", values, pheno=status)
    alleles = {"allele_1": ["G"] * 3, "allele_2": ["A"] * 3}
    theirs = write_bed(tmp_path / "b.bed", 2 - values, pheno=status, **alleles)
    ours, theirs = (BedReader(str(path)).read() for path in (ours, theirs))
    model = KiedraLearner(Recipe(runs=2))(ours)
    assert len(set(model(ours))) == 2
    np.testing.assert_array_equal(model(theirs), model(ours))


def test_nothing_found_gives_the_majority_class():
    data = noise_table()
    majority = data.domain.class_var.values.index("well")
    assert set(KiedraLearner(QUICK)(data)(data)) == {majority}
    model = classification.LogisticRegressionLearner()(SelectPanel(QUICK)(data))
    assert set(model(data)) == {majority}


def test_the_weighted_svm_is_as_good_as_the_stock_one():
    learners = [WeightedSVMLearner(SVM()), classification.SVMLearner()]
    results = CrossValidation(k=3)(Table("heart_disease"), learners, suppresses_exceptions=False)
    ours, stock = CA(results)
    assert ours > stock - 0.03


@pytest.mark.parametrize("learner", [None, SVM("linear", class_weight=None)])
def test_the_weighted_svm_with_findings_is_the_studys_model(learner):
    data, cohort = to_table(planted_frame(), "class", keep=["n1"]), planted_table(seed=1)
    study = run_study(Recipe(learner=learner, runs=3, scaling="minmax", random_state=4), data)
    features = tuple(replace(each, relevance=0.0) for each in study.findings_.features)
    model = WeightedSVMLearner(SVM()).on_panel(replace(study.findings_, features=features))(data)
    assert model.panel.features == study.model_.features == (*TRUTH, "n1")
    expected = study.model_.predict_proba(planted_frame(seed=1))
    np.testing.assert_allclose(model(cohort, model.Probs), expected, rtol=1e-12)


def test_the_scorer_serves_oranges_selectors():
    data = planted_table()
    scorer = selection.RelevanceScorer(run_study(QUICK, data).findings_)
    assert scorer(data).tolist() == scorer.score_data(data)[0].tolist()
    assert scorer(data, "dose") == scorer(data, data.domain["dose"]) == scorer(data)[3]
    best = SelectBestFeatures(scorer, k=2)(data)
    assert {each.name for each in best.domain.attributes} == set(TRUTH)


@pytest.mark.parametrize("step", [Normalize(), Discretize(), Continuize()])
@pytest.mark.parametrize("through_study_data", [False, True])
def test_test_data_are_transformed_as_the_training_rows_were(step, through_study_data):
    frames = (planted_frame(seed).eval("dose = 100 + 30 * dose") for seed in (0, 1))
    data, cohort = (to_table(frame, "class") for frame in frames)
    data = step(data)
    expected = run_study(QUICK, data, cohort.transform(data.domain)).findings_.test
    if through_study_data:
        source = from_table(data)
        data = study_tables(source, apply_design(source.frame, Design()))[0]
    study = run_study(QUICK, data, cohort)
    assert study.findings_.test.score == pytest.approx(expected.score, abs=0.02)
    assert (orange_model(study.model_, data.domain, "classes")(cohort) == cohort.Y).mean() > 0.85


def test_a_second_file_is_read_with_the_format_of_the_first(tmp_path):
    def opened(frame):
        typed = frame.assign(dose=[f"{2000 + 600 * dose:,.0f}" for dose in frame["dose"]])
        typed.to_csv(tmp_path / "a.csv", index=False)
        source = from_file(tmp_path / "a.csv")
        return study_tables(source, apply_design(source.frame, Design()))[0]

    data, cohort = opened(planted_frame()), opened(planted_frame(seed=1).query("dose > -1.6"))
    assert cohort.get_column("dose").max() < 5 < data.get_column("dose").min()
    assert run_study(QUICK, data, cohort).findings_.test.score > 0.9
    assert (KiedraLearner(QUICK)(data)(cohort) == cohort.Y).mean() > 0.9


def test_a_tables_own_rows_are_no_test():
    data = Table("titanic")
    with pytest.raises(ValueError, match="Every test row is also a training row"):
        run_study(QUICK, data, data[::7])


def test_weights_are_named_as_ignored():
    data = planted_table().copy()
    with data.unlocked():
        data.set_weights(np.arange(len(data)))
    assert any("weights" in note for note in run_study(QUICK, data).findings_.notes)
