import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import contingency
from statsmodels.duration.hazard_regression import PHReg

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.description import Description
from orangecontrib.kiedra.views.cells import cell_readings, hazard_ratio, odds_ratio
from tests.example_findings import synergy
from tests.planted import planted_outcome


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 500), min_size=6, max_size=6))
def test_odds_ratios_agree_with_scipy(counts):
    a, b, c, d, e, f = counts
    expected = contingency.odds_ratio([[b, a + c], [e, d + f]], kind="sample")
    assert odds_ratio((a, b, c), (a + d, b + e, c + f), 1) == pytest.approx(
        (expected.statistic, *expected.confidence_interval()), rel=1e-5
    )


def test_a_cell_of_one_class_has_a_finite_ratio():
    assert odds_ratio((0, 4), (10, 10), 1)[0] == pytest.approx(4.5 * 10.5 / (0.5 * 6.5))


def test_a_small_cell_without_the_rare_class_does_not_favour_it():
    assert odds_ratio((2, 0), (620, 20), 1)[0] < 1


@pytest.mark.parametrize(("case", "shown"), [(None, "die"), ("live", "live")])
def test_a_grid_has_the_odds_of_the_cases(case, shown):
    outcome = Description("classes", ("die", "live"), {}, case=case)
    assert f"rows of class “{shown}” /" in cell_readings(synergy("AB"), outcome, None).caption


def grid(outcome):
    _, X, y = planted_outcome(outcome)
    findings = Kiedra(runs=1).fit(X, y).findings_
    (pair,) = findings.interactions
    inside = (X[list(pair.features)] == [int(value) for value in pair.cells[0].values]).all(axis=1)
    return pair, cell_readings(pair, findings.description, None).cells[0], y, inside


def test_a_cell_of_a_measurement_has_its_mean_and_students_interval():
    _, cell, y, inside = grid("measurement")
    low, high = stats.ttest_1samp(y[inside], 0).confidence_interval()
    assert cell.details[1] == f"Mean {y[inside].mean():.2f} (95% interval {low:.2f} to {high:.2f})"


def test_a_cell_of_survival_has_nearly_coxs_hazard_ratio():
    pair, cell, y, inside = grid("survival")
    slope = PHReg(y["time"], inside.to_numpy(float)[:, None], y["event"]).fit().params[0]
    assert cell.counts == f"{y['event'][inside].sum()} / {(1 - y['event'][inside]).sum()}"
    assert hazard_ratio(pair.cells[0], y["event"].sum())[0] == pytest.approx(np.exp(slope), rel=0.1)
