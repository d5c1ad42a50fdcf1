import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from tests.genomes import write_bed

ROWS = 30
IDS = [f"I{at}" for at in range(ROWS)]
VALUES = np.random.default_rng(0).normal(size=ROWS).round(3)


@pytest.fixture
def bed(tmp_path):
    values = np.random.default_rng(0).binomial(2, 0.4, (ROWS, 4))
    return write_bed(tmp_path / "a.bed", values, pheno=np.arange(ROWS) % 2 + 1)


def lines(header, pattern, rows=range(ROWS)):
    body = (pattern.format(at=at, value=VALUES[at]) for at in reversed(rows))
    return "\n".join([*filter(None, [header]), *body]) + "\n"


@pytest.mark.parametrize(
    ("name", "header", "pattern"),
    [
        ("a.pheno", "FID IID hdl", "F{at} I{at} {value}"),
        ("a.pheno", "#FID\tIID\thdl", "0\tI{at}\t{value}"),
        ("a.txt", "#IID\thdl", "I{at}\t{value}"),
        ("a.phe", "", "F{at}  I{at}\t{value}"),
        ("a.csv", "hdl,animal", "{value}, I{at}"),
        ("a.csv", ",Sample ID,hdl", "{at},I{at},{value}"),
    ],
)
def test_a_sheet_gives_the_target_by_id(bed, write, name, header, pattern):
    X, y, _ = split_roles(read_table(bed, pheno=write(name, lines(header, pattern))))
    np.testing.assert_allclose(y, VALUES)
    assert list(X.columns) == ["SEX", "rs0", "rs1", "rs2", "rs3"]


def test_other_outcomes_are_no_features_unless_they_are_given_a_role(bed, write):
    sheet = write("a.pheno", lines("FID IID hdl ldl age", "F{at} I{at} {at}.5 {value} {at}"))
    X, y, _ = split_roles(read_table(bed, pheno=sheet), "ldl", keep=["age"])
    assert y.name == "ldl"
    assert list(X.columns) == ["SEX", "rs0", "rs1", "rs2", "rs3", "age"]


def test_a_sheet_may_hold_survival(bed, write):
    text = "IID,time,event\n" + "".join(f"I{at},{at * 3.1 + 1},{at % 2}\n" for at in range(ROWS))
    X, y, _ = split_roles(read_table(bed, pheno=write("a.csv", text)))
    assert prepare(X, y).target.description.outcome == "survival"


def test_all_covariates_are_kept_and_eigenvectors_are_named(bed, write):
    sheet = write("a.eigenvec", lines("", "F{at} I{at} {value} 0.{at}1"))
    data = prepare(*split_roles(read_table(bed, covar=sheet)))
    assert [data.names[at] for at in data.kept] == ["PC1", "PC2"]
    assert data.target.name == "PHENOTYPE"


def test_plinks_codes_for_missing(bed, write):
    codes = [-9, 0, *[1, 2] * 14]
    text = "FID IID ill\n" + "".join(f"F{at} I{at} {code}\n" for at, code in enumerate(codes))
    assert read_table(bed, pheno=write("a.pheno", text))["ill"].isna().tolist() == [
        code < 1 for code in codes
    ]


def test_who_did_not_match_is_named(bed, write):
    sheet = write(
        "a.pheno", lines("FID IID hdl", "F{at} I{at} {value}", range(2, ROWS)) + "G X 1\n"
    )
    frame = read_table(bed, pheno=sheet)
    assert frame["hdl"].isna().tolist() == [True] * 2 + [False] * (ROWS - 2)
    assert "Not in 'a.pheno': 2 rows, 'I0', 'I1'." in frame.attrs["notes"]
    assert "Only in 'a.pheno', and not used: 1 sample, 'X'." in frame.attrs["notes"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("id,hdl", "S{at},{value}"), r"No ID in 'a.csv' \('S29'"),
        (lines("id,hdl", "I{at},{value}") + "I3,7\n", "different rows for 'I3'"),
        (lines("FID,IID", "F{at},I{at}"), "nothing but IDs"),
    ],
)
def test_a_sheet_that_cannot_be_joined_is_refused(bed, write, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(bed, pheno=write("a.csv", text))


def test_ids_that_repeat_among_families_are_told_apart(tmp_path, write):
    people = {"fid": [f"F{at // 3}" for at in range(ROWS)], "iid": ["1", "2", "3"] * 10}
    bed = write_bed(tmp_path / "a.bed", np.ones((ROWS, 2)), **people)
    rows = [f"F{at // 3} {at % 3 + 1} {VALUES[at]}\n" for at in range(ROWS)]
    frame = read_table(bed, pheno=write("a.pheno", "FID IID hdl\n" + "".join(reversed(rows))))
    np.testing.assert_allclose(frame["hdl"], VALUES)


def test_row_numbers_are_no_ids(write):
    table = write("a.csv", lines(",m,k", "{at},{value},1", range(ROWS)[::-1]))
    with pytest.raises(ValueError, match="need a column of sample IDs"):
        read_table(table, pheno=write("b.csv", lines(",hdl", "{at},{value}", range(ROWS)[::-1])))


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text("017.e", min_size=1, max_size=4), min_size=12, max_size=20, unique=True))
def test_ids_are_compared_as_text(write, ids):
    ids = [each for each in ids if each.strip(".")]
    table = pd.DataFrame({"sample": ids, "m": np.arange(len(ids)) + 0.5})
    sheet = table.rename(columns={"m": "hdl"})[::-1]
    files = write("a.csv", table.to_csv(index=False)), write("b.csv", sheet.to_csv(index=False))
    frame = read_table(files[0], pheno=files[1])
    np.testing.assert_array_equal(frame["hdl"], frame["m"])


def matrix():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(5, ROWS)).round(2), columns=IDS)
    return genes.set_axis(pd.Index([f"g{at}" for at in range(5)], name="gene"))


def test_a_matrix_is_turned_when_a_sheet_names_its_columns(write):
    table = write("a.csv", matrix().assign(symbol=list("ABCDE")).to_csv())
    frame = read_table(table, pheno=write("b.csv", lines("id,hdl", "I{at},{value}")))
    X, y, _ = split_roles(frame)
    np.testing.assert_allclose(X, matrix().T)
    np.testing.assert_allclose(y, VALUES)
    assert "Not taken as samples: 'symbol'." in frame.attrs["notes"]


@pytest.mark.parametrize(("row", "target"), [("Status", None), ("tumour", "Tumour")])
def test_a_matrix_is_turned_when_the_target_is_a_row(write, row, target):
    text = matrix().to_csv() + ",".join([row, *["ill", "well"] * (ROWS // 2)]) + "\n"
    X, y, _ = split_roles(read_table(write("a.csv", text), target=target), target)
    np.testing.assert_allclose(X, matrix().T)
    assert y.tolist() == ["ill", "well"] * (ROWS // 2)
