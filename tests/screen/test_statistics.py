from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import OneHotEncoder

from orangecontrib.kiedra.data.source import TableSource
from orangecontrib.kiedra.ranks import MISSING, MOST
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.classes import ClassResponse
from orangecontrib.kiedra.screen.likelihood import fit_terms, measure_synergy
from orangecontrib.kiedra.screen.logistic import RIDGE
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.screen.tables import Table
from orangecontrib.kiedra.screen.tails import log_tail


def subjects_of(X, y, levels=0, kept=()):
    names = tuple(f"x{at}" for at in range(X.shape[1]))
    categories = (tuple(map(str, range(levels))) or None,) * len(names)
    source = TableSource(np.asfortranarray(X, np.float32), names, categories)
    candidates = np.setdiff1d(np.arange(len(names)), kept)
    return Subjects(
        source, ClassResponse(y, y.max() + 1), candidates, np.full(len(source.names), -1), kept
    )


def coded(column):
    rows = np.arange(len(column))
    subjects = subjects_of(column[:, None], rows % 2)
    return subjects.codes([0])[0], subjects.bins([0], rows)[0]


def priors(y):
    return np.repeat((np.bincount(y) / len(y))[:, None], len(y), axis=1)


def synergy(codes, y, size=None):
    lower = tuple(combinations(range(len(codes)), size or len(codes) - 1))
    return measure_synergy(Table.of(np.asarray(codes, np.uint8), lower), y, priors(y))


def main_log_p(X, y, levels=0, kept=()):
    subjects = subjects_of(X, y, levels, kept)
    return NullModel.of(subjects, np.arange(len(y))).test_features(subjects.candidates)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([-1, 0, 0, 0, 0.5, 2, 7, np.nan]), min_size=10, max_size=80))
def test_bins_keep_order_ties_and_gaps(column):
    column = np.array(column)
    (codes, bins), known = coded(column), ~np.isnan(column)
    assert ((codes == MISSING) == ~known).all()
    values, places = np.unique(column[known], return_inverse=True)
    np.testing.assert_array_equal(codes[known], places)
    by_value = [np.unique(bins[column == value]) for value in values]
    assert all(len(each) == 1 for each in by_value)
    assert (np.diff([int(each[0]) for each in by_value]) >= 0).all()
    assert len(np.unique(bins[known])) == min(len(values), 3)


@pytest.mark.parametrize("decimals", [1, 6])
def test_measurements_are_coded_by_their_middle_rank(decimals):
    column = np.random.default_rng(0).normal(size=1000).round(decimals)
    expected = MOST * (stats.rankdata(column) - 0.5) // len(column)
    np.testing.assert_array_equal(coded(column)[0], expected)


@pytest.mark.parametrize("values", [(0, 1, 2), (0, 2), (1, 2), (2,), (0, 1, 2, 3), (-0.0, 0.5, 2)])
def test_genotypes_are_coded_as_any_few_numbers_are(values):
    column = np.random.default_rng(0).choice([*values, np.nan], 200)
    for ours, shifted in zip(coded(column), coded(column + 7), strict=True):
        np.testing.assert_array_equal(ours, shifted)


def test_measurements_fall_into_tertiles():
    column = np.random.default_rng(0).normal(size=300)
    assert np.bincount(coded(column)[1]).tolist() == [100, 100, 100]


def test_log_tail_matches_scipy_and_survives_underflow():
    assert log_tail(30, 4) == pytest.approx(stats.chi2.logsf(30, 4))
    assert log_tail(5000, 2) == pytest.approx(-2500)


def test_two_values_get_the_p_value_of_the_g_test():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 5000)
    y = (rng.random(5000) < 0.45 + 0.1 * x).astype(int)
    table = stats.contingency.crosstab(x, y).count
    expected = stats.chi2_contingency(table, False, "log-likelihood").pvalue
    assert main_log_p(x[:, None], y)[0] == pytest.approx(np.log(expected), rel=0.02)


@pytest.mark.parametrize(
    "effect", [lambda x: x, np.abs, lambda x: 3.0 * (x > 1.7), lambda x: np.sin(2.5 * x)]
)
def test_trends_bends_and_tails_are_seen(effect):
    rng = np.random.default_rng(0)
    x = rng.normal(size=800)
    y = (effect(x) - 1 + rng.logistic(size=800) > 0).astype(int)
    assert main_log_p(np.exp(x)[:, None], y)[0] < np.log(1e-4)


def test_one_category_of_many_is_seen():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 40, 2000)
    y = (rng.random(2000) < 0.3 + 0.5 * (x == 17)).astype(int)
    assert main_log_p(x[:, None], y, levels=40)[0] < np.log(1e-6)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(20, 300), st.floats(0, 20))
