from dataclasses import replace

from orangecontrib.kiedra.study.findings import Feature, PanelStep
from orangecontrib.kiedra.views.ranking import above, candidates, leading
from tests.example_findings import found


def names(features):
    return [feature.name for feature in features]


def test_panels_grow_along_the_studys_ranking_before_features_without_evidence():
    old = replace(found(), ranking=(), panel_curve=(PanelStep("B", 1, 0.6), PanelStep("D", 2, 0.7)))
    for findings in old, replace(found(), ranking=("B", "D")):
        assert names(candidates(findings)) == ["B", "D", "A", "C", "copy of D", "N1"]


def test_a_cut_off_forgives_rounding():
    assert above(replace(found(), features=(Feature("a", 0.3),)), 0.1 + 0.2) == ["a"]


def test_covariates_lead():
    assert names(leading(found(), 3)) == ["age", "A", "B"]
