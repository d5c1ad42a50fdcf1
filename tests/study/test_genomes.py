import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.variants import Variant
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import feature_sheet
from tests.genomes import SNPS, common_snp, genome, outcome, studied, write_bed


def letters(X):
    return pd.DataFrame(np.array(["AA", "AG", "GG"])[np.asarray(X, int)])


@pytest.mark.parametrize("kind", ["classes", "three classes", "measurement", "survival"])
def test_ancestry_alone_is_no_finding(kind):
    X, population = genome(apart=0.6)
    y = outcome(kind, 1.5 * population)
    assert scan(X, y, max_order=1, kinship=False).evidence.signals
    findings = Kiedra(max_order=2, runs=3).fit(X, y).findings_
    assert not findings.selected
    assert findings.kinship.inflation_before > 5 > 1.5 > findings.kinship.inflation_after
    assert findings.held_out.baselines["ancestry"] > findings.held_out.chance + 0.1
    assert "with ancestry alone" in " ".join(summarise(findings))
    assert Findings.from_dict(json.loads(json.dumps(findings.to_dict()))) == findings


@pytest.mark.parametrize("table", ["mapped", "plain", "letters"])
def test_relatives_give_no_signal_on_chromosomes_without_a_cause(table):
    X, half = genome(600, family=30)[0], 4 * SNPS
    effect = X.iloc[:, :half].to_numpy() @ np.random.default_rng(1).normal(size=half)
    y = outcome("measurement", 1.5 * stats.zscore(effect))
    X = {"mapped": X, "plain": X.to_numpy(), "letters": letters(X)}[table]
    assert (scan(X, y, max_order=1, kinship=False).p_values[half:] < 0.05).sum() > 10
    assert (scan(X, y, max_order=1).p_values[half:] > 0.05).all()


def test_a_cause_is_one_signal_with_its_place_and_no_links_to_its_neighbours():
    X, population = genome(apart=0.6)
    cause = common_snp(X, SNPS + 30)
    y = outcome("measurement", X[cause].to_numpy() + 2 * population)
    findings = Kiedra(max_order=2, runs=3).fit(X, y).findings_
    assert [signal.features for signal in findings.signals] == [(cause,)]
    assert not [each for each in findings.interactions if cause in each.features]
    position = 1000 * (int(cause[2:]) % SNPS + 1)
    described = feature_sheet(findings).set_index("feature").loc[cause]
    assert described[["chromosome", "position", "allele"]].tolist() == ["2", position, "A"]
    assert f"<td>2:{position}</td>" in render_report(findings)


def test_tags_of_an_untyped_cause_are_no_interaction():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 2, 2000)) < 0.5
    X = pd.DataFrame(rng.binomial(2, 0.4, (2000, 10))).add_prefix("n")
    # The cause lies on the haplotypes that have both tags.
    X = X.assign(a=first.sum(0), b=second.sum(0), cause=(first & second).sum(0))
    X["near"] = np.where(rng.random(2000) < 0.7, X["cause"], rng.permutation(X["cause"]))
    y = outcome("measurement", 1.5 * X["cause"].to_numpy())
    X = X.drop(columns="cause")
    assert scan(X, y, max_order=2).interactions  # so few numbers need not be SNPs
    evidence = scan(letters(X), y, max_order=2).evidence
    assert evidence.signals
    assert all(len(found.features) == 1 for found in evidence.signals)


def test_a_pair_on_two_chromosomes_is_found_among_relatives():
    X = genome(600, family=10)[0]
    pair = common_snp(X, 20), common_snp(X, 3 * SNPS + 20)
    effect = np.prod(stats.zscore(X[list(pair)].to_numpy()), axis=1)
    found = scan(X, outcome("measurement", 0.6 * effect), max_order=2).interactions
    assert [tuple(X.columns[list(each.features)]) for each in found] == [pair]


def test_a_pair_that_only_ancestry_makes_go_together_is_no_locus():
    X, study, (_, *pair) = studied(mapped=False)
    assert abs(X[pair[0]].corr(X[pair[1]])) > 0.3
    names = tuple(f"x{X.columns.get_loc(name)}" for name in pair)
    assert names in [each.features for each in study.findings_.interactions]


