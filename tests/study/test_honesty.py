import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.study import panel, runs
from orangecontrib.kiedra.study.evaluator import MOST_TRAINING_ROWS


def noise(seed, rows, features):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")


def p_values(findings):
    return {feature.name: feature.p_value for feature in findings.features}


def test_noise_gives_nothing():
    y = np.arange(60) < 35
    studies = [Kiedra(random_state=seed).fit(noise(seed, 60, 80)[1], y) for seed in range(30)]
    empty = [study for study in studies if study.findings_.p_value >= 0.05]
    assert len(empty) >= 27
    for study in empty:
        findings, new = study.findings_, noise(99, 5, 80)[1]
        assert findings.selected == findings.signals == findings.interactions == ()
        assert findings.held_out.score == 0.5
        assert study.model_.predict(new).tolist() == [True] * 5
        np.testing.assert_allclose(study.model_.predict_proba(new)[:, 1], 35 / 60, atol=0.01)


def first_run(monkeypatch, X, y, split):
    """A study's one run on a fixed split, with the sets that the scan proposed to it."""
    seen = []

    def ranked_run(ranker, *arguments):
        seen.append((runs.ranked_run(ranker, *arguments), ranker.proposals))
        return seen[0][0]

    monkeypatch.setattr(panel, "_splits", lambda _: [split])
    monkeypatch.setattr(panel, "ranked_run", ranked_run)
    Kiedra(runs=1).fit(X, y)
    return seen[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_labels_of_held_out_rows_do_not_steer_a_run(monkeypatch, seed):
    rng, X = noise(seed, 500, 10)
    y = (X["x0"] * X["x1"] + 0.5 * X["x2"] + 0.2 * X["x3"] > 0).to_numpy()
    split = np.arange(350), np.arange(350, 500)
    # These labels make the scan of all rows propose a pair that the training rows do not hold.
    forged = np.r_[y[:350], (X["x7"] * X["x8"] > 0)[350:]]
    X.loc[:349, ["x7", "x8"]] *= rng.choice([0.01, 0.01, 0.01, 1], (350, 1))
    (before, _), (after, proposals) = (
        first_run(monkeypatch, X, each, split) for each in (y, forged)
    )
    assert (7, 8) in proposals
    assert (0, 1) in before.ranking.terms
    assert (after.ranking.terms, after.ranking.history) == (
        before.ranking.terms,
        before.ranking.history,
    )
    np.testing.assert_equal(after.by_size, before.by_size)


def test_repeated_patients_are_no_evidence():
    rng, X = noise(1, 40, 15)
    patient = np.repeat(np.arange(40), 8)
    visits, y = X.to_numpy()[patient] + 0.1 * rng.normal(size=(320, 15)), patient % 2
    assert Kiedra().fit(visits, y).findings_.held_out.score > 0.9
    for findings in (
        Kiedra().fit(visits, y, groups=patient).findings_,
        Kiedra().fit(X.to_numpy()[patient], y).findings_,
        Kiedra().fit(pd.DataFrame(visits).assign(patient_id=patient), y).findings_,
    ):
        assert not findings.selected
        assert findings.held_out.low < 0.55


def test_groups_with_mixed_classes_keep_their_power():
    rng, X = noise(2, 400, 10)
    findings = (
        Kiedra().fit(X, rng.random(400) < expit(X["x3"]), groups=np.arange(400) % 8).findings_
    )
    assert findings.confirmed == ("x3",)


def test_a_mirror_of_a_kept_covariate_is_no_finding():
    rng, X = noise(3, 1500, 8)
    X = X.assign(age=X.pop("x0"))
    X = X.assign(mirror=X["age"] + 0.3 * rng.normal(size=1500), older=X["age"] > 0.2)
    y = rng.random(1500) < expit(2 * X["age"] + X["x5"])
    findings = Kiedra(keep=["age"]).fit(X, y).findings_
    assert (findings.selected, findings.discovered) == (("x5", "age"), ("x5",))
    assert min(p_values(findings)["mirror"], p_values(findings)["older"]) > 0.05
    alone = Kiedra(keep=["age"]).fit(X.drop(columns="x5"), y).findings_
    assert alone.selected == ("age",)
    assert alone.p_value > 0.05


def test_synergy_redundancy_and_additive_effects_are_told_apart():
    rng, X = noise(4, 1500, 10)
    X["copy"], X["twin"] = X["x0"] + 0.1 * rng.normal(size=1500), X["x1"]
    y = rng.random(1500) < expit(X["x0"] + X["x1"] + 1.5 * np.sign(X["x2"] * X["x3"]))
    findings = Kiedra().fit(X, y).findings_
    assert {(each.kind, *each.features) for each in findings.interactions} == {
        ("synergy", "x2", "x3"),
        ("redundancy", "x0", "copy"),
        ("redundancy", "x1", "twin"),
    }
    assert set(findings.selected) in ({"x0", "x1", "x2", "x3"}, {"copy", "x1", "x2", "x3"})
    assert max(p_values(findings)["x0"], p_values(findings)["copy"]) < 1e-10
    assert sum(sum(cell.counts) for cell in findings.interactions[0].cells) == 1500


def test_a_baseline_that_tells_only_beside_its_measurement_is_selected():
    rng, X = noise(5, 600, 12)
    y = rng.integers(0, 2, 600)
    X["x1"] = X["x0"] + y + 0.3 * rng.normal(size=600)
    assert Kiedra().fit(X, y).findings_.selected == ("x0", "x1")


def test_leaks_are_not_discovered():
    _, X = noise(6, 200, 6)
    y = np.arange(200) < 100
    findings = Kiedra().fit(X.assign(row=np.arange(200), copy=np.where(y, "a", "b")), y).findings_
    assert not findings.selected
    assert [f.name for f in findings.features if f.role == "left out"] == ["row", "copy"]


@pytest.mark.parametrize("sizes", [[20] * 20, [600, 30], [60, 60, 3]])
def test_many_rare_and_tiny_classes(sizes):
    rng, X = noise(7, sum(sizes), 6)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X["x4"] += 3 * y
    assert Kiedra().fit(X.mask(rng.random(X.shape) < 0.05), y).findings_.selected == ("x4",)


def test_tall_tables_are_sampled_for_learning_and_scored_whole():
    rng, X = noise(8, MOST_TRAINING_ROWS + 2000, 3)
    findings = Kiedra(runs=5).fit(X, X["x1"] + 0.2 * rng.normal(size=len(X)) > 0).findings_
    assert (findings.selected, findings.held_out.rows) == (("x1",), len(X))
    assert any("sample" in note for note in findings.notes)


def test_separate_effects_all_reach_the_panel():
    study = simulate([Effect(1, 0.4), Effect(2, 0.7), Effect(3, 0.7)], 3000, 20)
    findings = Kiedra(runs=5).fit(study.frame.drop(columns="class"), study.frame["class"]).findings_
    assert set(findings.selected) == {name for effect in study.truth for name in effect}
    assert {each.features for each in findings.interactions} == set(study.truth[1:])
    assert min(f.relevance for f in findings.features if f.name in findings.selected) > 0.5
    assert findings.held_out.all_features < findings.held_out.score - 0.03


def test_a_feature_that_acts_only_with_a_covariate_is_found_and_its_mirror_is_not():
    rng, X = noise(9, 1500, 8)
    X["sex"] = rng.integers(0, 2, 1500)
    X["mirror"] = np.where(rng.random(1500) < 0.1, 1 - X["sex"], X["sex"])
    y = rng.random(1500) < expit((2 * X["sex"] - 1) * X["x2"])
    findings = Kiedra(keep=["sex"]).fit(X, y).findings_
    assert findings.confirmed == ("x2",)
    assert "mirror" not in findings.selected
    assert [each.features for each in findings.interactions] == [("x2", "sex")]
    assert p_values(findings)["mirror"] > 0.05


def test_an_oversampled_class_is_no_evidence():
    _, X = noise(10, 315, 10)
    rows = np.r_[np.repeat(np.arange(15), 20), 15:315]
    findings = Kiedra().fit(X.iloc[rows], rows < 15).findings_
    assert not findings.selected
    assert findings.held_out.score < 0.7
