import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.repeats import join_units
from orangecontrib.kiedra.data.simulation import simulate
from tests.example_study import dataset_of, mentions

ROWS = 200
RNG = np.random.default_rng(0)
Y = np.arange(ROWS) // 100
BASE = pd.DataFrame(RNG.normal(size=(ROWS, 2)), columns=["a", "b"])
GAPPED = np.cumsum(RNG.integers(1, 50, ROWS))


def with_column(name, cells, y=Y, **options):
    return prepare(BASE.assign(**{name: cells}), y, **options)


def test_flat_and_duplicate_columns():
    gaps = BASE["b"].mask(BASE["b"] > 1)
    frame = BASE.assign(one=1.0, none=np.nan, a2=BASE["a"], gaps=gaps, gaps2=gaps)
    dataset = prepare(frame, Y)
    assert dataset.twins == {4: 0, 6: 5}
    assert list(dataset.candidates) == [0, 1, 5]
    assert mentions(dataset, "constant", "'one'")
    assert mentions(dataset, "empty", "'none'")
    assert prepare(frame, Y, keep=["a2", "one"]).twins[0] == 4
    assert prepare(frame, Y, keep=["a2", "one"]).kept == (4,)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", np.arange(ROWS)),
        ("v", 202_400_000 - 7 * np.arange(ROWS)),
        ("v", np.arange(ROWS) / 10),
        ("v", RNG.permutation(ROWS) + 1),
        ("v", np.arange(ROWS) % 100),
        ("v", GAPPED),
        ("v", np.roll(GAPPED, 100)),
        ("v", [f"S{number}" for number in RNG.permutation(GAPPED)]),
        ("SampleID", RNG.permutation(GAPPED)),
        ("patient_no", np.repeat(GAPPED[:50], 4)),
    ],
)
def test_identifiers_are_left_out_and_named(name, cells):
    dataset = with_column(name, cells)
    assert list(dataset.left_out) == [2]
    assert mentions(dataset, "Left out", name)
    assert not with_column(name, cells, guard=False).left_out
    assert with_column(name, cells, keep=[name]).kept == (2,)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", RNG.permutation(GAPPED)),
        ("lipid", RNG.permutation(GAPPED)),
        ("copy number", RNG.integers(40, size=ROWS)),
        ("years", np.sort(RNG.integers(20, 80, ROWS))),
        ("age in days", GAPPED),
        ("weight", np.sort(RNG.normal(size=ROWS))),
        ("site", RNG.integers(40, size=ROWS).astype(str).astype(object) + "th"),
    ],
)
def test_measurements_are_not_taken_for_identifiers(name, cells):
    assert not with_column(name, cells).left_out


@pytest.mark.parametrize(
    "cells",
    [Y, 7.5 - 3 * Y, np.where(Y, "ill", "well"), np.where(RNG.random(ROWS) < 0.6, np.nan, Y)],
)
def test_a_copy_of_the_target_is_a_leak(cells):
    dataset = with_column("dx", cells)
    assert "leak" in dataset.left_out[2]
    assert mentions(dataset, "leak", "'dx'")


def test_a_leak_is_found_with_rare_cases_and_with_many_classes():
    for y in np.arange(ROWS) % 21 == 0, RNG.integers(20, size=ROWS):
        assert "leak" in with_column("dx", 5 - 2 * y, y).left_out[2]


def test_a_near_copy_is_used_but_named():
    dataset = with_column("dx", Y ^ (np.arange(ROWS) % 50 == 0))
    assert not dataset.left_out
    assert mentions(dataset, "check for a leak", "'dx'")


@pytest.mark.parametrize("cuts", [[126], [90], [100, 126]])
@pytest.mark.parametrize("decimals", [0, 2])
def test_the_column_that_the_target_was_cut_from_is_named(cuts, decimals):
    glucose = np.random.default_rng(0).normal(120, 25, ROWS)
    dataset = with_column("glucose", glucose.round(decimals), np.digitize(glucose, cuts) * 2 % 3)
    assert not dataset.left_out
    assert dataset.units is None
    assert mentions(dataset, "likely leak", "'glucose'")


@pytest.mark.parametrize("seed", range(5))
def test_strong_predictors_with_many_levels_are_no_patients(seed):
    rng = np.random.default_rng(seed)
    level = rng.integers(30, size=ROWS)
    y = rng.random(ROWS) < np.where(level < 15, 0.1, 0.9)
    for cells in level + 20, [f"type {each}" for each in level]:
        dataset = with_column("x", cells, y)
        assert (dataset.left_out, dataset.units) == ({}, None)


