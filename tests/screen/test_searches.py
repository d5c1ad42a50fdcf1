from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from orangecontrib.kiedra.screen import counting, probing
from orangecontrib.kiedra.screen.bits import overlaps, pack
from orangecontrib.kiedra.screen.extending import extend
from orangecontrib.kiedra.screen.plan import Planner
from orangecontrib.kiedra.screen.rescoring import table_scores
from orangecontrib.kiedra.screen.tallies import votes_of, whole_votes


def planted(features, members, rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 3, (features, rows)).astype(np.uint8)
    y = rng.random(rows) < np.where(codes[list(members)].sum(axis=0) % 3 == 0, 0.9, 0.3)
    return codes, (y - y.mean())[None]


def sets_of(best):
    return [
        tuple(sorted(row[row >= 0])) for row in best.sets[np.argsort(-best.scores)] if row[0] >= 0
    ]


def planner_for(rows, features, agreement=0.38):
    return Planner(rows, features, rows, 1, 3, agreement, 1, 1.38 * rows, rows, rows**2 / 2)


def score_by_definition(codes, residuals, members):
    """Each feature's centred, orthonormal contrasts, multiplied within the cells of the base."""
    *base, j, k = members
    own = {}
    for feature in (j, k):
        marks = np.c_[np.ones(codes.shape[1]), codes[feature] == 1, codes[feature] == 2]
        own[feature] = np.linalg.qr(marks)[0] * np.sqrt(len(marks))
    cell = 3 ** np.arange(len(base)) @ codes[base]
    parts, freedom = np.zeros((3, 3)), 0
    for weights in whole_votes(residuals):
        damping = 4 * (weights**4).sum() / (weights**2).sum()
        for rows in (cell == each for each in np.unique(cell)):
            variance = (weights[rows] ** 2).sum()
            parts += ((own[j][rows].T * weights[rows]) @ own[k][rows]) ** 2 / (variance + damping)
            freedom += variance / (variance + damping)
    together = np.sqrt(parts[1:, 1:].sum()) - np.sqrt(4 * freedom)
    return max(together, np.sqrt(parts.sum()) - np.sqrt(9 * freedom))


def test_overlaps_match_a_matrix_product():
    rng = np.random.default_rng(0)
    columns, two, weights = rng.random((64, 384)) < 0.4, rng.random((2, 384)) < 0.5, [1, -2, 0.5]
    out = np.zeros((2, 64), np.float32)
    overlaps(pack(columns).T.copy(), pack(two), np.float32(weights), 32, 64, out)
    np.testing.assert_allclose(out[:, 32:], (two * np.repeat(weights, 128)) @ columns[32:].T)
    assert not out[:, :32].any()


@pytest.mark.parametrize("features", [5, 6, 13, 18])
@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_shards_together_score_every_set(order, features):
    votes = votes_of(*planted(features, (0, 1), rows=60))
    listed = [s for at in range(7) for s in sets_of(counting.count(votes, order, at, 7, 20_000))]
    assert set(listed) == set(combinations(range(features), order))
    assert order == 5 or len(listed) == len(set(listed))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 3), st.sampled_from([200, 2500]))
def test_extensions_have_the_scores_of_the_definition(seed, size, contrasts, rows):
    rng = np.random.default_rng(seed)
    codes = rng.binomial(2, rng.uniform(0.4, 0.6, (140, 1)), (140, rows)).astype(np.uint8)
    residuals = rng.standard_t(5, (contrasts, rows)) * (rng.random((contrasts, rows)) < 0.8)
    sets = rng.choice(140, (1, size), replace=False)
    best = extend(votes_of(codes, residuals), sets, False, 140 - size)
    assert len(set(sets_of(best))) == 140 - size
    expected = [score_by_definition(codes, residuals, row[row >= 0]) for row in best.sets[::9]]
    np.testing.assert_allclose(best.scores[::9], expected, atol=2e-3)


