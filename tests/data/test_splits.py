import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.preparation import prepare


def dataset(rng, rows, groups=None, share=0.3):
    return prepare(rng.normal(size=(rows, 2)), np.arange(rows) < share * rows, groups)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(40, 200), st.integers(2, 10))
def test_no_split_parts_a_group(seed, rows, count):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 20, rows)
    data = dataset(rng, rows, groups)
    folds = splits.folds(data, np.arange(rows), count, rng)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(rows))
    for training, test in [*folds, splits.by_share(data, 0.25, rng)]:
        assert len(training) + len(test) == rows
        assert not set(groups[training]) & set(groups[test])


def test_splits_keep_the_classes_shares():
    rng = np.random.default_rng(0)
    data = dataset(rng, 200)
    for _, test in splits.folds(data, np.arange(200), 10, rng):
        assert np.bincount(data.target.labels[test]).tolist() == [14, 6]
    assert np.bincount(data.target.labels[splits.by_share(data, 0.25, rng)[0]]).tolist() == [35, 15]


@pytest.mark.parametrize(("even", "sizes"), [(True, [150, 50]), (False, [190, 10])])
def test_sampling_spares_small_classes_when_asked(even, sizes):
    rng = np.random.default_rng(0)
    data = dataset(rng, 1000, share=0.05)
    rows = splits.at_most(data, np.arange(1000), 200, even, rng)
    assert np.bincount(data.target.labels[rows]).tolist() == sizes
