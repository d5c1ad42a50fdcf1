import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.columns import clean_frame


def cohort(seed, rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(9, 1, (rows, 12))).add_prefix("g")
    X["sex"], X["smoker"] = rng.choice(["female", "male"], rows), rng.integers(2, size=rows)
    risk = X.g0 + X.g1 - X.g2 - 9 + 1.5 * ((X.sex == "male") - X.smoker)
    return X, pd.Series(np.where(rng.random(rows) < expit(1.5 * risk), "tumour", "normal"))


@pytest.fixture(scope="module")
def model():
    model = Kiedra(runs=3, max_order=1).fit(*cohort(0)).model_
    assert {"g0", "g1", "g2", "sex", "smoker"} <= set(model.features)
    return model


def unlogged(X):
    return X.assign(**{name: 2 ** X[name] for name in X.columns[:12]})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (unlogged, "has values such as"),
        (lambda X: unlogged(X)[:1], "has values such as"),
        (lambda X: X.assign(g1=X.g1 / 18), r"'g1' has values such as 0\.\d+, where the study had"),
        (lambda X: X.assign(g1=X.g1 - 9), "'g1'"),
        (lambda X: X.assign(smoker=X.smoker + 1), "'smoker' has values such as 2.*0 and 1"),
        (lambda X: X.assign(sex=X.sex.str[0]), "'sex'.*'female', 'male'; spell"),
    ],
)
def test_rows_on_another_scale_or_in_other_codes_are_refused(model, change, words):
    X = change(cohort(1)[0])
    for predict in model.predict, model.predict_proba:
        with pytest.raises(ValueError, match=words):
            predict(X)
        assert len(predict(X, check=False)) == len(X)


def test_reading_a_column_as_numbers_overrules_the_check(model):
    X = cohort(1)[0]
    _, notes = model.tabulate(clean_frame(X.assign(g1=X.g1 * 3), {"g1": "numbers"}))
    assert "unsure, in: 'g1' (300 rows" in notes[0]


def test_a_sicker_cohort_or_one_unusual_patient_is_predicted(model):
    X = cohort(1)[0]
    assert model.tabulate(X.assign(g0=X.g0 + 2, sex=X.sex.str.upper()))[1] == []
    X.loc[0, "g0"], X.loc[1, "sex"], X.loc[2:3, "g1"] = 80, "other", [np.nan, -999]
    notes = " ".join(model.tabulate(X)[1])
    for words in "'g0' (1 row, such as 80)", "'sex' (1 row, such as 'other')", "'g1' (2 rows)":
        assert words in notes
    assert len(model.predict(X[:1])) == 1


def test_names_match_in_any_case_and_an_empty_row_is_named(model):
    X = cohort(1)[0]
    assert (model.predict(X.rename(columns=str.upper)) == model.predict(X)).all()
    with pytest.raises(ValueError, match="lack 'sex'"):
        model.predict(X.rename(columns={"sex": "SEX"}).assign(Sex="male"))
    assert model.tabulate(X.reindex([0, -1]))[1][-1].endswith("average row: 1 row (2).")


def test_rows_of_the_study_are_named(model):
    (note,) = model.tabulate(pd.concat([cohort(1)[0][:4], cohort(0)[0][7:9]]))[1]
    assert note.endswith("2 rows (5, 6).")


def test_a_test_cohort_has_its_own_curves():
    findings = Kiedra(runs=3, max_order=1).fit(*cohort(0), test=cohort(1, 2000)).findings_
    measures = findings.test.performance.measures
    assert measures["roc_auc"].low > 0.85
    assert 0.7 < measures["calibration_slope"].estimate < 1.4


def test_a_shifted_test_cohort_is_refused_at_once_or_gets_no_score():
    X, y = cohort(1)
    with pytest.raises(ValueError, match="has values such as"):
        Kiedra().fit(*cohort(0), test=(unlogged(X), y), watch=pytest.fail)
    findings = (
        Kiedra(runs=2, max_order=1).fit(*cohort(0), test=(X.assign(g1=X.g1 * 18), y)).findings_
    )
    assert findings.test is None
    assert "were not scored. In the new rows, 'g1'" in findings.notes[-1]
