from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import OneHotEncoder

from orangecontrib.kiedra.screen.binning import MISSING, Bins, combine
from orangecontrib.kiedra.screen.likelihood import fit_terms, log_tail, measure_synergy
from orangecontrib.kiedra.screen.main_effects import main_effects


def bins_of(X, levels=0):
    return Bins.of(np.asarray(X, np.float32), np.full(X.shape[1], levels))


def priors(y):
    return np.repeat((np.bincount(y) / len(y))[:, None], len(y), axis=1)


def main_log_p(X, y, levels=0):
    features, rows = np.arange(X.shape[1]), np.arange(len(y))
    return main_effects(bins_of(X, levels), features, rows, y, priors(y))


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([-1, 0, 0, 0, 0.5, 2, 7, np.nan]), min_size=10, max_size=80))
def test_bins_keep_order_ties_and_gaps(column):
    column = np.array(column)
    bins, known = bins_of(column[:, None]), ~np.isnan(column)
    assert ((bins.fine[0] == MISSING) == ~known).all()
    values = np.unique(column[known])
    codes = [np.unique(bins.coarse[0, column == value]) for value in values]
    assert all(len(code) == 1 for code in codes)
    assert (np.diff([int(code[0]) for code in codes]) >= 0).all()
    assert len(np.unique(bins.coarse[0, known])) >= min(len(values), 2)
    assert len(values) > 3 or len(np.unique(bins.coarse[0, known])) == len(values)


def test_measurements_fall_into_tertiles():
    column = np.random.default_rng(0).normal(size=(300, 1))
    assert np.bincount(bins_of(column).coarse[0]).tolist() == [100, 100, 100]


def test_log_tail_matches_scipy_and_survives_underflow():
    assert log_tail(30, 4) == pytest.approx(stats.chi2.logsf(30, 4))
    assert log_tail(5000, 2) == pytest.approx(-2500)


def test_a_category_gets_the_g_test():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, 5000)
    y = (rng.random(5000) < 0.45 + 0.1 * (x == 2)).astype(int)
    table = stats.contingency.crosstab(x, y).count
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert main_log_p(x[:, None], y, levels=5)[0] == pytest.approx(np.log(expected), rel=0.01)


@pytest.mark.parametrize(("carriers", "ill"), [(6, 4), (12, 6), (40, 10)])
def test_a_rare_allele_is_about_as_significant_as_by_fishers_test(carriers, ill):
    x, y = np.zeros(2000), np.zeros(2000, int)
    x[:carriers], y[:ill], y[-100:] = 1, 1, 1
    exact = stats.fisher_exact(stats.contingency.crosstab(x, y).count).pvalue
    assert 0.5 < np.exp(main_log_p(x[:, None], y)[0]) / exact < 5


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
    p = np.exp([measure_synergy(codes, y, priors(y)).log_p for codes in tables])
    assert (p < 0.02).mean() < 0.035


def test_additive_effects_are_no_synergy_however_strong():
    rng = np.random.default_rng(4)
    codes = rng.integers(0, 3, (2, 5000)).astype(np.uint8)
    for noise in (1, 0):
        y = (2.0 * codes.sum(axis=0) - 4.5 + noise * rng.logistic(size=5000) > 0).astype(int)
        assert measure_synergy(codes, y, priors(y)).log_p > np.log(0.01)


def test_a_perfect_xor_holds_one_bit():
    codes = np.random.default_rng(5).integers(0, 2, (2, 4000)).astype(np.uint8)
    y = (codes[0] ^ codes[1]).astype(int)
    assert measure_synergy(codes, y, priors(y)).bits == pytest.approx(1, abs=0.01)


def test_risks_that_add_are_no_synergy():
    rng = np.random.default_rng(6)
    codes = rng.integers(0, 3, (2, 40_000)).astype(np.uint8)
    y = (rng.random(40_000) < 0.02 + 0.2 * codes.sum(axis=0)).astype(int)
    assert measure_synergy(codes, y, priors(y)).log_p == 0


@pytest.mark.parametrize(("rows", "slope", "offset"), [(400, 3, 0), (150, 8, 0), (1500, 2, -4)])
def test_a_strong_background_neither_hides_effects_nor_invents_them(rows, slope, offset):
    rng = np.random.default_rng(7)
    X = np.c_[rng.normal(size=(rows, 3000)), rng.binomial(2, 0.1, (rows, 3000))]
    chance = special.expit(slope * rng.normal(size=rows) + offset)
    y, background = (rng.random(rows) < chance).astype(int), np.array([1 - chance, chance])
    p = np.exp(main_effects(bins_of(X), np.arange(6000), np.arange(rows), y, background))
    assert (p < 0.005).mean() < 0.007
    assert slope > 3 or (p < 0.05).mean() > 0.01


@pytest.mark.parametrize("with_covariate", [False, True])
def test_main_effects_are_those_of_the_rows_with_a_value(with_covariate):
    rng = np.random.default_rng(0)
    covariate, snps = rng.integers(2, size=2000), rng.binomial(2, 0.4, (2000, 3)).astype(float)
    y = 1 * (rng.random(2000) < special.expit(covariate - 1 + 0.4 * snps[:, 0]))
    known = rng.random(2000) < np.where(y, 0.5, 0.95)
    terms = [covariate * with_covariate]

    def log_p(X, rows):
        background = fit_terms([terms[0][rows]], y[rows], priors(y[rows]))[0]
        return main_effects(bins_of(X), np.arange(3), rows, y[rows], background)

    gapped = log_p(np.where(known[:, None], snps, np.nan), np.arange(2000))
    np.testing.assert_allclose(gapped, log_p(snps, np.flatnonzero(known)), rtol=0.05, atol=0.1)
