from itertools import combinations
from math import comb

import numpy as np
import pytest

from orangecontrib.kiedra.screen import counting, probing
from orangecontrib.kiedra.screen.bits import overlaps, pack
from orangecontrib.kiedra.screen.plan import Planner


def planted(features, members, rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 3, (features, rows)).astype(np.uint8)
    y = rng.random(rows) < np.where(codes[list(members)].sum(axis=0) % 3 == 0, 0.9, 0.3)
    return codes, y - y.mean()


def sets_of(best):
    return [tuple(sorted(row[row >= 0])) for row in best.sets[::-1] if row[0] >= 0]


def test_overlaps_match_a_matrix_product():
    rng = np.random.default_rng(0)
    columns, two, weights = rng.random((64, 384)) < 0.4, rng.random((2, 384)) < 0.5, [1, -2, 0.5]
    out = np.zeros((2, 64), np.float32)
    overlaps(pack(columns).T.copy(), pack(two), np.float32(weights), 32, 64, out)
    np.testing.assert_allclose(out[:, 32:], (two * np.repeat(weights, 128)) @ columns[32:].T)
    assert not out[:, :32].any()


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_shards_together_score_every_set_once(order):
    # With a strong pair as the last two features, each base's set is sure to be listed.
    codes, residuals = planted(9, (7, 8))
    table = counting.row_bits(codes, residuals)
    listed = [s for shard in range(3) for s in sets_of(counting.count(table, order, shard, 3, 200))]
    assert len(listed) == len(set(listed))
    assert {(*base, 7, 8) for base in combinations(range(7), order - 2)} <= set(listed)


@pytest.mark.parametrize("members", [(0, 599), (511, 512), (3, 300, 598), (0, 1, 2)])
def test_counting_ranks_the_true_set_first_across_tiles(members):
    codes, residuals = planted(600, members, rows=300)
    best = counting.count(counting.row_bits(codes, residuals), len(members), 0, 1, 4)
    assert sets_of(best)[0] == members


def test_counting_scores_a_pair_by_pearsons_statistic():
    codes, _ = planted(2, (0, 1), rows=2560)
    y = np.argsort(np.argsort(codes.sum(axis=0) % 3, kind="stable")) < 1280
    cell = codes[0] * 3 + codes[1]
    pearson = (np.bincount(cell, 2.0 * y - 1) ** 2 / np.bincount(cell)).sum()
    score = counting.count(counting.row_bits(codes, y - 0.5), 2, 0, 1, 1).scores[0]
    assert (score + 2) ** 2 == pytest.approx(pearson, rel=0.05)


@pytest.mark.parametrize("members", [(5, 33, 69), (0, 1, 31, 32), (2, 17, 18, 40, 66)])
def test_probes_find_the_true_set(members):
    codes, residuals = planted(70, members, rows=2500)
    probes, seed = probing.Probes(5, 4096, 3.5), np.random.SeedSequence(0)
    best = probing.probe(probing.probe_table(codes), residuals, probes, 3000, 5, seed, 4)
    assert sets_of(best)[0] == members


def test_coverage_is_the_share_of_sets_that_random_bases_reach():
    planner = Planner(3000, 300, 1, 3, 0.38, 4150, 3000)
    steps = [step for step in planner.steps(5, 0.2) if step.probes]
    rng, missed = np.random.default_rng(0), np.ones(400, bool)
    for step in steps:
        inside = rng.hypergeometric(5, 295, step.probes.base, (400, step.count))
        missed &= (inside < 3).all(axis=1)
    assert 0.1 < 1 - missed.mean() < 0.9
    assert planner.coverage(5, 0.2)[5] == pytest.approx(1 - missed.mean(), abs=0.06)


def test_the_advised_effort_covers_the_order():
    planner = Planner(3000, 1000, 1, 3, 0.38, 4150, 3000)
    assert planner.coverage(5, 1)[5] < 0.5
    assert planner.coverage(5, planner.effort_to_cover(5, 5, 1))[5] >= 0.99


def test_orders_that_the_rows_cannot_show_are_skipped():
    planner = Planner(62, 2000, 1, 3, 0.34, 80, 62)
    assert comb(2000, 3) > 1e9
    assert planner.coverage(5, 1) == {2: 1, 3: 0, 4: 0, 5: 0}