def test_rounding_keeps_the_sum_and_most_of_the_residuals():
    residuals = np.random.default_rng(0).lognormal(size=(1, 2000))
    residuals -= residuals.mean()
    assert whole_votes(residuals).sum() == 0
    assert np.corrcoef(whole_votes(residuals), residuals)[0, 1] > 0.95


@pytest.mark.parametrize("members", [(0, 599), (127, 128), (3, 300, 598), (0, 1, 2)])
def test_counting_ranks_the_true_set_first_across_tiles(members):
    codes, residuals = planted(600, members, rows=300)
    best = counting.count(votes_of(codes, residuals), len(members), 0, 1, 4)
    assert sets_of(best)[0] == members


def test_a_pure_set_is_rescored_by_its_top_order_term():
    codes = np.random.default_rng(0).integers(0, 3, (3, 9000)).astype(np.uint8)
    signs = np.where(
        np.random.default_rng(1).random(9000) < 0.48 + 0.06 * (codes.sum(0) % 3 == 0), 1.0, -1
    )

    def misfit(terms):
        design = np.hstack([np.eye(27)[3 ** np.arange(len(t)) @ codes[list(t)]] for t in terms])
        return ((signs - design @ np.linalg.lstsq(design, signs)[0]) ** 2).sum()

    expected = stats.chi2.sf(misfit(combinations(range(3), 2)) - misfit([(0, 1, 2)]), 8)
    score = table_scores(codes, signs[None], np.array([[0, 1, 2, -1, -1]]))[0]
    assert score == pytest.approx(stats.norm.isf(expected), rel=0.04)


@pytest.mark.parametrize("members", [(5, 33, 69), (0, 1, 31, 32), (2, 17, 18, 40, 66)])
def test_probes_find_the_true_set(members):
    codes, residuals = planted(70, members, rows=2500)
    probes, seed = probing.Probes(5, 4096, 3.5), np.random.SeedSequence(0)
    best = probing.probe(probing.probe_table(codes), residuals, probes, 3000, 5, seed, 4)
    assert sets_of(best)[0] == members


def test_coverage_is_the_share_of_sets_that_random_bases_reach():
    planner = planner_for(3000, 300)
    steps = [step for step in planner.steps(5, 0.2) if step.probes]
    rng, missed = np.random.default_rng(0), np.ones(400, bool)
    for step in steps:
        inside = rng.hypergeometric(5, 295, step.probes.base, (400, step.count))
        missed &= (inside < 3).all(axis=1)
    assert 0.1 < 1 - missed.mean() < 0.9
    assert planner.coverage(steps, 5) == pytest.approx(1 - missed.mean(), abs=0.06)


@pytest.mark.parametrize("frequency", [0.1, 0.3, 0.5])
def test_evenness_is_the_mean_product_of_a_split_in_rows_that_agree(frequency):
    rng = np.random.default_rng(0)
    codes = rng.binomial(2, frequency, (1, 1500)).astype(np.uint8)
    split = codes[0] == np.bincount(codes[0]).argmax()
    split = (split - split.mean()) / split.std()
    expected = np.outer(split, split)[codes == codes.T].mean()
    assert Planner.of(codes, rng.normal(size=(1, 1500)), 1).evenness == pytest.approx(expected)


def test_the_advised_effort_covers_the_order():
    planner = planner_for(3000, 1000)
    assert planner.coverage(planner.steps(5, 1), 5) < 0.5
    assert planner.coverage(planner.steps(5, planner.effort_to_cover(5, 5, 1)), 5) >= 0.99


def test_orders_that_the_rows_cannot_show_are_skipped():
    planner = planner_for(62, 2000, 0.34)
    assert comb(2000, 3) > 1e9
    assert [step.order for step in planner.steps(5, 1)] == [2]


def test_a_wide_table_of_few_rows_climbs_no_longer_than_it_counts():
    pairs, *climbs = planner_for(200, 20_000).steps(5, 1)
    assert all(step.beam for step in climbs)
    assert 0 < sum(step.work for step in climbs) < 1.01 * pairs.work
