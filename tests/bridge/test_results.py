import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess.score import ReliefF

from orangecontrib.kiedra.bridge.results import distance_matrix, relief_scores, sheet_table


def table_of(X, y):
    attributes = [ContinuousVariable(f"x{index}") for index in range(X.shape[1])]
    return Table.from_numpy(Domain(attributes, DiscreteVariable("y", ("a", "b"))), X, y)


@pytest.mark.parametrize("sparse", [False, True])
def test_relief_scores_are_oranges(sparse):
    iris = Table("iris")
    scores = relief_scores(iris.to_sparse() if sparse else iris, seed=3)
    assert list(scores) == [variable.name for variable in iris.domain.attributes]
    assert list(scores.values()) == pytest.approx(ReliefF(200, random_state=3)(iris))


def test_relief_passes_over_empty_columns_and_missing_outcomes():
    X = np.random.default_rng(0).normal(size=(80, 3))
    y = (X[:, 2] > 0).astype(float)
    X[:, 0], X[5, 1], y[:4] = np.nan, np.nan, np.nan
    scores = relief_scores(table_of(X, y), seed=0)
    assert list(scores) == ["x1", "x2"]
    assert scores["x2"] > scores["x1"]


def test_relief_samples_a_large_table_the_same_way_each_time(monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 1000))
    monkeypatch.setattr(ReliefF, "score_data", lambda self, data, feature: data.X.sum(axis=0))
    X[:, 0] = 1
    data = table_of(X, (X[:, 1] > 0).astype(float))
    scores = relief_scores(data, seed=1)
    assert scores["x0"] == 1000
    assert scores == relief_scores(data, seed=1)


def test_a_feature_held_as_text_keeps_its_place_in_the_distances():
    domain = Domain([ContinuousVariable("a")], metas=[StringVariable("b")])
    data = Table.from_list(domain, [[1, "1,5"]])
    matrix = distance_matrix(data, ["b", "a"], 1 - np.eye(2))
    assert [variable.name for variable in matrix.row_items.domain.attributes] == ["b", "a"]


def test_a_small_p_value_does_not_print_as_zero():
    sheet = pd.DataFrame({"name": ["=1+1"], "p": [1e-300], "chosen": [True], "order": [3]})
    row = sheet_table(sheet, "Scores")[0]
    assert [str(row[column]) for column in sheet] == ["=1+1", "1e-300", "yes", "3"]
