import numpy as np
import pandas as pd
import pytest

from orangecontrib.kiedra import scan
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.stopping import Stopped


def simulated(effects, rows, features, **options):
    study = simulate(effects, rows, features, **options)
    X = study.frame.drop(columns="class")
    truth = [tuple(sorted(X.columns.get_indexer(names))) for names in study.truth]
    return X, study.frame["class"], truth


def sets(result):
    return {found.features for found in result.interactions}


def test_a_five_way_set_is_found_by_probing_with_any_number_of_workers():
    X, y, truth = simulated([Effect(5)], 3000, 100)
    one, two = (scan(X, y, n_jobs=n_jobs, effort=0.3) for n_jobs in (1, 2))
    assert sets(one) == set(truth)
    assert one.interactions == two.interactions
    assert one.interactions[0].p_value < 1e-20
    assert np.flatnonzero(one.p_values < 0.05).tolist() == list(truth[0])


def test_several_effects_are_kept_apart():
    X, y, truth = simulated([Effect(1, 1.5), Effect(2, 1.5), Effect(3, 1.5)], 3000, 40)
    result = scan(X, y)
    assert sets(result) == set(truth[1:])
    assert result.p_values[truth[0][0]] < 1e-20


def test_imbalance_and_missing_values():
    X, y, truth = simulated([Effect(3)], 4200, 25, case_share=1 / 21)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    assert sets(scan(X, y)) == set(truth)


def test_measurements_categories_and_many_classes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 12))).add_prefix("m")
    site = rng.integers(0, 5, 1500)
    X["site"] = np.array(list("abcde"))[site]
    y = np.where(rng.random(1500) < 0.8, (site + 2 * (X["m3"] > 0)) % 5, rng.integers(0, 5, 1500))
    flipped = np.where(X["m7"] * X["m8"] > 0, y, y + 5)
    assert (7, 8) in sets(scan(X, flipped))
    assert scan(X, y).p_values[[3, 12]].max() < 1e-10


def test_a_stand_in_keeps_its_evidence_but_is_no_second_interaction():
    X, y, [(a, b)] = simulated([Effect(2)], 2000, 15)
    rng = np.random.default_rng(1)
    X["linked"] = np.where(rng.random(2000) < 0.1, rng.permutation(X.iloc[:, a]), X.iloc[:, a])
    result = scan(X, y)
    assert sets(result) == {(a, b)}
    assert result.p_values[-1] < 1e-10


def test_noise_gives_nothing_and_states_its_coverage():
    X, y, _ = simulated([], 1000, 30)
    result = scan(X, y)
    assert not result.interactions
    assert result.coverage == pytest.approx({2: 1, 3: 1, 4: 1, 5: 1}, abs=0.01)


def test_max_order_limits_the_search():
    X, y, _ = simulated([Effect(3)], 1000, 10)
    assert not scan(X, y, max_order=2).interactions
    assert scan(X, y, max_order=1).coverage == {}
    with pytest.raises(ValueError, match="max_order"):
        scan(X, y, max_order=6)


def test_progress_and_stopping():
    X, y, _ = simulated([], 3000, 100)
    seen = []
    with pytest.raises(Stopped):
        scan(X, y, watch=seen.append, stop=lambda: bool(seen) and seen[-1].fraction > 0.02)
    assert 0.02 < seen[-1].fraction < 0.5
