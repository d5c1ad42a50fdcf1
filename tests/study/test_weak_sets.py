from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.screen import evidence, plan
from orangecontrib.kiedra.study.findings import Findings, Mask
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.network import describe_link


def genotypes(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.binomial(2, 0.5, (rows, features)), rng


def pure(X, members):
    return np.prod(np.where(X[:, list(members)] == 1, 1, -1), axis=1)


def sets(result):
    return [found.features for found in result.interactions]


def sloped(features):
    """A set of five whose smaller sets each hold a little of its effect."""
    X, rng = genotypes(3000, features)
    parts = [np.flatnonzero(marks) for marks in product((0, 1), repeat=5) if sum(marks) > 2]
    effect = sum(rng.choice([-1, 1]) * pure(X, part) for part in parts)
    return X, rng.random(3000) < 0.5 + 0.04 * effect


def test_a_weak_set_is_climbed_where_it_cannot_be_counted(monkeypatch):
    X, y = sloped(80)
    monkeypatch.setattr(plan, "_FEWEST_LOOKS", np.inf)
    result = scan(X, y, effort=0.03)
    assert result.coverage == {2: 1, 3: 1, 4: 0, 5: 0}
    assert sets(result) == [(0, 1, 2, 3, 4)]
    assert list(result.power) == [2, 3]


def test_a_set_in_place_of_its_subsets_has_a_p_value_of_its_own():
    X, rng = genotypes(3000, 12)
    effect = pure(X, (0, 1, 2)) + pure(X, (0, 1, 3)) + pure(X, (0, 2, 3))
    result = scan(X, rng.random(3000) < 0.5 + 0.1 * effect)
    [whole] = result.interactions
    assert whole.features == (0, 1, 2, 3)
    assert whole.p_value < min(part.p_value for part in result.evidence.found)
    assert whole.top_order > 0.01


@pytest.mark.parametrize("seed", range(4))
def test_separate_effects_and_bystanders_are_not_joined(seed):
    X, rng = genotypes(3000, 16, seed)
    effect = 0.05 * (pure(X, (0, 1)) + pure(X, (2, 3))) + 0.2 * pure(X, (4, 5, 6))
    found = sets(scan(X, rng.random(3000) < 0.5 + effect))
    assert (4, 5, 6) in found
    assert set(found) <= {(0, 1), (2, 3), (4, 5, 6)}


@pytest.mark.parametrize("split", [(0, 3), (0, 1), (0, 2), (1,)])
@pytest.mark.parametrize(("order", "effort"), [(2, 1), (4, 0.1)])
def test_every_split_of_four_classes_is_seen(split, order, effort):
    X, rng = genotypes(2000, 70)
    others = np.setdiff1d(range(4), split)
    y = np.where(pure(X, range(order)) > 0, rng.choice(split, 2000), rng.choice(others, 2000))
    assert sets(scan(X, y, max_order=order, effort=effort)) == [tuple(range(order))]


def test_sets_past_the_limit_get_a_note(monkeypatch):
    monkeypatch.setattr(evidence, "MOST_SETS", 2)
    X, rng = genotypes(1500, 8)
    y = sum(pure(X, (at, at + 1)) for at in (0, 2, 4)) + rng.normal(size=1500)
    findings = Kiedra(runs=2, max_order=2).fit(X, y).findings_
    assert len(findings.signals) == 2
    assert any("more were significant" in note for note in findings.notes)


def test_the_stated_power_is_that_of_the_noncentral_chi_square():
    X, rng = genotypes(2000, 20)
    findings = Kiedra(runs=2, max_order=2).fit(X, rng.integers(0, 2, 2000)).findings_
    needed = stats.chi2.isf(0.05 * 0.2 * 0.75 / 190, 4)
    assert stats.ncx2.sf(needed, 4, 2000 * findings.power[2]) == pytest.approx(0.8, abs=0.02)
    assert f"{findings.power[2]:.1%} for pairs" in summarise(findings)[-1]


def test_effects_at_the_stated_power_are_found_about_four_times_in_five():
    X, rng = genotypes(1500, 10)
    share = scan(X, rng.integers(0, 2, 1500), max_order=3).power[3]
    risks = 0.5 + np.sqrt(share) / 2 * pure(X, (1, 4, 7))
    found = [(1, 4, 7) in sets(scan(X, rng.random(1500) < risks, max_order=3)) for _ in range(60)]
    assert 0.65 < np.mean(found) < 0.95


def dependencies(X, y, **options):
    findings = Kiedra(runs=2, max_order=2, **options).fit(X, y).findings_
    return findings, [(each.kind, *each.features) for each in findings.interactions]


def test_three_needed_alleles_mask_one_another():
    X, rng = genotypes(3000, 8)
    findings, found = dependencies(X, (X[:, :3] > 0).all(axis=1) & (rng.random(3000) < 0.9))
    assert found == [("masking", "x0", "x1", "x2")]
    assert Mask("x1", "x0", "0") in findings.interactions[0].masks
    assert {mask.level for mask in findings.interactions[0].masks} == {"0"}
    assert "x0, x1 and x2 mask one another" in " ".join(summarise(findings))
    assert "almost no effect" in describe_link(findings.interactions[0])
    assert Findings.from_dict(findings.to_dict()) == findings


@pytest.mark.parametrize("outcome", ["measurement", "survival"])
def test_a_covariate_can_mask_a_feature_for_any_outcome(outcome):
    X, rng = genotypes(8000, 5)
    X[:, 0] = X[:, 0] == 1
    y = 2 * X[:, 0] * X[:, 1] + rng.normal(size=8000)
    if outcome == "survival":
        y = np.rec.fromarrays([rng.random(8000) < 0.8, np.exp(-y)], names=["event", "time"])
    findings, _ = dependencies(X, y, keep=["x0"])
    assert Mask("x1", "x0", "0") in [mask for each in findings.interactions for mask in each.masks]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "risk", [lambda x: special.expit(0.8 * x - 3.5), lambda x: 0.02 + 0.12 * x]
)
def test_effects_that_add_are_neither_synergy_nor_masking(risk, seed):
    X, rng = genotypes(6000, 6, seed)
    assert dependencies(X, rng.random(6000) < risk(X[:, 0] + X[:, 1]))[1] == []


def test_a_rare_large_shift_masks_nothing():
    X, rng = genotypes(6000, 4)
    X[:, 0] = rng.random(6000) < 0.05
    assert dependencies(X, 30 * X[:, 0] + 2 * X[:, 1] + rng.normal(size=6000))[1] == []


def test_an_effect_that_changes_its_shape_has_not_vanished():
    X, rng = genotypes(8000, 4)
    X[:, 0] = X[:, 0] > 0
    y = 3 * X[:, 0] + np.where(X[:, 0], 2 * X[:, 1], 2 * (X[:, 1] == 1)) + rng.normal(size=8000)
    findings, found = dependencies(X, y)
    assert ("synergy", "x0", "x1") in found
    assert "x1" not in [mask.feature for each in findings.interactions for mask in each.masks]


@pytest.mark.parametrize("seed", range(3))
def test_noise_beside_a_strong_background_has_calm_joint_tests(seed):
    X, rng = genotypes(2000, 24, seed)
    y = rng.random(2000) < 0.5 + 0.45 * pure(X, (0, 1))
    null = scan(X, y, max_order=2).evidence.null
    tables = [tuple(np.sort(rng.choice(range(2, 24), 5, replace=False))) for _ in range(60)]
    p = np.exp([null.test_set(members, [(each,) for each in members]).log_p for members in tables])
    assert 0.35 < p.mean() < 0.75
    assert p.min() > 1e-3
