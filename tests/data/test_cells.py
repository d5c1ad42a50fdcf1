"""Cells as people type them, each with the value that it means."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.data.columns import clean_frame
from orangecontrib.kiedra.data.formats import READINGS, formats_of
from orangecontrib.kiedra.data.preparation import prepare
from tests.example_study import assert_same_study, mentions

VALUES = np.random.default_rng(0).permutation(np.arange(700, 1300, 10) + 0.5)
Y = np.arange(60) % 2
DAYS = pd.Series(pd.Timestamp("2019-12-01") + pd.to_timedelta((VALUES**2 % 500).round(), "D"))


def frame_of(cells, name="m"):
    cells = pd.Series(cells).iloc[np.arange(60) % len(cells)]
    return pd.DataFrame({name: cells.values, "other": np.sin(np.arange(60))})


def study_of(cells, name="m"):
    """The Dataset of a column, which must not depend on whether a reader has cleaned it first."""
    dataset = prepare(frame_of(cells, name), Y)
    cleaned = prepare(clean_frame(frame_of(cells, name))[list(dataset.names)], Y)
    np.testing.assert_array_equal(cleaned.features.values, dataset.features.values)
    assert cleaned.features.categories == dataset.features.categories
    return dataset


@pytest.mark.parametrize(
    "spellings",
    [
        *(["{} mg/dL"], ["{}mg/dl", "{} MG/DL", "{}"], ["{} µg/L", "{} ug/l", "{} mcg/L"]),
        *(["{} years", "{} yr.", "{}y"], ["{} ×10⁹/L", "{} x10^9/L"], ["{} mL/min/1.73m²"]),
        *(["{} °C"], ["{} (ng/mL)"], ["{} L"], ["{} widgets"], ["${}"], ["{} %"], ["'{}"]),
        *(["{} H", "{}", "{}L"], ["{}*", "{} ↓", "{} (High)", "H {}"], ["{} mmol/L H", "{}"]),
        ["{} (haemolysed)", "{}", "{} !"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("point", ".,")
def test_units_and_flags_leave_the_bare_numbers(spellings, point):
    numbers = (str(value).replace(".", point) for value in VALUES)
    cells = [spellings[at % len(spellings)].format(each) for at, each in enumerate(numbers)]
    dataset = study_of(cells)
    assert_same_study(dataset, study_of(VALUES))
    assert mentions(dataset, "'m'")


@pytest.mark.parametrize(
    ("usual", "odd"), [("mg/dL", "mmol/L"), ("%", "mmol/mol"), ("kg", "lbs"), ("mL", "L")]
)
def test_mixed_units_are_named(usual, odd):
    cells = [f"5.5 {odd}", *(f"{value} {usual}" for value in VALUES[1:])]
    for frame in frame_of(cells), clean_frame(frame_of(cells)):
        with pytest.raises(ValueError, match=f"'m' mixes units.*5.5 {odd}.*or ignore it"):
            prepare(frame, Y)


@pytest.mark.parametrize(
    "low", ["<700", "< 700.0", "≤700", "<=700 ng/L", "<LOD", "< lloq", "BLQ", "Not detected"]
)
@pytest.mark.parametrize("high", [">1300", "≥ 1300", ">ULOQ", "ALQ"])
def test_censored_values_are_the_lowest_and_the_highest(low, high):
    dataset = study_of([*[low] * 25, *[high] * 5, *map(str, VALUES[30:])])
    values = dataset.features.values[:, 0]
    assert values[:25].max() < values[30:].min() <= values[30:].max() < values[25:30].min()
    assert mentions(dataset, "past a limit", "'m'")


@pytest.mark.parametrize("layout", ["{}/{}", "{} / {}", "{}/{} mmHg"])
def test_blood_pressure_is_two_numbers(layout):
    upper, lower = np.random.default_rng(0).integers([[100], [60]], [[160], [95]], (2, 59))
    dataset = study_of([*map(layout.format, upper, lower, strict=True), None], "bp")
    assert dataset.names == ("bp", "other", "bp (second number)")
    np.testing.assert_array_equal(dataset.features.values[:, 2], [*lower, np.nan])
    np.testing.assert_array_equal(dataset.features.values[:, 0], [*upper, np.nan])
    assert mentions(dataset, "Split", "'bp'")


@pytest.mark.parametrize(
    "layout",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%Y/%m/%d", "%b %d, %Y", "%d %B %Y"),
        *("%d-%b-%y", "%d%b%Y", "%B %dth %Y", "%m/%d/%y 12:00 AM", "%d.%m.%Y 00:00:00"),
    ],
)
def test_dates_equal_their_iso_spelling(layout):
    dataset = study_of(DAYS.dt.strftime(layout))
    assert_same_study(dataset, study_of(DAYS.dt.strftime("%Y-%m-%d")))
    np.testing.assert_array_equal(dataset.features.values[:, 0], (DAYS - pd.Timestamp(0)).dt.days)
    assert mentions(dataset, "dates", "'m'")


def test_dates_that_cannot_be_told_are_named_and_can_be_asked_for():
    cells = ["01/02/2020", "03/04/2020", "05/05/2020"]
    with pytest.raises(ValueError, match="'01/02/2020', whose day and month cannot be told"):
        prepare(frame_of(cells), Y)
    with pytest.raises(ValueError, match=r"two orders.*'13/01/2020', '01/13/2020'"):
        prepare(frame_of([*cells, "13/01/2020", "01/13/2020"]), Y)
    for reading, first in ("day-first", "2020-02-01"), ("month-first", "2020-01-02"):
        dataset = prepare(clean_frame(frame_of(cells), {"m": reading}), Y)
        assert dataset.features.values[0, 0] == np.datetime64(first).astype(int)


@pytest.mark.parametrize("marks", [["x"], ["X", "x", "✓"], ["yes"], ["BRAF"], [1.0], [True], ["1"]])
@pytest.mark.parametrize("blank", [None, "", " "])
def test_a_mark_or_a_blank_is_yes_or_no(marks, blank):
    dataset = study_of([*marks, blank, blank])
    assert dataset.features.categories[0] == ("no", "yes")
    assert dataset.features.values[: len(marks) + 2, 0].tolist() == [1] * len(marks) + [0, 0]
    assert mentions(dataset, "yes", "'m'")


@pytest.mark.parametrize(
    "cells", [["AA", None], [2, np.nan], [0, np.nan], [1] * 9 + [np.nan], ["negative", None]]
)
def test_a_value_that_never_varies_is_no_tick_box(cells):
    assert study_of(cells).left_out == {0: "constant"}


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "2a", "3"],
        ["0", "1+", "2+", "3+"],
        ["<40", "40-60", ">60"],
        ["<65", "≥65"],
        ["3/3", "3/4", "4/4", "2/3"],
        ["3 months", "6 months", "1 year"],
        ["1H", "1L", "2H", "2L"],
        [f"{row}{column}" for row in range(1, 6) for column in "CDFG"],
        [f"{number}q{number + 10}" for number in range(1, 20)],
    ],
    ids=lambda cells: " ".join(cells[:4]),
)
def test_levels_that_look_like_numbers_stay_categories(cells):
    assert set(prepare(frame_of(cells), Y, guard=False).features.categories[0]) == set(cells)


def test_labels_that_are_mostly_numbers_show_the_cells_to_blame():
    dataset = study_of(["1", "2", "3", "4", "see notes", "l2"])
    assert dataset.features.categories[0]
    assert mentions(dataset, "categories", "'m'", "'see notes'", "'l2'")
    assert mentions(study_of([*map(str, VALUES[1:]), "clotted"]), "missing", "'m'", "'clotted'")


@pytest.mark.parametrize("spell", ["{}a".format, "12/{}".format, "01-02-{:02}".format])
def test_a_named_identifier_is_no_number_pair_or_date(spell):
    dataset = study_of([spell(number) for number in range(1, 21)], "patient id")
    assert (len(dataset.names), dataset.units.max()) == (2, 19)


PIECES = [*"0123456789.,/-:<>=%()* eH", "mg", "LOD", "Dec", "2020", "1e999", "١", "²", "inf", "\0"]
CELL = st.one_of(st.none(), st.text(), st.lists(st.sampled_from(PIECES), max_size=8).map("".join))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(CELL, min_size=1, max_size=20), st.sampled_from([None, None, *READINGS]))
def test_any_cells_give_a_table_or_one_sentence(cells, reading):
    frame = clean_frame(frame_of(cells), {"m": reading} if reading else {})
    assert frame["m"].dtype.kind == "f" or frame["m"].dtype == "category"
    assert all(map(str, formats_of(frame).values()))
    try:
        dataset = prepare(frame, Y)
    except ValueError as error:
        assert type(error) is ValueError  # noqa: PT017
        assert "; " in str(error)  # noqa: PT017
    else:
        assert not np.isinf(dataset.features.values).any()


@pytest.mark.parametrize("piece", ["9", "1,", "1 ", "(", "1 g/", "<"])
def test_a_huge_cell_is_only_a_label(piece):
    assert len(study_of([piece * 100_000 + "x", piece * 100_000, "a"]).features.categories[0]) == 3
