import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from orangecontrib.kiedra import Findings, Kiedra, scan
from orangecontrib.kiedra.data.columns import derived
from orangecontrib.kiedra.data.variants import Variant, variants_of, with_variants
from orangecontrib.kiedra.screen import additive, effects
from orangecontrib.kiedra.stopping import Stopped
from orangecontrib.kiedra.study import landscape, listing
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.export import save_results
from tests.genomes import SNPS, genome
from tests.study.test_genomes import common_snp, letters, outcome

SITE = ["#CHROM", "POS", "ID", "REF", "ALT", "A1", "A1_FREQ", "TEST", "OBS_CT"]


def fitted(X, y, **settings):
    return Kiedra(**{"max_order": 1, "runs": 1, "n_jobs": 1, **settings}).fit(X, y)


def table_of(X, y, **settings):
    return fitted(X, y, **settings).associations_.set_index("ID")


@pytest.fixture(scope="module")
def cohort():
    """SNPs and a covariate that goes with the cause, the cause's name, and their effect."""
    X = genome(600)[0]
    cause = common_snp(X, 100)
    X["smoker"] = (X[cause] + np.random.default_rng(5).normal(size=600) > 1).astype(float)
    return X, cause, 0.6 * X[cause].to_numpy() + 0.5 * X["smoker"].to_numpy()


def regression(kind, y, columns):
    """The last column's effect, its error and its p-value, by statsmodels."""
    columns = np.asarray(columns)
    if kind == "survival":
        fit = sm.PHReg(y["time"], columns, y["event"], ties="efron").fit()
    else:
        fit = (sm.Logit if kind == "classes" else sm.OLS)(y, sm.add_constant(columns))
        fit = fit.fit(disp=0) if kind == "classes" else fit.fit()
    return fit.params[-1], fit.bse[-1], fit.pvalues[-1]


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("measurement", ["BETA", "SE", "T_STAT"]),
        ("classes", ["OR", "LOG(OR)_SE", "Z_STAT"]),
        ("survival", ["HR", "LOG(HR)_SE", "Z_STAT"]),
    ],
)
def test_effects_are_those_of_statsmodels(cohort, kind, columns):
    X, cause, effect = cohort
    y = outcome(kind, effect)
    y = np.exp(y / 3) * 1e4 if kind == "measurement" else y  # which the tests take the log of
    whole = fitted(X, y, keep=["smoker"], kinship=False).associations_
    assert list(whole.columns)[:13] == [*SITE, *columns, "P"]
    table = whole.set_index("ID")
    assert table.loc["rs81", SITE[:2] + SITE[3:6]].tolist() == ["2", 2000, "G", "A", "A"]
    common = table.index[abs(table["A1_FREQ"] - 0.5) < 0.4]
    for name in cause, *common[::25]:
        estimate, error, statistic, p = table.loc[name, [*columns, "P"]]
        estimate = estimate if kind == "measurement" else np.log(estimate)
        expected = regression(kind, y, X[["smoker", name]])
        slack = 1e-3 if kind == "measurement" else 0.01 if name == cause else 0.06
        assert estimate == pytest.approx(expected[0], abs=2 * slack * expected[1])
        assert error == pytest.approx(expected[1], rel=slack)
        assert np.log(p) == pytest.approx(np.log(expected[2]), rel=2 * slack, abs=slack)
        assert statistic == pytest.approx(estimate / error)
        assert table.loc[name, "A1_FREQ"] == pytest.approx(X[name].mean() / 2)


def test_with_a_kinship_it_is_least_squares_with_the_chromosome_left_out():
    X, rng = genome(400, family=20)[0], np.random.default_rng(1)
    y = outcome("measurement", stats.zscore(X.to_numpy() @ rng.normal(size=X.shape[1])))
    table, null = table_of(X, y), scan(X, y, max_order=1).evidence.covariates
    ratio = additive.AdditiveModel.of(null, null.subjects.candidates, {}).mixed.ratio
    assert ratio > 0.3
    kinship = null.subjects.genome
    for at in null.subjects.candidates[::90]:
        others = kinship.factors[kinship.owners != kinship.chromosomes[at]].astype(float)
        covariance = np.eye(len(y)) + ratio * others.T @ others
        fit = sm.GLS(y, np.c_[null.design.T, X.iloc[:, at]], covariance).fit()
        expected = fit.params[-1], fit.bse[-1], fit.pvalues[-1]
        found = table.loc[X.columns[at], ["BETA", "SE", "P"]].tolist()
        assert found == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("kind", ["measurement", "classes", "survival"])
