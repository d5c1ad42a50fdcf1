from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize_scalar

from orangecontrib.kiedra import scan
from orangecontrib.kiedra.screen.genome import Genome
from orangecontrib.kiedra.screen.mixed_model import Kinship, MixedModel
from tests.genomes import CHROMOSOMES, SNPS, genome


def model_for(rows, factors, seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(factors, rows)) / np.sqrt(factors)).astype(np.float32)
    whole = Genome(values, np.arange(factors) % 3, np.empty(0, int))
    design = np.vstack([np.ones(rows), rng.normal(size=rows)]).astype(np.float32)
    y = rng.normal(size=factors) @ values + rng.normal(size=rows)
    return whole, design, y, MixedModel(Kinship.of(whole, np.arange(rows)), design, y[None])


def covariance(factors, ratio):
    return np.eye(factors.shape[1]) + ratio * factors.T.astype(float) @ factors


def projection(covariance, design):
    inverse = np.linalg.inv(covariance)
    return inverse - inverse @ design.T @ np.linalg.solve(
        design @ inverse @ design.T, design @ inverse
    )


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(30, 90), st.integers(6, 150), st.integers(-1, 2), st.integers(0, 99))
def test_leaving_out_a_chromosome_equals_inverting_the_rest(rows, factors, chromosome, seed):
    whole, design, y, model = model_for(rows, factors, seed)
    rest = covariance(whole.factors[whole.owners != chromosome], model.ratio)
    expected = projection(rest, design) @ y
    np.testing.assert_allclose(model.without(chromosome).residuals[0], expected, atol=2e-3)


@pytest.mark.parametrize("factors", [40, 400])
def test_the_heritability_maximises_the_restricted_likelihood(factors):
    whole, design, y, model = model_for(200, factors, 0)

    def deviance(share):
        V = covariance(whole.factors, share / (1 - share))
        volumes = (
            np.linalg.slogdet(V)[1] + np.linalg.slogdet(design @ np.linalg.solve(V, design.T))[1]
        )
        return 198 * np.log(y @ projection(V, design) @ y) + volumes

    expected = minimize_scalar(deviance, bounds=(0, 0.95)).x
    assert 0.1 < model.heritability == pytest.approx(expected, abs=0.01)


def test_a_rows_polygenic_prediction_is_made_from_the_other_rows():
    whole, design, y, model = model_for(80, 50, 0)
    V = covariance(whole.factors, model.ratio)
    weighted = np.linalg.solve(V, design.T)
    left = y - np.linalg.solve(design @ weighted, y @ weighted) @ design
    expected = V[0, 1:] @ np.linalg.solve(V[1:, 1:], left[1:])
    assert model.polygenic[0, 0] == pytest.approx(expected, abs=0.02)


def test_unrelated_rows_tell_nothing_of_a_rows_own_residual():
    rows, y = 40, np.random.default_rng(0).normal(size=(1, 40))
    whole = Genome((np.eye(rows) - 1 / rows).astype(np.float32), np.zeros(rows, int), np.empty(0))
    with mock.patch.object(MixedModel, "_reml", return_value=0.9):
        model = MixedModel(Kinship.of(whole, np.arange(rows)), np.ones((1, rows), np.float32), y)
    assert abs(model.polygenic).max() < 0.02


def test_only_components_that_the_chromosomes_share_are_ancestry():
    X, population = genome(apart=0.6)
    values, chromosomes = X.to_numpy(np.float32), np.arange(X.shape[1]) // SNPS
    (ancestry,) = Genome.of(lambda snps: values[:, snps], len(X), chromosomes).ancestry()
    assert abs(np.corrcoef(ancestry, population)[0, 1]) > 0.95
    rng, by_chance = np.random.default_rng(0), 0
    for _ in range(10):
        values = np.hstack([rng.permutation(part) for part in np.hsplit(values, CHROMOSOMES)])
        by_chance += len(Genome.of(partial(values.take, axis=1), len(X), chromosomes).ancestry())
    assert not by_chance


def test_a_rare_genotype_in_one_population_is_no_signal():
    (X, population), rng = genome(apart=0.6), np.random.default_rng(0)
    y = rng.random(len(X)) < np.where(population, 0.5, 0.05)
    for at, row in enumerate(np.flatnonzero(y)[::4]):
        X[f"rare{at}"] = np.where(np.arange(len(X)) == row, 2, rng.random(len(X)) < 0.1)
    assert scan(X, y, max_order=1).p_values[CHROMOSOMES * SNPS :].min() > 0.05


def test_many_contigs_are_joined():
    values = genome(100)[0].to_numpy(np.float32)
    whole = Genome.of(lambda snps: values[:, snps], 100, np.arange(values.shape[1]) // 2)
    assert np.bincount(whole.chromosomes).tolist() == [32] * 20


def test_p_values_are_those_of_generalised_least_squares():
    X, rng = genome(400, family=10)[0], np.random.default_rng(0)
    y = stats.zscore(X.to_numpy() @ rng.normal(size=X.shape[1])) + rng.normal(size=len(X))
    null = scan(X, y, max_order=1).evidence.covariates
    snps = null.subjects.candidates[null.subjects.candidates < SNPS]
    centred = X.to_numpy().T - X.to_numpy().T.mean(axis=1, keepdims=True)
    factors = centred[SNPS:] / np.sqrt((centred**2).sum() / len(X))
    P = projection(covariance(factors, 1), null.design)
    x = centred[snps]
    z = x @ P @ y / np.sqrt(np.einsum("ij,jk,ik->i", x, P, x) * (y @ P @ y) / (len(y) - 1))
    line = stats.linregress(stats.chi2.logsf(z**2, 1), null.test_features(snps, trend_only=True))
    assert line.rvalue > 0.97
    assert line.slope == pytest.approx(1, abs=0.15)


def test_a_table_with_no_map_is_cut_where_its_chromosomes_end():
    values = genome(400)[0].to_numpy(np.float32)
    values = np.repeat(values[:, ::SNPS], SNPS, axis=1)  # each chromosome wholly linked
    parts = Genome.of(lambda snps: values[:, snps], 400, np.zeros(values.shape[1], int)).chromosomes
    cuts = np.flatnonzero(np.diff(parts)) + 1
    assert len(set(cuts) & set(range(0, CHROMOSOMES * SNPS, SNPS))) >= 4
