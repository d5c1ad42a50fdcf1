import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from orangecontrib.kiedra import SVM, Kiedra, load_model
from orangecontrib.kiedra.study.model_file import MODEL_FILE, _checksum, encode_model
from orangecontrib.kiedra.views.export import save_results
from tests.planted import planted_frame, planted_outcome

SAVED = Path(__file__).parents[1] / "saved"


def planted(seed=0):
    frame = planted_frame(seed)
    return frame.drop(columns="class"), frame["class"]


def reloaded(model, folder):
    (folder / MODEL_FILE).write_bytes(encode_model(model))
    return load_model(folder)


@pytest.fixture(scope="module")
def study():
    return Kiedra(runs=2).fit(*planted())


@pytest.mark.parametrize(
    ("case", "options"),
    [
        *((case, {}) for case in ("classes", "numbered", "truths", "three", "noise")),
        *((case, {}) for case in ("measurement", "survival", "measured noise")),
        ("classes", {"learner": SVM("poly")}),
        ("measurement", {"learner": SVM(epsilon=0.1)}),
    ],
)
def test_a_saved_model_predicts_exactly_as_the_fitted_one(case, options, tmp_path):
    (X, y), rng = planted(), np.random.default_rng(2)
    if case in ("measurement", "survival"):
        X, y = planted_outcome(case)[1:]
    y = {
        "numbered": lambda: 1 * (y == "ill"),
        "truths": lambda: y == "ill",
        "three": lambda: pd.qcut(X["dose"] + rng.normal(size=160), 3, list("abc")),
        "noise": lambda: rng.permutation(y),
        "measured noise": lambda: rng.normal(size=160),
    }.get(case, lambda: y)()
    model = Kiedra(runs=2, max_order=2, **options).fit(X, y).model_
    assert bool(model.features) == ("noise" not in case)
    new = X[::-1].mask(rng.random(X.shape) < 0.1)
    (ours, notes), (theirs, their_notes) = (
        m.tabulate(new) for m in (model, reloaded(model, tmp_path))
    )
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert notes == their_notes


@pytest.mark.parametrize("outcome", ["classes", "measurement", "survival"])
def test_a_model_of_format_1_predicts_as_it_did(outcome):
    rows = pd.read_csv(SAVED / "model-format-1" / "rows.csv")
    expected = pd.read_csv(SAVED / "model-format-1" / f"{outcome}.csv")
    table, _ = load_model(SAVED / "model-format-1" / f"{outcome}.json").tabulate(rows)
    pd.testing.assert_frame_equal(table, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "no Kiedra model"),
        (lambda text: b"", "no Kiedra model"),
        (lambda text: b"[" * 100_000, "no Kiedra model"),
        (lambda text: pickle.dumps(print), "no Kiedra model"),
        (lambda text: (SAVED / "findings-format-1.json").read_bytes(), "no Kiedra model"),
        (lambda text: text.replace(b"-0.", b"0.", 1), "damaged"),
        (lambda text: text.replace(b'"format": 1', b'"format": 2'), "upgrade Kiedra"),
    ],
)
def test_a_damaged_or_foreign_file_gets_one_sentence(study, write, damage, words):
    with pytest.raises(ValueError, match=words) as raised:
        load_model(write("model.json", damage(encode_model(study.model_))))
    assert ". " not in str(raised.value)


def test_other_spacing_is_no_damage(study, write):
    text = json.dumps(json.loads(encode_model(study.model_)), indent=2, sort_keys=True)
    assert load_model(write("m.json", text.replace("\n", "\r\n"))).features == study.model_.features


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_an_edit_under_a_new_checksum_is_refused_or_harmless(study, tmp_path_factory, data):
    stored = json.loads(encode_model(study.model_))
    holder, key = stored["model"], "machine"
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 7)):
        holder = holder[key]
        key = data.draw(
            st.sampled_from([*holder] if isinstance(holder, dict) else range(len(holder)))
        )
    holder[key] = data.draw(
        st.sampled_from([None, -(10**9), 10**6, 7, [], "x", [[1]], {"object": []}])
    )
    stored["checksum"] = _checksum(stored["model"])
    (path := tmp_path_factory.mktemp("edited") / "m.json").write_text(json.dumps(stored))
    try:
        outcome = len(load_model(path).predict(planted()[0]))
    except ValueError as error:
        outcome = "damaged" in str(error)
    assert outcome in (160, True)


def test_the_model_of_other_findings_does_not_stay_in_the_folder(study, tmp_path):
    save_results(study.findings_, tmp_path, model=study.model_)
    assert load_model(tmp_path).features == study.model_.features
    other = Kiedra(learner=LogisticRegression(), runs=2).fit(*planted(1))
    save_results(other.findings_, tmp_path, model=other.model_)
    with pytest.raises(ValueError, match="There is no model"):
        load_model(tmp_path)