def test_beyond_the_bounded_work_the_approximation_is_close(kind, monkeypatch):
    X, population = genome(600, family=3, apart=0.5)
    cause = common_snp(X, 100)
    y = outcome(kind, 0.7 * X[cause].to_numpy() + population)
    exact = table_of(X, y)
    for name in "_EXACT_WORK", "_TAIL_WORK", "_FITTING_WORK":
        monkeypatch.setattr(effects, name, 0)
    monkeypatch.setattr(additive, "SAMPLED_SNPS", 80)
    rough = table_of(X, y)
    assert rough.loc[cause, "P"] == pytest.approx(exact.loc[cause, "P"], rel=1e-3, abs=0)
    assert 0.98 < rough["NEG_LOG10_P"].corr(exact["NEG_LOG10_P"]) < 1
    assert (rough["NEG_LOG10_P"] / exact["NEG_LOG10_P"]).median() == pytest.approx(1, abs=0.05)


def test_two_genotypes_gaps_dosages_and_duplicates(cohort):
    X, cause, effect = cohort
    y, gaps = outcome("measurement", effect), np.arange(600) % 20 == 0
    added = {
        "haploid": 2.0 * (X[cause] > 0),
        "high": X[cause].clip(1),
        "gapped": X[cause].mask(gaps),
        "dosage": X[cause] * 0.9 + np.linspace(0, 0.2, 600) % 0.01,
        "copy": X[cause],
    }
    sites = {name: Variant("9", at + 1, "T", "C") for at, name in enumerate(added)}
    X = with_variants(X.assign(**added), variants_of(X) | sites)
    table = table_of(X, y, kinship=False)
    assert "smoker" not in table.index
    for name, values in added.items():
        expected = regression("measurement", y, values.fillna(values.mean()).to_frame())
        assert table.loc[name, ["BETA", "SE"]].tolist() == pytest.approx(expected[:2], rel=1e-3)
        assert table.loc[name, "A1_FREQ"] == pytest.approx(values.mean() / 2)
        assert table.loc[name, ["#CHROM", "A1", "OBS_CT"]].tolist() == ["9", "T", values.count()]


def test_letters_and_plain_counts_need_no_map(cohort):
    X, cause, effect = cohort
    X, y = X.drop(columns="smoker"), outcome("measurement", effect)
    mapped = table_of(X, y, kinship=False)
    for plain, alleles in (letters(X), ["A", "G"]), (X.to_numpy(), [".", "."]):
        study = fitted(plain, y, kinship=False)
        row = study.associations_.loc[X.columns.get_loc(cause)]
        assert row[["#CHROM", "POS", "REF", "A1"]].tolist() == ["0", 0, *alleles]
        assert row["BETA"] == pytest.approx(mapped.loc[cause, "BETA"], rel=1e-4)
        (track,) = study.findings_.landscape.tracks
        assert not track.placed
        assert track.positions[np.argmax(track.heights)] == X.columns.get_loc(cause) + 1


@pytest.mark.parametrize("labels", [("control", "case"), ("no", "yes"), ("well", "ill")])
def test_the_odds_are_those_of_the_cases(cohort, labels):
    X, cause, effect = cohort
    y = np.array(labels)[outcome("classes", effect).astype(int)]
    row = table_of(X, y).loc[cause]
    assert row["CASE"] == labels[1]
    assert row["OR"] > 2
    assert row["Z_STAT"] == pytest.approx(stats.norm.isf(row["P"] / 2))


def test_an_allele_that_only_cases_have_keeps_its_p_value(cohort):
    X, _, effect = cohort
    y = outcome("classes", effect)
    X = X.assign(rs0=(y & (np.arange(600) % 8 == 0)).astype(float))
    row = table_of(X, y, kinship=False).loc["rs0"]
    expected = stats.fisher_exact(pd.crosstab(X["rs0"], y)).pvalue
    assert row["NEG_LOG10_P"] == pytest.approx(-np.log10(expected), rel=0.15)
    assert 20 < row["OR"] < 1e5


def test_three_classes_have_pearsons_test_of_a_trend(cohort):
    X, cause, effect = cohort
    y = np.asarray(outcome("three classes", effect))
    table = table_of(X, y, kinship=False)
    assert list(table.columns[-3:]) == ["OBS_CT", "P", "NEG_LOG10_P"]
    assert table["P"].idxmin() == cause
    for name in table.index[table["P"] > 0.01][::50]:
        explained = X[name].groupby(y).transform("mean").var() / X[name].var()
        assert table.loc[name, "P"] == pytest.approx(stats.chi2.sf(600 * explained, 2), rel=0.01)


