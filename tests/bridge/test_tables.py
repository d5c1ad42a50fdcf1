import numpy as np
import pytest
from Orange.data import Domain, Table

from orangecontrib.kiedra.bridge import formats
from orangecontrib.kiedra.bridge.tables import (
    features_frame,
    study_inputs,
    to_table,
    with_features,
)
from orangecontrib.kiedra.data.preparation import prepare
from tests.example_study import assert_same_study, dataset_of, example_frame, mentions


def test_roles_and_notes_travel_with_a_table():
    frame = example_frame().assign(family=np.arange(60) // 2)
    frame.attrs["notes"] = ["From the file."]
    table = to_table(frame, "status", "family", keep=["sex"], ignore=["town"])[:50]
    found = prepare(*study_inputs(table))
    rows = frame[:50]
    X = rows.drop(columns=["status", "family", "town"])
    assert_same_study(found, prepare(X, rows["status"], rows["family"], ["sex"]))
    assert mentions(found, "From the file.")


@pytest.mark.parametrize("gap", ["", "N/A", "null"])
def test_what_oranges_loader_misreads_is_mended(tmp_path, gap):
    frame = example_frame().rename(columns={"status": "c#status"})
    frame.to_csv(tmp_path / "a.csv", index=False, na_rep=gap)
    table = Table(str(tmp_path / "a.csv"))
    found = prepare(*study_inputs(table))
    expected = example_frame()[[*found.names, "status"]]
    assert expected.shape == frame.shape
    assert_same_study(found, dataset_of(expected))
    assert list(features_frame(with_features(table, ["sex"]))) == ["sex"]
    assert list(features_frame(with_features(table, ["level"]))) == ["level"]


@pytest.mark.parametrize("name", ["heart_disease", "iris", "titanic", "zoo"])
def test_a_wire_equals_the_file(name):
    table = Table(name)
    assert_same_study(prepare(*study_inputs(table)), dataset_of(table.__file__))


def test_sparse_tables_and_natural_repeats():
    iris = Table("iris")
    assert_same_study(prepare(*study_inputs(iris.to_sparse())), prepare(*study_inputs(iris)))
    assert prepare(*study_inputs(Table("titanic"))).units is None


def test_a_table_without_a_target_is_refused():
    iris = Table("iris")
    with pytest.raises(ValueError, match="no target"):
        study_inputs(iris.transform(Domain(iris.domain.attributes)))
    with pytest.raises(ValueError, match="several targets"):
        study_inputs(iris.transform(Domain(iris.domain.attributes[2:], iris.domain.attributes[:2])))


def test_orange_opens_our_formats(tmp_path):
    path = tmp_path / "a.arff"
    path.write_text("@relation r\n@attribute d date\n@attribute c {1, 0}\n@data\n1970-01-03,1\n")
    table = Table(str(path))
    assert (table.X.item(), table.domain.class_var.values) == (2, ("1",))
    assert formats.FileFormat.readers[".bed"] is formats.BedReader
    assert formats.FileFormat.readers[".raw"] is formats.RawReader
