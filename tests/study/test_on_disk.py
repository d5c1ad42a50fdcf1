import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.data import dataset
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.screen import pruning
from orangecontrib.kiedra.study.summary import summarise
from tests.genomes import SNPS, common_snp, genome, outcome, write_genome


def features(path, snp_columns=0):
    return split_roles(read_table(path, snp_columns=snp_columns))[0]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    X = genome(600, family=5, apart=0.3)[0]
    return X, write_genome(tmp_path_factory.mktemp("genome") / "a.bed", X)


@pytest.mark.parametrize("kinship", [True, False])
@pytest.mark.parametrize("kind", ["three classes", "measurement", "survival"])
def test_a_study_finds_on_disk_what_it_finds_in_columns(cohort, kind, kinship):
    X, path = cohort
    cause, *pair = (common_snp(X, start) for start in (30, 2 * SNPS + 20, 5 * SNPS + 20))
    y = outcome(kind, X[cause].to_numpy() + np.prod(stats.zscore(X[pair].to_numpy()), axis=1))
    packed, plain = (
        Kiedra(max_order=2, runs=2, kinship=kinship).fit(features(path, most), y).findings_
        for most in (0, 1000)
    )
    assert {(cause,), tuple(pair)} <= {each.features for each in packed.signals}
    for ours, theirs in zip(packed.signals, plain.signals, strict=True):
        # On disk, stand-ins are sought on the lead's own chromosome.
        assert ours.stand_ins == {
            lead: tuple(name for name in others if int(name[2:]) // SNPS == int(lead[2:]) // SNPS)
            for lead, others in theirs.stand_ins.items()
        }
        assert ours.p_value == pytest.approx(theirs.p_value, rel=1e-3, abs=0)
    assert (packed.kinship, packed.coverage, packed.power) == (plain.kinship, {2: 1}, plain.power)
    assert packed.held_out.score == pytest.approx(plain.held_out.score, abs=0.05)


def test_rough_p_values_on_disk_follow_the_exact_ones(cohort):
    y = outcome("classes", np.zeros(600))
    packed, plain = (
        scan(features(cohort[1], most), y, max_order=1, kinship=False).evidence.alone
        for most in (0, 1000)
    )
    assert np.corrcoef(packed, plain)[0, 1] > 0.98
    assert (packed != plain).any()


def test_too_many_pairs_are_pruned_and_each_signal_meets_every_snp(tmp_path, monkeypatch):
    path = write_genome(tmp_path / "a.bed", X := genome(1200)[0][:600])  # one population
    monkeypatch.setattr(pruning, "MOST_CELLS", 2 * len(X))
    monkeypatch.setattr(dataset, "_MODEL_SNPS", 100)
    cause, partner = common_snp(X, 30), common_snp(X, 4 * SNPS + 20)
    both = stats.zscore(X[[cause, partner]].to_numpy())
    y = outcome(
        "measurement", both[:, 0] + 0.4 * both.prod(axis=1) + X[common_snp(X, 7 * SNPS)].values
    )
    found = scan(features(path), y, max_order=1)
    names = found.evidence.null.subjects.features.names
    assert names.index(partner) not in pruning.searched(found.evidence, 1)
    findings = Kiedra(max_order=2, runs=2).fit(features(path), y).findings_
    assert (cause, partner) in [each.features for each in findings.interactions]
    assert findings.coverage[2] < 0.01
    assert "even sample of" in " ".join(findings.notes)
    assert "among 2 features" in next(each for each in summarise(findings) if "power" in each)


def test_a_model_and_a_test_cohort_read_other_files_by_allele(cohort, tmp_path):
    X, path = cohort
    cause = common_snp(X, 30)
    y = outcome("measurement", 2 * X[cause].to_numpy())
    first, other = features(path), write_genome(tmp_path / "b.bed", 2 - X, "G", "A")
    study = Kiedra(max_order=1, runs=2).fit(first[:400], y[:400], test=(features(other), y))
    plain = Kiedra(max_order=1, runs=2).fit(first[:400], y[:400], test=(features(other, 1000), y))
    assert plain.findings_.test == study.findings_.test
    assert (study.findings_.test.rows, study.findings_.confirmed) == (200, (cause,))
    assert study.findings_.test.score > 0.4
    for new in features(other), features(other, 1000):
        np.testing.assert_allclose(study.model_.predict(new), study.model_.predict(first))
    fewer = features(write_genome(tmp_path / "c.bed", X.drop(columns=cause)))
    with pytest.raises(ValueError, match=f"test genotypes lack '{cause}'"):
        Kiedra().fit(first[:400], y[:400], test=(fewer, y))


def test_a_pipeline_gets_the_selected_snps_as_numbers(cohort):
    X, path = cohort
    cause = common_snp(X, 30)
    y, study = outcome("measurement", 2 * X[cause].to_numpy()), Kiedra(max_order=1, runs=2)
    assert (
        cross_val_score(make_pipeline(study, LinearRegression()), features(path), y, cv=2).min()
        > 0.4
    )
    selected = study.set_output(transform="pandas").fit_transform(features(path), y)
    pd.testing.assert_series_equal(selected[cause], X[cause], check_dtype=False)
