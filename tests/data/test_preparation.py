import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from orangecontrib.kiedra.data.class_target import align_labels
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.schema import Schema
from tests.example_study import assert_same_study, dataset_of, example_frame, mentions

Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 3))


def read(cells):
    """The first values and the categories of a column that repeats these cells."""
    column = pd.Series(cells).iloc[np.arange(60) % len(cells)]
    dataset = prepare(pd.DataFrame({"a": column.values, "b": X[:, 0]}), Y, guard=False)
    return dataset.features.values[: len(cells), 0], dataset.features.categories[0]


@pytest.mark.parametrize(
    ("cells", "values", "categories"),
    [
        (["AA", "AG", "GA", "g/g", "--"], [0, 1, 1, 2, np.nan], ("AA", "AG", "GG")),
        (["AA", "Aa", "aA", "aa"], [0, 1, 1, 2], ("AA", "Aa", "aa")),
        (["0/1", "1|0", "1/1", "./."], [0, 0, 1, np.nan], ("0/1", "1/1")),
        (["GA", "NY", "AG"], [1, 2, 0], ("AG", "GA", "NY")),
        (["+", "-", "none"], [0, 1, 2], ("+", "-", "none")),
        (["Low", "low ", "low", "high"], [1, 1, 1, 0], ("high", "low")),
        ([" 1", "2.0", "NA", "N/A", "na", "null", "?", ".", ""], [1, 2] + [np.nan] * 7, None),
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25], None),
        (["1,200", "950"], [1200, 950], None),
        (["1.200,5", "3,5"], [1200.5, 3.5], None),
        (["12 %", "−3%"], [12, -3], None),
        ([*range(12), "clotted"], [*range(12), np.nan], None),
        ([True, False], [1, 0], ("False", "True")),
        (pd.array([True, None, False]), [1, np.nan, 0], ("False", "True")),
        (pd.array([3, None, 5]), [3, np.nan, 5], None),
        (pd.array(["b", None, "a"]), [1, np.nan, 0], ("a", "b")),
        (pd.Categorical([2, 1]), [2, 1], None),
        (pd.Categorical([10.0, 2.0, 1.0], [2.0, 10.0, 1.0, 7.0]), [2, 1, 0], ("1", "2", "10")),
        (pd.to_datetime(["1970-01-03", None, "1970-01-02"]), [2, np.nan, 1], None),
        (["1970-01-03", "1970-01-01 12:00"], [2, 0.5], None),
    ],
)
def test_cells_are_read_for_what_they_mean(cells, values, categories):
    found, labels = read(cells)
    np.testing.assert_array_equal(found, np.float32(values))
    assert labels == categories


def test_types_and_index_of_a_frame_change_nothing_and_it_is_not_changed():
    frame = example_frame()
    odd = frame.convert_dtypes().astype({"call": "category", "sex": "category", "snp": str})
    odd.index = np.random.default_rng(0).permutation(len(odd))
    odd.attrs["notes"] = ["From the file."]
    before = odd.copy()
    found = prepare(odd.iloc[:, :-1], frame["status"])
    assert_same_study(found, dataset_of(frame))
    assert found.features.values.flags.f_contiguous
    assert mentions(dataset_of(odd), "From the file.")
    pd.testing.assert_frame_equal(odd, before)
    assert odd.attrs == {"notes": ["From the file."]}


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_matrix, np.ndarray.tolist])
def test_other_containers_equal_an_array(convert):
    assert_same_study(prepare(convert(X), list(Y)), prepare(X, Y))
    assert prepare(X, Y).names == ("x0", "x1", "x2")


def test_namesakes_are_told_apart():
    dataset = prepare(pd.DataFrame(X, columns=["a", "a", "a (1)"]), Y, keep="a (1)")
    assert dataset.names == ("a (2)", "a (3)", "a (1)")
    assert dataset.kept == (2,)
    assert mentions(dataset, "share a name")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([1.0, 0.0], ("0", "1")),
        (["2", "1.0", 1], ("1", "2")),
        ([1, -1], ("-1", "1")),
        (["Case", "case ", "case", "case.", "ｃase", "control"], ("case", "control")),
        (["ill", "well", "Unknown", "pending", "-"], ("ill", "well")),
        ([0, 1, -9], ("0", "1")),
        (["1", "2", "999", "not known"], ("1", "2")),
        (["+", "-", "+/-"], ("+", "+/-", "-")),
        (["known", "unknown"], ("known", "unknown")),
        (["none", "mild", "severe"], ("mild", "none", "severe")),
        (["5 mg", "10 mg", "20 mg"], ("10 mg", "20 mg", "5 mg")),
        (list(range(20)), tuple(map(str, range(20)))),
    ],
)
def test_classes(labels, classes):
    assert prepare(X, (labels * 30)[:60]).target.label_names == classes