def test_the_null_model_is_scikit_learns_ridge_regression(seed, rows, slope):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4)).astype(np.float32)
    score = slope * X[:, 0] + X[:, 1] + rng.logistic(size=rows)
    y = (score > np.quantile(score, 0.7)).astype(int)
    fit = ClassResponse(y, 2).fit(np.vstack([np.ones(rows, np.float32), X.T]).copy("C"))
    oracle = LogisticRegression(C=1 / RIDGE, tol=1e-9, max_iter=1000).fit(X.astype(float), y)
    expected = oracle.predict_proba(X)[:, 1]
    np.testing.assert_allclose(special.expit(fit.predictors[0]), expected, atol=0.03)


@pytest.mark.parametrize(("carriers", "ill"), [(6, 4), (12, 6), (40, 10)])
def test_a_rare_allele_is_about_as_significant_as_by_fishers_test(carriers, ill):
    x, y = np.zeros(2000), np.zeros(2000, int)
    x[:carriers], y[:ill], y[-100:] = 1, 1, 1
    exact = stats.fisher_exact(stats.contingency.crosstab(x, y).count).pvalue
    assert 0.5 < np.exp(main_log_p(x[:, None], y)[0]) / exact < 3


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_main_effects_hold_their_level(share):
    rng = np.random.default_rng(1)
    X = rng.binomial(2, rng.uniform(0.01, 0.5, 20_000), (300, 20_000))
    p = np.exp(main_log_p(X, (np.arange(300) < 300 * share).astype(int)))
    assert 0.002 < (p < 0.01).mean() < 0.012
    assert (p < 0.001).mean() < 0.0015


@pytest.mark.parametrize("classes", [2, 3])
def test_the_fit_reaches_the_likelihood_of_logistic_regression(classes):
    rng = np.random.default_rng(2)
    codes = rng.integers(0, 3, (3, 1500)).astype(np.uint8)
    y = np.digitize(codes[0] * codes[1] - codes[2] + rng.logistic(size=1500), [0, 2][: classes - 1])
    terms = [combine(codes[list(pair)]) for pair in combinations(range(3), 2)]
    design = OneHotEncoder().fit_transform(np.transpose(terms))
    oracle = LogisticRegression(C=1e6, tol=1e-8, max_iter=5000).fit(design, y)
    expected = -log_loss(y, oracle.predict_proba(design), normalize=False)
    assert fit_terms(terms, y, priors(y))[1] == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(
    ("order", "rows", "share"), [(2, 100, 0.5), (3, 150, 0.5), (3, 800, 0.05), (5, 900, 0.5)]
)
def test_synergy_holds_its_level_in_sparse_tables(order, rows, share):
    rng, y = np.random.default_rng(3), (np.arange(rows) < rows * share).astype(int)
    tables = rng.binomial(2, 0.4, (300, order, rows)).astype(np.uint8)
    p = np.exp([synergy(codes, y).log_p for codes in tables])
    assert (p < 0.1).mean() < 0.12


