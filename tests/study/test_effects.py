import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.description import usual_case
from orangecontrib.kiedra.study.winners_curse import corrected
from tests.genomes import studied
from tests.planted import cohort, planted_outcome


@pytest.mark.parametrize("kind", ["classes", "measurement", "survival"])
def test_effects_and_intervals_agree_with_statsmodels(kind):
    X, y = cohort(kind)
    findings = Kiedra(keep=["age"], runs=3, max_order=1).fit(X, y).findings_
    assert findings.selected == tuple(X.columns)
    table = X.assign(crp=X.crp / X.crp.std(), age=X.age / X.age.std())
    terms = "crp + age + smoker + C(site, Treatment('hip'))"
    if kind == "survival":
        fit = smf.phreg(
            f"time ~ {terms}", table.join(y), status=y.event.to_numpy(), ties="efron"
        ).fit()
    elif kind == "classes":
        fit = smf.logit(f"y ~ {terms}", table.assign(y=1 * (y == "ill"))).fit(disp=0)
    else:
        fit = smf.ols(f"y ~ {terms}", table.assign(y=y)).fit()
    theirs = np.column_stack([fit.params, fit.conf_int()])[-5:]
    effects = {(m.name, e.per): e for m in findings.markers for e in m.effects}
    order = [
        ("smoker", "yes vs no"),
        ("site", "arm vs hip"),
        ("site", "leg vs hip"),
        ("crp", "SD"),
        ("age", "SD"),
    ]
    ours = [(effects[key].estimate, effects[key].low, effects[key].high) for key in order]
    assert ours == pytest.approx(theirs if kind == "measurement" else np.exp(theirs), rel=2e-3)
    by_name = {each.name: each.effect for each in findings.features}
    assert by_name["site"].per == "leg vs hip"
    assert by_name["crp"].unit == pytest.approx(X.crp.std())
    assert by_name["age"].corrected is None
    assert by_name["crp"].corrected.low <= by_name["crp"].low + 1e-9


def test_another_case_class_turns_every_effect_and_measure():
    X, y = cohort("classes")
    usual, turned = (Kiedra(case=case, runs=3).fit(X, y).findings_ for case in (None, "Well"))
    assert (usual.case, turned.case, turned.selected) == ("ill", "well", usual.selected)
    for one, other in zip(usual.features, turned.features, strict=True):
        if one.effect:
            assert one.effect.low == pytest.approx(1 / other.effect.high)
    ours, theirs = (each.held_out.performance.measures for each in (usual, turned))
    assert ours["sensitivity"] == theirs["specificity"]
    with pytest.raises(ValueError, match=r"no class 'sick'.*'ill', 'well'"):
        Kiedra(case="sick").fit(X, y)
    with pytest.raises(ValueError, match="no classes"):
        Kiedra(case=1).fit(*cohort("measurement"))


@pytest.mark.parametrize(
    "classes",
    ["0 *1", "*case control", "*+ -", "*DIE LIVE", "*cancer non-cancer", "benign *malignant"],
)
def test_the_usual_cases(classes):
    (case,) = [label[1:] for label in classes.split() if label[0] == "*"]
    assert usual_case(classes.replace("*", "").split()) == case


def test_a_target_with_no_values_gets_a_sentence():
    with pytest.raises(ValueError, match="target"):
        Kiedra().fit(cohort("classes")[0], pd.Series([None] * 500, dtype="category"))


def test_visits_of_one_patient_do_not_narrow_an_interval():
    X, y = cohort("measurement", 200)
    rng, visits = np.random.default_rng(1), np.repeat(np.arange(200), 4)
    again = X.iloc[visits].reset_index(drop=True)
    again["crp"] += rng.normal(0, 0.1, 800)
    once, often = (
        Kiedra(runs=2, max_order=1, keep=list(X.columns[1:]))
        .fit(*data)
        .findings_.features[0]
        .effect
        for data in ((X, y), (again, y.to_numpy()[visits] + rng.normal(0, 0.1, 800), visits))
    )
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.2)


def test_a_snp_is_per_allele_and_a_product_is_per_unit():
    _, study, (cause, *_) = studied()
    effect = next(each.effect for each in study.findings_.features if each.name == cause)
    assert (effect.kind, effect.per) == ("difference", "copy of A")
    assert effect.low < 0.8 < effect.high
    (pair,) = [each for each in study.findings_.interactions if each.kind == "synergy"]
    assert pair.effect.per == "product of units"
    assert pair.effect.low < 1.2 < pair.effect.high


def test_a_pure_pair_that_is_no_product_has_the_contrast_of_its_combinations():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.binomial(2, 0.5, (1500, 6))).add_prefix("s")
    y = rng.random(1500) < np.where((X.s0 + X.s1) % 2, 0.75, 0.25)
    effect = Kiedra(runs=2, max_order=2).fit(X, y).findings_.interactions[0].effect
    assert effect.per.startswith("high vs low")
    assert effect.low < 9 < effect.high


def test_markers_count_every_row_and_hold_percentiles():
    X, y = cohort("classes")
    X.loc[:19, "crp"], y[490:] = np.nan, None
    findings = Kiedra(runs=2, max_order=1).fit(X, y).findings_
    crp = findings.markers[0]
    assert (crp.name, crp.gaps, findings.unused_rows) == ("crp", 20, 10)
    assert sum(sum(cell.counts) for cell in crp.cells) == 470
    assert crp.boxes[1][2] == pytest.approx(X.crp[y == "ill"].median())


def test_a_study_that_finds_nothing_has_no_effects():
    _, X, y = planted_outcome("measurement")
    findings = Kiedra(runs=2, max_order=1).fit(X, y[::-1].to_numpy()).findings_
    assert not findings.markers
    assert not any(each.effect for each in findings.features)


@given(st.floats(-50, 50), st.floats(-60, 0))
def test_a_correction_draws_towards_no_effect_within_its_limits(z, log_share):
    estimate, low, high = corrected(z, log_share)
    assert low <= estimate <= high
    assert low <= z - 1.959 < z + 1.959 <= high
    assert abs(estimate) <= abs(z)
    assert estimate * z >= 0


def test_corrected_intervals_cover_what_was_selected():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random((200, 500)) < 0.02, 2.5, 0)
    z = truth + rng.normal(size=truth.shape)
    best = np.argsort(-abs(z))[:, :5]
    truth, z = (np.take_along_axis(each, best, 1).ravel() for each in (truth, z))
    estimate, low, high = np.transpose([corrected(each, np.log(5 / 500)) for each in z])
    assert (abs(z - truth) < 1.96).mean() < 0.8
    assert ((low < truth) & (truth < high)).mean() > 0.93
    assert abs(estimate - truth).mean() < abs(z - truth).mean()