def test_a_few_patients_with_two_rows_each_are_recognised():
    who = np.repeat(np.arange(14), 2)
    dataset = prepare(BASE[:28].assign(code=[f"Z{each}" for each in who]), who % 2)
    np.testing.assert_array_equal(dataset.units, who)


def test_a_patients_own_measurements_stay_features():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(50), 4)
    frame = BASE.assign(
        platelets=rng.integers(150_000, 400_000, 50)[who],
        years=rng.integers(20, 80, 50)[who],
        code=[f"Z{each}" for each in who],
    )
    dataset = prepare(frame, rng.permutation(50)[who] % 2)
    assert (list(dataset.left_out), dataset.grouped_by) == ([4], (4,))
    np.testing.assert_array_equal(dataset.units, who)


@pytest.mark.parametrize(
    "cells",
    [
        np.exp(RNG.normal(size=ROWS)),
        np.where(RNG.random(ROWS) < 0.3, 0, RNG.normal(100, 1, ROWS)),
        np.where(RNG.random(ROWS) < 0.1, RNG.normal(5000, 500, ROWS), RNG.random(ROWS)),
        RNG.integers(60, 100, ROWS),
        RNG.integers(-9, 9, ROWS),
        RNG.choice([0, 999], ROWS),
    ],
)
def test_skewed_and_bimodal_values_are_left_as_they_are(cells):
    np.testing.assert_array_equal(with_column("x", cells).features.values[:, 2], np.float32(cells))


def test_codes_are_missing_and_wild_values_keep_their_rank():
    cells = np.r_[-999, -999, 998, 999, 612, -55, RNG.uniform(5, 7, ROWS - 6)]
    values = with_column("x", cells).features.values[:, 2]
    np.testing.assert_array_equal(values[:6], [*[np.nan] * 4, values[6:].max(), values[6:].min()])
    for share in 0.15, 0.7:
        marked = with_column("x", np.r_[5000, RNG.random(ROWS - 1) < share])
        assert marked.features.values[0, 2] == 1
    snp = with_column("x", np.r_[-9, RNG.integers(3, size=ROWS - 1)])
    assert np.isnan(snp.features.values[0, 2])


def test_strong_predictors_and_lucky_matches_are_no_leaks():
    X, y = load_iris(return_X_y=True)
    assert not mentions(prepare(X, y), "leak")
    assert not mentions(prepare(X[:100], y[:100]), "leak")
    tiny = np.random.default_rng(0).integers(2, size=(10, 300))
    assert not mentions(prepare(tiny, tiny[:, 0]), "leak")


def test_copies_of_a_row_join_each_other_and_their_groups():
    frame = pd.concat([BASE, BASE[:2]]).assign(id=range(ROWS + 2))
    y, groups = np.r_[Y, 0, 0], [None] * ROWS + ["p", "p"]
    np.testing.assert_array_equal(prepare(frame, y).units, [*range(ROWS), 0, 1])
    np.testing.assert_array_equal(prepare(frame, y, groups).units, [0, *range(ROWS - 1), 0, 0])
    assert prepare(frame, y, guard=False).units is None


@pytest.mark.parametrize("snps", [3, 5, 8, 12, 15])
def test_repeated_genotypes_are_natural(snps):
    assert dataset_of(simulate(rows=3000, features=snps).frame).units is None


def test_a_genotype_table_pasted_twice_is_not():
    frame = simulate(rows=500, features=12).frame
    units = dataset_of(pd.concat([frame, frame])).units
    np.testing.assert_array_equal(units[:500], units[500:])


def test_a_class_of_one_unit_is_left_out():
    frame = pd.concat([BASE, pd.DataFrame({"a": [9.0] * 3, "b": 9.0})])
    dataset = prepare(frame, np.r_[Y, 2, 2, 2])
    assert (dataset.target.label_names, len(dataset.features.values), dataset.units) == (
        ("0", "1"),
        ROWS,
        None,
    )
    assert mentions(dataset, "Classes left out", "'2'")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(-1, 6), st.integers(-1, 6)), min_size=1, max_size=15))
def test_units_are_connected_components(pairs):
    graph = nx.empty_graph(len(pairs))
    for row, numbers in enumerate(pairs):
        graph.add_edges_from((row, key) for key in enumerate(numbers) if key[1] >= 0)
    units = join_units(*np.array(pairs).T)
    for row in range(len(pairs)):
        linked = {node for node in nx.node_connected_component(graph, row) if type(node) is int}
        assert linked == set(np.flatnonzero(units == units[row]))