def test_a_snp_that_a_covariate_explains_has_no_numbers_and_a_perfect_one_has_its_log(cohort):
    X, cause, _ = cohort
    other = common_snp(X, 300)
    y = X[other].to_numpy() + np.random.default_rng(0).normal(0, 0.05, 600)
    table = table_of(X.assign(mirror=2 - X[cause]), y, keep=["mirror"], kinship=False)
    assert table.loc[cause, ["BETA", "SE", "P"]].isna().all()
    assert table.loc[other, "P"] == 1e-300
    assert table.loc[other, "NEG_LOG10_P"] > 500


def test_a_study_with_no_snps_has_no_table():
    X = np.random.default_rng(0).normal(size=(100, 5))
    study = fitted(X, X[:, 0] + X[:, 1] > 0)
    assert study.associations_ is None
    assert study.findings_.landscape is None


def test_workers_change_nothing(cohort):
    X, _, effect = cohort
    y = outcome("classes", effect)
    pd.testing.assert_frame_equal(table_of(X, y), table_of(X, y, n_jobs=2), check_exact=True)


def test_the_findings_hold_the_peaks_and_their_linkage(cohort, monkeypatch):
    monkeypatch.setattr(landscape, "_POINTS", 100)
    monkeypatch.setattr(landscape, "_ACROSS", 20)
    X, cause, effect = cohort
    study = fitted(derived(X.iloc[:, ::-1], X), outcome("measurement", effect), keep=["smoker"])
    shown, heights = study.findings_.landscape, study.associations_["NEG_LOG10_P"]
    assert [track.chromosome for track in shown.tracks] == list("12345678")
    along = np.concatenate([np.add(track.positions, track.offset) for track in shown.tracks])
    assert (np.diff(along) > 0).all()
    assert len(along) < shown.snps / 2
    assert max(shown.tracks[1].heights) == shown.quantiles[0] == round(heights.max(), 3)
    assert shown.threshold == pytest.approx(-np.log10(0.05 / len(heights)), abs=1e-3)
    assert shown.inflation == pytest.approx(
        (study.associations_["T_STAT"] ** 2).median() / 0.455, rel=0.01
    )
    locus = shown.loci[0]
    assert locus.lead == cause
    assert set(locus.track.names) <= set(X.columns[SNPS : 2 * SNPS])
    expected = X[list(locus.track.names)].corrwith(X[cause]) ** 2
    assert locus.r2 == pytest.approx(expected.tolist(), abs=1e-3)


def test_a_very_wide_study_lists_the_features_that_matter(cohort, monkeypatch, tmp_path):
    X, _, effect = cohort
    y, settings = outcome("classes", effect), {"keep": ["smoker"], "max_order": 2, "runs": 2}
    whole = fitted(X, y, **settings).findings_
    monkeypatch.setattr(listing, "MOST_LISTED", 500)
    monkeypatch.setattr(listing, "_BEST", 5)
    findings = fitted(X, y, **settings).findings_
    assert len(findings.features) < 100
    assert findings.feature_count == whole.feature_count == X.shape[1]
    telling = {one for one in whole.features if one.relevance or one.stability or one.confirmed}
    assert telling <= set(findings.features) <= set(whole.features)
    assert summarise(findings) == summarise(whole)
    saved = save_results(findings, tmp_path)
    assert Findings.from_dict(json.loads(saved[0].read_text())) == findings
    assert "641 features" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_stop_during_the_pass_ends_the_study(cohort):
    X, _, effect = cohort
    stages = []
    with pytest.raises(Stopped):
        Kiedra(max_order=1, n_jobs=1).fit(
            X,
            outcome("classes", effect),
            watch=lambda progress: stages.append(progress.stage),
            stop=lambda: sum("SNP" in stage for stage in stages) > 2,
        )
    assert "SNP" in stages[-1]


def test_repeated_rows_count_once(cohort):
    X, cause, effect = cohort
    y = outcome("measurement", effect)
    once = table_of(X, y, kinship=False).loc[cause]
    study = Kiedra(max_order=1, runs=1, kinship=False)
    study.fit(
        derived(pd.concat([X, X], ignore_index=True), X), np.r_[y, y], np.r_[X.index, X.index]
    )
    twice = study.associations_.set_index("ID").loc[cause]
    assert twice[["BETA", "SE"]].tolist() == pytest.approx(once[["BETA", "SE"]].tolist(), rel=0.01)
