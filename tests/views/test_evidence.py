import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import contingency

from orangecontrib.kiedra.views.evidence import odds_ratio, telling_class
from tests.example_findings import synergy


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


@pytest.mark.parametrize(
    ("classes", "expected"), [(("control", "Case"), 1), (("die", "live"), 0), ("abcd", 3)]
)
def test_the_class_that_a_grid_opens_on(classes, expected):
    assert telling_class(synergy("AB", len(classes)), classes) == expected
