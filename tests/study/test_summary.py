from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.study.summary import format_p, join_names, state_p, summarise
from tests.example_findings import found, nothing, untested


def test_says_what_was_found_how_well_it_predicts_and_how_sure_that_is():
    assert summarise(found()) == [
        "Kiedra selected 4 of 7 features to predict Class: A, B, C and D.",
        "On rows that the search never saw, balanced accuracy was 0.87 (95% interval 0.84 to "
        "0.90), against 0.69 with all features and 0.50 by chance.",
        "Tests adjusted for the search confirm A, B, C and D.",
        "These could stand in: copy of D for D.",
        "These act together: A × B × C (p = 1.0e-30); C × D (p = 0.003).",
        "These carry overlapping information: D ~ copy of D (p = 1.0e-12).",
        "Chance is an unlikely explanation (p = 1.0e-30, adjusted for the search).",
        "Every model also held age.",
    ]


def test_nothing_found_comes_with_what_the_scan_covered():
    sentences = summarise(nothing())
    assert sentences[0].startswith("Nothing was found")
    assert "all pairs, all triples, 99% of sets of 4 and under 1% of sets of 5" in sentences[-1]


def test_the_papers_protocol_claims_no_test():
    text = " ".join(summarise(untested()))
    assert "does not test" in text
    assert "p =" not in text
    assert "synergy" not in text


def test_an_empty_panel_under_the_papers_protocol_names_the_cut_off():
    assert "reached a relevance of 0.5" in summarise(replace(untested(), selected=()))[0]


def test_overlap_outside_the_panel_is_not_in_the_summary():
    assert "overlapping" not in " ".join(summarise(replace(found(), selected=("A", "B", "C"))))


def test_members_that_no_test_confirms_are_counted():
    findings = replace(found(), selected=(*found().selected, "N1"))
    assert "The other one is there to predict, and not confirmed." in summarise(findings)[2]


def test_findings_from_before_signals_claim_nothing_about_them():
    findings = replace(found(), versions={"orange3-kiedra": "0.1.0"})
    assert "confirm" not in " ".join(summarise(findings))


def test_test_data_gets_its_own_sentence():
    findings = found()
    findings = replace(findings, test=replace(findings.held_out, score=0.8, rows=1200))
    assert "On the 1,200 test rows, balanced accuracy was 0.80" in " ".join(summarise(findings))


@pytest.mark.parametrize(
    ("names", "text"),
    [("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcde", "a, b and 3 more")],
)
def test_long_lists_are_counted(names, text):
    assert join_names(names, most=2) == text


@settings(derandomize=True, max_examples=50)
@given(st.floats(1e-299, 1))
def test_p_values_keep_two_digits(p_value):
    assert float(format_p(p_value)) == pytest.approx(p_value, rel=0.05, abs=0)


def test_an_underflow_is_not_shown_as_zero():
    assert state_p(0.0) == "p < 1e-300"
