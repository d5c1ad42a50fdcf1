"""Rows that come after a study: read as its own were, and never its own again."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.columns import clean_frame
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.study.cohort import Cohort
from tests.example_study import mentions

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
SOME = RNG.integers(20, 90, 60)


def aligned(training, new, clean):
    """New cells as the study reads them; `clean` is what a file's reader may have done to both."""
    cells = pd.Series(training).iloc[np.arange(60) % len(training)].values
    dataset = prepare(clean(pd.DataFrame({"m": cells, "other": np.sin(np.arange(60))})), Y)
    values = Schema.of(dataset).align(clean(pd.DataFrame({"m": new, "other": 0.0})))
    return values[:, [at for at, name in enumerate(dataset.names) if name != "other"]].T.tolist()


@pytest.mark.parametrize("clean", [lambda frame: frame, clean_frame], ids=["typed", "cleaned"])
class TestFormats:
    @pytest.mark.parametrize(
        ("training", "new", "values"),
        [
            (["950", "1,200", "2,100"], ["1,775"], [1775]),
            (["950", "1,200", "2,100"], ["1,775", "80", "2,000"], [1775, 80, 2000]),
            (["1,5", "120", "2,25"], ["1,775", "150"], [1.775, 150]),
            ([950, 1200, 2100], ["1,775"], [1775]),
            (["950", "1,200", "2,100"], ["1,5"], [1.5]),
            (["31/01/1970", "05/01/1970", "07/01/1970"], ["02/01/1970"], [1]),
            (["01/31/1970", "01/05/1970"], ["01/02/1970", "01/03/1970", "02/01/1970"], [1, 2, 31]),
            (["01/31/1970", "01/05/1970", "01/07/1970"], ["20/01/1970", "02/01/1970"], [19, 1]),
            ([f"{each} mg" for each in SOME], ["25 mg", "30 H"], [25, 30]),
            (["BLQ", "2", *map(str, SOME)], ["BLQ", "50", "60"], [1, 50, 60]),
            (["x", None], [None, None], [0, 0]),
            (["x", None], ["x", None], [1, 0]),
            (["F", "M"], ["M", None], [1, np.nan]),
            ([0, 1, 2], [1, np.nan], [1, np.nan]),
            (["5 mg", "10 mg"], ["5 mg", "10 mg", "20 mg"], [1, 0, np.nan]),
            ([-999, *SOME], [-999, 9999, 95], [np.nan, np.nan, 95]),
            ([61234, 89, *SOME], [70000], [89]),
        ],
    )
    def test_the_studys_format_reads_new_cells(self, clean, training, new, values):
        np.testing.assert_allclose(aligned(training, new, clean), [values], rtol=1e-6)

    @pytest.mark.parametrize("rows", [1, 5])
    def test_two_numbers(self, clean, rows):
        new = [f"{120 + at}/{80 + at}" for at in range(rows)]
        found = aligned([f"{each + 90}/{each}" for each in SOME[:30] // 2 * 2 + Y[:30]], new, clean)
        assert found == [list(range(start, start + rows)) for start in (120, 80)]

    @pytest.mark.parametrize("rows", [1, 40])
    def test_another_unit_is_refused(self, clean, rows):
        with pytest.raises(ValueError, match="'m' is in mmol/l, but the study's was in mg/dl"):
            aligned([f"{n} mg/dL" for n in SOME], [f"{n}.5 mmol/L" for n in range(rows)], clean)


def patients(seed, first=0):
    rng = np.random.default_rng(seed)
    who, status = np.repeat(np.arange(40), 5), rng.permutation(40) % 2
    values = (rng.normal(size=(40, 3)) + status[:, None])[who] + rng.normal(0, 0.1, (200, 3))
    return pd.DataFrame(values, columns=list("abc")).assign(patient=who + first), status[who]


def test_training_rows_are_left_out_of_the_test_score():
    X, y = pd.DataFrame(RNG.normal(size=(100, 6))), np.arange(100) % 2
    data = prepare(X[:60], y[:60])
    edited = X[57:].reset_index(drop=True)
    edited.loc[0, 0] = 0
    cohort = Cohort.like(data, edited, y[57:])
    np.testing.assert_array_equal(cohort.rows, range(3, 43))
    assert mentions(cohort, "training rows", "3 test rows (1, 2, 3)")
    with pytest.raises(ValueError, match="Every test row is also a training row"):
        Cohort.like(data, X[:60].to_numpy()[::-1], y[:60][::-1])


def test_equal_genotypes_are_training_rows_only_under_the_same_names():
    X, y = pd.DataFrame(RNG.integers(3, size=(600, 3))), np.arange(600) % 2
    data = prepare(X[:300], y[:300])
    assert len(Cohort.like(data, X[300:].reset_index(drop=True), y[300:]).rows) == 300
    np.testing.assert_array_equal(Cohort.like(data, X[250:], y[250:]).rows, range(50, 350))


def test_a_training_patients_other_visits_are_left_out():
    X, y = patients(0)
    late = (np.arange(200) % 5 == 4) | (X["patient"] >= 30)
    cohort = Cohort.like(prepare(X[~late], y[~late]), X[late], y[late])
    assert set(X["patient"][late].iloc[cohort.rows]) == set(range(30, 40))
    # Another cohort may number other people alike.
    assert len(Cohort.like(prepare(X, y), *patients(1)).rows) == 200


def test_test_rows_keep_their_groups_in_the_interval():
    (X, y), (new, truth) = patients(0), patients(1, first=100)

    def width(*test):
        features = X.drop(columns="patient")
        score = Kiedra(runs=2).fit(features, y, X["patient"], test=test).findings_.test
        return score.high - score.low

    features = new.drop(columns="patient")
    assert (
        width(new, truth) == width(features, truth, new["patient"]) > 1.5 * width(features, truth)
    )