def test_rows_without_a_usable_class_are_left_out_and_named():
    y = [None, "?", "lone", "few", "few", "few"] + ["a", "b"] * 27
    dataset = prepare(X, y)
    assert dataset.target.label_names == ("a", "b")
    np.testing.assert_array_equal(dataset.rows, range(6, 60))
    np.testing.assert_array_equal(dataset.features.values, np.float32(X[6:]))
    assert mentions(dataset, "missing target", "2 rows")
    assert mentions(dataset, "left out", "'lone' (1 row)", "'few' (3 rows)")


def test_a_small_class_stays_if_the_study_needs_it():
    dataset = prepare(X, ["few"] * 3 + ["many"] * 57)
    assert dataset.target.description.counts == {"few": 3, "many": 57}
    assert mentions(dataset, "fewer than 5", "'few'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, None), "requires y to be passed, but the target y is None"),
        ((X, np.ones(60)), "one class"),
        ((X, [f"p{at}" for at in range(60)]), "almost every row"),
        ((X, np.r_[np.inf, Y[1:]]), "inf"),
        ((X, Y[1:]), "59 values for 60 rows"),
        ((X[:, :0], Y), r"0 feature\(s\) \(shape=\(60, 0\)\) while a minimum of 1 is required."),
        ((X[:1], Y[:1]), "1 sample"),
        ((X[:9], Y[:9]), "at least 10 rows"),
        ((X[:, 0], Y), "Reshape your data"),
        ((X + 1j, Y), "Complex data not supported"),
        ((X * [1, np.inf, 1], Y), "infinite.*'x1'"),
        ((X * [1, 1e300, 1], Y), "huge.*'x1'"),
        ((X * 0, Y), "each is constant"),
        ((X, Y, Y), "coincide"),
        ((X, Y, np.arange(60) // 20), "only 3 groups"),
        ((X, Y, None, ["age"]), "No feature 'age'"),
        ((sparse.coo_array((1_000_001, 2)), Y), "1,000,000 rows"),
        ((sparse.coo_array((60, 200_001)), Y), "200,000 features"),
        ((sparse.coo_array((50_000, 5_001)), Y), "250,000,000 cells"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        prepare(*arguments)


def test_genotypes_are_never_copied_as_doubles():
    genotypes = np.random.default_rng(0).integers(3, size=(2000, 5000), dtype=np.int8)
    tracemalloc.start()
    dataset = prepare(genotypes, np.arange(2000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.7 * dataset.features.values.nbytes
    np.testing.assert_array_equal(dataset.features.values, genotypes)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from(["1", "1.0", "2,5", "NA", "AG", "ga", "x", "X ", None]), min_size=1)
)
def test_align_codes_rows_as_prepare_did(cells):
    frame = pd.DataFrame({"a": (cells * 60)[:60], "b": X[:, 0]})
    dataset = prepare(frame, Y)
    aligned = Schema.of(dataset).align(frame[["b", "a"]][::-1])
    np.testing.assert_array_equal(aligned[::-1], dataset.features.values)


def test_align_marks_what_is_unseen_and_names_what_is_absent():
    align = Schema.of(
        prepare(pd.DataFrame({"call": ["AA", "AG", "AG"] * 20, "dose": X[:, 0]}), Y)
    ).align
    aligned = align([["GA", "1,5"], ["GG", "?"]])
    np.testing.assert_array_equal(aligned, [[1, 1.5], [np.nan, np.nan]])
    np.testing.assert_array_equal(align_labels([1.0, "0", None, 7], ("0", "1")), [1, 0, -1, -1])
    with pytest.raises(ValueError, match="lack 'dose'"):
        align(pd.DataFrame({"call": ["AA"]}))
    with pytest.raises(ValueError, match="X has 3 features"):
        align(X)
