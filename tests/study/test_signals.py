import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from orangecontrib.kiedra import Findings, Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import feature_sheet
from tests.example_study import mentions


def noise(seed, rows, features):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")


def test_copies_of_one_cause_are_one_signal_with_stand_ins():
    rng, X = noise(0, 400, 10)
    X = X.assign(near=X["x0"] + 0.03 * rng.normal(size=400), far=X["x0"] + X["x9"], same=X["x1"])
    findings = Kiedra().fit(X, rng.random(400) < expit(2 * X["x0"] + X["x1"])).findings_
    first, second = findings.signals
    (lead,) = first.features
    assert {lead, *first.stand_ins[lead]} == {"x0", "near"}
    assert (second.features, second.stand_ins) == (("x1",), {"x1": ("same",)})
    assert set(findings.confirmed) == {lead, "x1"} <= set(findings.selected)
    assert Findings.from_dict(findings.to_dict()).signals == findings.signals
    assert "same for x1" in " ".join(summarise(findings))
    assert "<td>x1</td>" in render_report(findings)
    assert feature_sheet(findings).set_index("feature").loc["x1", "stand_ins"] == "same"


def test_the_true_cause_is_the_lead_or_a_stand_in():
    covered = []
    for seed in range(20):
        rng, X = noise(seed, 300, 8)
        X = 0.3 * X + rng.normal(size=(300, 1))
        signal = Kiedra(runs=1).fit(X, rng.random(300) < expit(X["x3"])).findings_.signals[0]
        covered.append("x3" in (*signal.features, *signal.stand_ins[signal.features[0]]))
    assert sum(covered) >= 18


def test_each_member_of_a_set_has_its_own_stand_ins():
    study = simulate([Effect(2)], 1000, 10)
    X, (a, b) = study.frame.drop(columns="class"), study.truth[0]
    X["linked"] = X[a].mask(X.index == 0, (X[a] + 1) % 3)
    (signal,) = Kiedra().fit(X, study.frame["class"]).findings_.signals
    (lead,) = set(signal.features) - {b}
    assert {lead, *signal.stand_ins[lead]} == {a, "linked"}
    assert signal.stand_ins[b] == ()


def test_many_weak_features_join_the_panel_unconfirmed():
    _, X = noise(1, 120, 200)
    y = np.arange(120) % 2
    X.iloc[:, :20] += 0.6 * y[:, None]
    findings = Kiedra().fit(X, y).findings_
    assert len(findings.selected) >= len(findings.confirmed) + 5
    assert np.isin(findings.selected, X.columns[:20]).mean() > 0.8
    assert set(findings.ranking[: len(findings.selected)]) == set(findings.selected)
    assert "not confirmed" in " ".join(summarise(findings))


def test_redundancy_is_reported_only_around_the_panel():
    rng, X = noise(2, 400, 6)
    X = X.assign(near=X["x0"] + 0.2 * X["x1"], idle=X["x5"] + 0.1 * X["x4"], same=X["x3"])
    findings = Kiedra().fit(X, rng.random(400) < expit(3 * X["x0"])).findings_
    assert [each.features for each in findings.interactions] == [("x0", "near")]


@pytest.mark.parametrize(("sites", "label"), [(12, int), (60, int), (60, "c{}".format)])
def test_every_site_is_adjusted_for(sites, label):
    rng, X = noise(3, 2000, 6)
    site, level = rng.integers(0, sites, 2000), rng.normal(size=sites)
    X = X.add(level[site], axis=0).assign(
        site=[label(each) for each in site], m=rng.normal(size=2000)
    )
    y = rng.random(2000) < expit(1.5 * level[site] + 0.4 * X["m"])
    assert Kiedra(keep=["site"], runs=3).fit(X, y).findings_.discovered == ("m",)


def test_mirrors_of_a_bent_covariate_with_gaps_are_not_found():
    rng, X = noise(4, 1500, 5)
    age = rng.normal(size=1500)
    X = X.add(2 * age, axis=0).assign(bent=age**2 + rng.normal(size=1500))
    y = rng.random(1500) < expit(2 * age + age**2 - 1)
    X["age"] = np.where(rng.random(1500) < 0.3, np.nan, age)
    findings = Kiedra(keep=["age"], runs=3).fit(X, y).findings_
    assert findings.selected == ("age",)
    assert mentions(findings, f"{X['age'].count():,} rows", "covariate")


def test_a_covariate_that_one_class_lacks_is_refused():
    _, X = noise(5, 100, 4)
    y = np.arange(100) % 2
    with pytest.raises(ValueError, match="'x0' to adjust for"):
        Kiedra(keep=["x0"]).fit(X.assign(x0=X["x0"].where(y == 1)), y)


def test_an_effect_in_the_top_five_percent_is_found():
    rng, X = noise(6, 300, 9)
    y = rng.random(300) < np.where(X["x4"] > X["x4"].quantile(0.95), 0.95, 0.2)
    assert Kiedra().fit(X, y).findings_.confirmed == ("x4",)


def test_a_feature_that_only_echoes_a_set_is_no_signal_but_a_suppressor_stays_one():
    rng, X = noise(7, 1500, 6)
    X[["x0", "x1"]] = rng.integers(0, 2, (1500, 2))
    differ = X["x0"] != X["x1"]
    y = rng.random(1500) < np.where(differ, 0.85, 0.15)
    X = X.assign(echo=0.4 * differ + X["x2"], marker=X["x3"] + 0.5 * y + 0.5 * X.pop("x4"))
    signals = Kiedra(runs=2).fit(X.drop(columns="x2"), y).findings_.signals
    assert {each.features for each in signals} == {("x0", "x1"), ("marker",), ("x3",)}


@pytest.mark.parametrize("seed", range(3))
def test_the_ranking_begins_with_the_signals_among_tangled_sets(seed):
    rng, X = noise(seed, 1200, 4)
    y = rng.random(1200) < expit(3 * X["x0"] * X["x1"] * X["x2"] + X["x2"] * X["x3"])
    mixed = X.to_numpy() @ rng.normal(size=(4, 6))
    findings = Kiedra(runs=2).fit(np.c_[X, mixed], y).findings_
    assert any(len(each.features) > 1 for each in findings.signals)
    assert set(findings.ranking[: len(findings.confirmed)]) == set(findings.confirmed)
