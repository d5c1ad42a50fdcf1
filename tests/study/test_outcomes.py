"""Whole studies of a measurement and of survival."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

from orangecontrib.kiedra import EBNA, PBIL, UMDA, Findings, Kiedra, UMDAc
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.export import save_results
from orangecontrib.kiedra.views.methods import describe_methods
from tests.planted import planted_outcome

TRUTH = {"E1_1", "E2_1", "E2_2"}
METRICS = {"measurement": ("r2", 0.4), "survival": ("concordance", 0.72)}
both = pytest.mark.parametrize("outcome", METRICS)


@both
def test_a_study_finds_the_truth_and_scores_as_it_predicts(outcome, tmp_path):
    (_, X, y), (metric, least) = planted_outcome(outcome, rows=1600), METRICS[outcome]
    study = Kiedra().fit(X[:800], y[:800], test=(X[780:], y[780:]))
    findings = study.findings_
    assert {frozenset(each.features) for each in findings.signals} == {
        frozenset({"E1_1"}),
        frozenset({"E2_1", "E2_2"}),
    }
    assert set(findings.selected) == TRUTH
    assert (findings.outcome, findings.held_out.metric, findings.test.rows) == (
        outcome,
        metric,
        800,
    )
    assert least < findings.held_out.score == pytest.approx(findings.test.score, abs=0.07)
    assert findings.held_out.low < findings.held_out.score < findings.held_out.high
    assert Findings.from_dict(findings.to_dict()) == findings
    assert outcome in " ".join(summarise(findings))
    assert "logistic" not in describe_methods(findings)
    assert "report.html" in [path.name for path in save_results(findings, tmp_path)]

    predicted = study.model_.predict(X[800:])
    if outcome == "survival":
        assert np.corrcoef(predicted, y["time"][800:])[0, 1] < -0.2
    else:
        assert predicted.mean() == pytest.approx(y[800:].mean(), abs=0.15)
    with pytest.raises(ValueError, match="Only classes"):
        study.model_.predict_proba(X)


@both
def test_noise_gives_nothing(outcome):
    (_, X, y), order = planted_outcome(outcome), np.random.default_rng(0).permutation(800)
    study = Kiedra().fit(X, y.iloc[order])
    assert not study.findings_.selected
    assert study.findings_.held_out.score == pytest.approx(
        study.findings_.held_out.chance, abs=0.01
    )
    assert np.ptp(study.model_.predict(X)) == 0


@both
@pytest.mark.parametrize("optimizer", [UMDA(), EBNA(), PBIL(), UMDAc()])
def test_every_kind_of_optimizer_works(outcome, optimizer):
    _, X, y = planted_outcome(outcome)
    assert set(Kiedra(optimizer, runs=2).fit(X, y).findings_.confirmed) == TRUTH


@both
def test_the_papers_protocol_works(outcome):
    _, X, y = planted_outcome(outcome)
    findings = Kiedra.paper(runs=3).fit(X.iloc[:, :6].assign(E1_1=X["E1_1"]), y).findings_
    assert "E1_1" in findings.selected


@both
def test_a_five_way_effect_is_found(outcome):
    study = simulate([Effect(5, 1.2)], 3000, 12, outcome=outcome, frequencies=(0.5, 0.5))
    findings = Kiedra(runs=2).fit(study.frame.iloc[:, :12], study.frame.iloc[:, 12:]).findings_
    assert [each.features for each in findings.signals] == list(study.truth)


@both
def test_a_mirror_of_a_covariate_is_not_found_and_a_near_copy_stands_in(outcome):
    (_, X, y), rng = planted_outcome(outcome), np.random.default_rng(0)
    X = X.assign(mirror=X["E1_1"] + rng.normal(0, 0.3, 800))
    assert set(Kiedra(keep=["E1_1"], runs=2).fit(X, y).findings_.discovered) == {"E2_1", "E2_2"}
    X = X.assign(mirror=np.r_[(X["E1_1"][:1] + 1) % 3, X["E1_1"][1:]])
    stand_ins = Kiedra(runs=2).fit(X, y).findings_.stand_ins
    assert stand_ins.get("E1_1") == ("mirror",) or stand_ins["mirror"] == ("E1_1",)


@both
def test_visits_of_one_patient_are_no_evidence(outcome):
    (_, _, y), rng = planted_outcome(outcome, rows=50), np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(50), 6))
    X = rng.normal(size=(50, 20))[patient] + rng.normal(0, 0.2, (300, 20))
    findings = Kiedra().fit(X, y.iloc[patient], patient).findings_
    assert not findings.selected
    assert any("count 50 independent rows" in note for note in findings.notes)


def test_other_learners_work_and_the_wrong_kind_is_refused():
    _, X, y = planted_outcome("measurement")
    trees = ExtraTreesRegressor(20, min_samples_leaf=5)
    assert Kiedra(learner=trees, runs=2).fit(X, y).findings_.held_out.score > 0.3
    with pytest.raises(ValueError, match="use a regressor"):
        Kiedra(learner=LogisticRegression()).fit(X, y)
    _, X, y = planted_outcome("survival", rows=500)
    y, forest = Surv.from_dataframe("event", "time", y), RandomSurvivalForest(8, min_samples_leaf=9)
    assert Kiedra(learner=forest, runs=2).fit(X, y).findings_.held_out.score > 0.6
    with pytest.raises(ValueError, match="censored times"):
        Kiedra(learner=Ridge()).fit(X, y)


def test_a_few_wild_outcomes_and_the_unit_change_little():
    _, X, y = planted_outcome("measurement")
    clean = Kiedra().fit(X, y).findings_
    wild = Kiedra().fit(X, pd.Series(np.r_[1e9, -1e8, 5e7, 1e4 * y[3:]])).findings_
    assert wild.selected == clean.selected
    assert wild.held_out.score == pytest.approx(clean.held_out.score, abs=0.05)


@pytest.mark.parametrize(
    ("file", "known"),
    [("gbsg2", {"pnodes", "progrec"}), ("veterans", {"Karnofsky_score", "Celltype"})],
)
def test_known_prognostic_factors_are_confirmed(shared_data, file, known):
    frame = pd.read_csv(shared_data / "survival" / f"{file}.csv")
    study = Kiedra().fit(frame.drop(columns="event"), frame["event"])
    assert known <= set(study.findings_.confirmed)
    assert "time" not in study.get_feature_names_out()
