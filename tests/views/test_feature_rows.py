from orangecontrib.kiedra.study.findings import Feature
from orangecontrib.kiedra.views.feature_rows import NAME, P_VALUE, RELIEF, FeatureRows

ROWS = FeatureRows.of(
    [
        Feature("sex", 1.0, role="kept"),
        Feature("b", 0.9, None),
        Feature("C", 0.5, 0.2),
        Feature("a", 0.4, 0.01),
        Feature("d", 0.1, 0.2),
    ]
)


def names(rows, column, descending):
    return [each.name for each in rows.features[rows.order(column, descending)]]


def test_covariates_lead_blanks_trail_and_ties_stay_in_both_directions():
    assert names(ROWS, P_VALUE, False) == ["sex", "a", "C", "d", "b"]
    assert names(ROWS, P_VALUE, True) == ["sex", "C", "d", "a", "b"]


def test_names_sort_whatever_their_case():
    assert names(ROWS, NAME, False) == ["sex", "a", "b", "C", "d"]


def test_relief_is_blank_where_it_has_no_score():
    scored = ROWS.with_relief({"d": 0.25, "a": -0.5})
    assert (ROWS.has_relief, scored.has_relief) == (False, True)
    assert names(scored, RELIEF, True)[:3] == ["sex", "d", "a"]
    assert [scored.text(at, RELIEF) for at in (1, 4)] == ["", "0.250"]
