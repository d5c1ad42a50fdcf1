import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.study import bench, runs


def noise(seed, rows, features):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")


def p_values(findings):
    return {feature.name: feature.p_value for feature in findings.features}


def test_noise_gives_nothing_although_the_search_scores_well():
    y = np.arange(60) < 35
    studies = [Kiedra(random_state=seed).fit(noise(seed, 60, 80)[1], y) for seed in range(16)]
    findings = [study.findings_ for study in studies]
    assert not any(each.selected or each.interactions for each in findings)
    assert np.mean([each.search_score for each in findings]) > 0.7
    assert np.mean([each.held_out.score for each in findings]) == pytest.approx(0.5, abs=0.05)
    assert set(studies[0].model_.predict(noise(9, 20, 80)[1])) == {"True"}


def test_the_labels_of_held_out_rows_do_not_steer_a_run(monkeypatch):
    rng, X = noise(0, 200, 10)
    y = (X["x0"] * X["x1"] + X["x2"] > 0).to_numpy()
    calls, run = [], runs.run
    monkeypatch.setattr(
        "orangecontrib.kiedra.study.conduct.run", lambda *a: calls.append(a) or run(*a)
    )
    Kiedra(runs=1).fit(X, y)
    design, _, (_, held_out), *_ = calls[0]
    before = run(*calls[0])
    design.bench.data.labels[held_out] = rng.integers(0, 2, len(held_out))
    after = run(*calls[0])
    assert after.record.held_out_score != before.record.held_out_score
    assert (after.record.weights, after.record.history) == (
        before.record.weights,
        before.record.history,
    )
    np.testing.assert_array_equal(after.predictions.margins, before.predictions.margins)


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
    assert findings.selected == ("x3",)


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
    rng, X = noise(8, bench.MOST_ROWS + 2000, 3)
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
    assert findings.selected == ("x2", "sex")
    assert [each.features for each in findings.interactions] == [("x2", "sex")]
    assert p_values(findings)["mirror"] > 0.05


def test_an_oversampled_class_is_no_evidence():
    _, X = noise(10, 315, 10)
    rows = np.r_[np.repeat(np.arange(15), 20), 15:315]
    findings = Kiedra().fit(X.iloc[rows], rows < 15).findings_
    assert not findings.selected
    assert findings.held_out.score < 0.7