@pytest.mark.parametrize(("classes", "size"), [(2, 1), (2, 2), (3, 1), (3, 2)])
def test_large_tables_get_the_chi_square_tail_of_the_likelihood_ratio(classes, size):
    rng = np.random.default_rng(3)
    codes = rng.integers(0, 3, (3, 20_000))
    y = np.digitize(
        0.2 * (codes.sum(axis=0) % 3) + rng.logistic(size=20_000), [0, 1][: classes - 1]
    )

    def deviance(size):
        terms = [combine(codes[list(part)]) for part in combinations(range(3), size)]
        design = OneHotEncoder().fit_transform(np.transpose(terms))
        model = LogisticRegression(C=1e6, tol=1e-8, max_iter=5000).fit(design, y)
        return 2 * log_loss(y, model.predict_proba(design), normalize=False)

    freedom = {1: 20, 2: 8}[size] * (classes - 1)
    expected = stats.chi2.logsf(deviance(size) - deviance(3), freedom)
    assert synergy(codes, y, size).log_p == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("sizes", "ill"),
    [
        ((1800, 100, 60, 6), (90, 2, 1, 5)),
        ((1700, 140, 80, 8), (85, 6, 0, 5)),
        ((1200, 400, 300, 100), (60, 8, 6, 25)),
        ((40, 40, 40, 40), (30, 10, 9, 31)),
    ],
)
def test_a_sparse_pair_is_about_as_significant_as_by_the_exact_conditional_test(sizes, ill):
    cell = np.repeat(np.arange(4), sizes)
    y = np.concatenate([np.arange(size) < cases for size, cases in zip(sizes, ill, strict=True)])
    tables = np.add(ill, np.outer(np.arange(-100, 101), [1, -1, -1, 1]))
    chances = stats.binom.pmf(tables, sizes, y.mean()).prod(axis=1)
    exact = chances[chances <= chances[100] * (1 + 1e-9)].sum() / chances.sum()
    assert exact < 1e-4
    assert 1 / 3 < np.exp(synergy([cell // 2, cell % 2], y.astype(int)).log_p) / exact < 4


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 4), st.integers(8, 60))
def test_any_tiny_table_has_a_p_value_that_its_rows_can_bear(seed, order, classes, rows):
    rng = np.random.default_rng(seed)
    codes, y = rng.binomial(2, rng.uniform(0.05, 0.6), (order, rows)), np.arange(rows) % classes
    codes[:, :2] = [0, 1]
    for size in (1, order - 1):
        assert np.log(1e-4) < synergy(codes, y, size).log_p <= 0


def test_additive_effects_are_no_synergy_however_strong():
    rng = np.random.default_rng(4)
    codes = rng.integers(0, 3, (2, 5000)).astype(np.uint8)
    for noise in (1, 0):
        y = (2.0 * codes.sum(axis=0) - 4.5 + noise * rng.logistic(size=5000) > 0).astype(int)
        assert synergy(codes, y).log_p > np.log(0.01)


def test_a_perfect_xor_holds_one_bit():
    codes = np.random.default_rng(5).integers(0, 2, (2, 4000)).astype(np.uint8)
    y = (codes[0] ^ codes[1]).astype(int)
    assert synergy(codes, y).bits == pytest.approx(1, abs=0.01)


def test_risks_that_add_are_no_synergy():
    rng = np.random.default_rng(6)
    codes = rng.integers(0, 3, (2, 40_000)).astype(np.uint8)
    y = (rng.random(40_000) < 0.02 + 0.2 * codes.sum(axis=0)).astype(int)
    assert synergy(codes, y).log_p == 0


@pytest.mark.parametrize(("rows", "slope", "offset"), [(400, 3, 0), (150, 8, 0), (1500, 2, -4)])
def test_a_strong_background_neither_hides_effects_nor_invents_them(rows, slope, offset):
    rng = np.random.default_rng(7)
    X = np.c_[rng.normal(size=(rows, 3000)), rng.binomial(2, 0.1, (rows, 3000))]
    covariate = rng.normal(size=rows)
    X[:, :1000] += 2 * covariate[:, None]
    y = (rng.random(rows) < special.expit(slope * covariate + offset)).astype(int)
    p = np.exp(main_log_p(np.c_[covariate, X], y, kept=(0,)))
    assert (p < 0.005).mean() < 0.007
    assert (p[:1000] < 0.005).mean() < 0.012
    assert slope > 3 or (p < 0.05).mean() > 0.01


def test_matched_pairs_hold_the_level():
    rng, pair = np.random.default_rng(8), np.arange(200) // 2
    X = rng.integers(0, 2, (100, 3000))[pair] * rng.integers(0, 3, (200, 3000))
    p = np.exp(main_log_p(np.c_[pair, X], np.arange(200) % 2, levels=100, kept=(0,)))
    assert 0.003 < (p < 0.01).mean() < 0.015


@pytest.mark.parametrize("kept", [(), (0,)])
def test_main_effects_are_those_of_the_rows_with_a_value(kept):
    rng = np.random.default_rng(0)
    covariate, snps = rng.integers(2, size=2000), rng.binomial(2, 0.4, (2000, 3)).astype(float)
    y = 1 * (rng.random(2000) < special.expit(covariate - 2 + 0.4 * snps[:, 0]))
    known = rng.random(2000) < np.where(y, 0.95, 0.3)
    gapped = main_log_p(np.c_[covariate, np.where(known[:, None], snps, np.nan)], y, kept=kept)
    complete = main_log_p(np.c_[covariate, snps][known], y[known], kept=kept)
    np.testing.assert_allclose(gapped[-3:], complete[-3:], rtol=0.1, atol=0.2)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_tables_misfit_is_that_of_weighted_least_squares(size):
    rng, codes = np.random.default_rng(0), np.indices((3, 3, 3, 3)).reshape(4, -1).astype(np.uint8)
    lower = tuple(combinations(range(4), size))
    means, variances = rng.normal(size=81), rng.lognormal(size=81, sigma=2)
    design = OneHotEncoder().fit_transform(np.transpose([combine(codes[list(t)]) for t in lower]))
    scaled = design.toarray() / np.sqrt(variances)[:, None], means / np.sqrt(variances)
    residuals = scaled[1] - scaled[0] @ np.linalg.lstsq(*scaled)[0]
    misfit = means @ Table.of(codes, lower).precision(variances) @ means
    assert misfit == pytest.approx(residuals @ residuals)