def test_a_pair_that_goes_together_among_cases_only_is_still_an_interaction():
    rng = np.random.default_rng(0)
    X, y = rng.binomial(2, 0.5, (2000, 6)), np.arange(2000) < 1000
    X[y, 1] = np.where(rng.random(1000) < 0.9, X[y, 0], X[y, 1])
    assert [each.features for each in scan(letters(X), y, max_order=2).interactions] == [(0, 1)]


@pytest.mark.parametrize("rows", [10, 25])
@pytest.mark.parametrize("kind", ["classes", "measurement", "survival"])
def test_a_genome_of_very_few_rows_with_gaps(rows, kind):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((rows, 700)) < 0.05, np.nan, rng.binomial(2, 0.4, (rows, 700)))
    findings = Kiedra(runs=2).fit(X, outcome(kind, np.zeros(rows), 1)).findings_
    assert findings.kinship.snps > 600
    assert not findings.selected


def test_columns_of_zero_and_one_are_not_taken_for_a_genome():
    X = np.random.default_rng(0).integers(0, 2, (100, 600))
    assert Kiedra(max_order=1, runs=2).fit(X, X[:, 0] + X[:, 1] > 0).findings_.kinship is None


@pytest.mark.parametrize("stated", [True, False])
def test_snps_on_x_and_y_are_tested_given_sex(tmp_path, stated):
    rng, is_male = np.random.default_rng(0), np.arange(600) % 2 == 0
    values = rng.binomial(2, 0.4, (600, 45)).astype(float)
    values[is_male, 10:] = 2 * rng.binomial(1, 0.4, (300, 35))
    values[~is_male, 40:] = np.nan
    path = write_bed(
        tmp_path / "a.bed",
        values,
        chromosome=["1"] * 10 + ["chrX"] * 30 + ["24"] * 5,
        sex=np.where(is_male, 1, 2) * stated,
        pheno=1 + (rng.random(600) < 0.2 + 0.5 * is_male),
    )
    findings = Kiedra(runs=2).fit(*split_roles(read_table(path))).findings_
    assert findings.selected == findings.kept == ("SEX",)
    assert all(each.role != "left out" for each in findings.features)


def test_a_second_cohort_is_matched_by_allele(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.binomial(2, 0.4, (400, 5))
    status = 1 + (rng.random(400) < 0.1 + 0.4 * values[:, 0])

    def cohort(name, copies, counted="A", other="G"):
        alleles = {"allele_1": [counted] * 5, "allele_2": [other] * 5}
        return split_roles(read_table(write_bed(tmp_path / name, copies, pheno=status, **alleles)))

    model = Kiedra(runs=2).fit(*cohort("a.bed", values)).model_
    expected = model.predict(cohort("a.bed", values)[0])
    assert len(set(expected)) == 2
    for other in (2 - values, "G", "A"), (values, "T", "C"), (2 - values, "c", "t"):
        np.testing.assert_array_equal(model.predict(cohort("b.bed", *other)[0]), expected)
    with pytest.raises(ValueError, match=r"'rs0'.* other alleles"):
        model.predict(cohort("b.bed", values, "A", "C")[0])


@pytest.mark.parametrize(
    ("ours", "theirs", "swapped"),
    [
        (("A", "T"), ("A", "T"), False),
        (("A", "T"), ("T", "A"), True),
        (("A", ""), ("G", ""), True),
        (("A", "G"), ("", "G"), False),
        (("A", "G"), ("", "A"), True),
        (("AT", "A"), ("A", "AT"), True),
        (("A", "G"), ("A", "T"), None),
    ],
)
def test_alleles_that_are_ambiguous_or_partly_unknown(ours, theirs, swapped):
    assert Variant("1", 1, *ours).is_swapped_in(Variant("1", 1, *theirs)) is swapped


def test_rare_and_badly_called_snps_are_left_out_and_named(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.binomial(2, 0.4, (200, 4)).astype(float)
    values[:, 0], values[:30, 1] = np.arange(200) < 4, np.nan
    path = write_bed(tmp_path / "a.bed", values, pheno=rng.integers(1, 3, 200))
    notes = " ".join(Kiedra(runs=2).fit(*split_roles(read_table(path))).findings_.notes)
    assert "under 5 copies of its minor allele: 'rs0'." in notes
    assert "called in under 90% of rows: 'rs1'." in notes
