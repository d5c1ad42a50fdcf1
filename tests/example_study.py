"""A small study with one column of each kind, and a comparison of Datasets."""

import numpy as np
import pandas as pd

from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles


def example_frame(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "größe": rng.normal(170, 9, rows).round(1),
            "snp": rng.choice([0, 1, 2, np.nan], rows),
            "sex": rng.integers(1, 3, rows),
            "call": rng.choice(["AA", "AG", "GG"], rows),
            "town": rng.choice(["Zürich", "New York", "Bern"], rows),
            "level": np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows).round(2)),
            "status": rng.permutation(np.resize(["case", "control"], rows)),
        }
    )


def dataset_of(source, **roles):
    """The Dataset of a DataFrame or a file."""
    frame = source if isinstance(source, pd.DataFrame) else read_table(source)
    return prepare(*split_roles(frame, **roles))


def assert_same_study(found, expected):
    for field in "names", "kept", "left_out", "twins":
        assert getattr(found, field) == getattr(expected, field), field
    assert found.features.categories == expected.features.categories
    np.testing.assert_array_equal(found.features.values, expected.features.values)
    assert found.target.name == expected.target.name
    assert found.target.description == expected.target.description
    np.testing.assert_array_equal(found.target.truth, expected.target.truth)
    np.testing.assert_array_equal(found.units, expected.units)


def mentions(dataset, *words):
    return any(all(word in note for word in words) for note in dataset.notes)
