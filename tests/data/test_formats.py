"""Files as Weka, Orange, PLINK and spreadsheets write them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.data.reading import read_table
from tests.example_study import assert_same_study, dataset_of, example_frame, mentions

HEAD = "@relation r\n@attribute x numeric\n@attribute c {no,yes}\n@data\n"
ROWS = "1.5,no\n?,yes\n"


@pytest.mark.parametrize(
    "text",
    [
        HEAD + ROWS,
        HEAD.replace("numeric", "integer") + ROWS,
        HEAD.replace("numeric", "REAL [0, 10]").replace("@a", "  @A") + ROWS,
        HEAD.replace("c {no,yes}", "'c'{ 'no', \"yes\" } % it's the class") + ROWS,
        HEAD.replace("{no,yes}", "{no yes}") + "1.5\tno\n% a comment\n\n?  yes % another\n",
        HEAD + "1.5,no,{5}\n?, 'yes', {0.5}\n",
        HEAD + "{0 1.5}\n{0 ?, 1 yes}, {2}",
        (HEAD + ROWS).replace("\n", "\r\n"),
    ],
)
def test_arff_as_weka_reads_it(write, text):
    frame = read_table(write("a.arff", text))
    np.testing.assert_array_equal(frame["x"], [1.5, np.nan])
    assert list(frame["c"]) == ["no", "yes"]
    assert bool(frame.attrs["notes"]) == any(weight in text for weight in ("{5}", "{2}"))


@pytest.mark.parametrize(
    ("declared", "cells", "values"),
    [
        ("{none,1,2}", "none 1 2", ["none", "1", "2"]),
        ("{5mg,10mg,20mg}", "5mg 10mg 20mg", ["5mg", "10mg", "20mg"]),
        (r"{'a, b','it\'s','50%'}", r"'a,\ b' 'it\'s' '50%'", ["a, b", "it's", "50%"]),
        ("date", "1970-01-03T12:00:00 1970-01-02", [2.5, 1]),
        ('date "MM/dd/yyyy"', "01/02/1970 01/03/1970", [1, 2]),
        ("date \"dd.MM.yy'T'HH\"", "02.01.70T06 01.02.70T00", [1.25, 31]),
    ],
)
def test_arff_declarations_decide(write, declared, cells, values):
    rows = cells.replace("\\ ", "\0").replace(" ", ",1\n").replace("\0", " ")
    text = f"@relation r\n@attribute a {declared}\n@attribute b real\n@data\n{rows},1"
    assert list(read_table(write("a.arff", text))["a"]) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,maybe", "line 5 has 'maybe'"),
        (HEAD + ROWS + "one,no", "line 7 has 'one'"),
        (HEAD + "{7 1}", "line 5 is no sparse row"),
        (HEAD, "no rows"),
        (HEAD.replace("numeric", "relational"), "line 2 declares the type 'relational'"),
        (HEAD.replace("}", ""), "line 3 is not closed"),
    ],
)
def test_bad_arff_names_its_line(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(write("a.arff", text))


BODY = "".join(f"{'ny'[at % 2]}\t{at**0.5}\t{at % 7}\tP{at // 2}\n" for at in range(40))


@pytest.mark.parametrize(
    "header",
    [
        "ill\tx\tz\twho\nd\tn\tnumeric\ttext\nclass\t\tw\ti\n",
        "ill\tx\tz\twho\n\t\t\t\nclass\t\tmeta\tignore\n",
        "ill\tx\tz\twho\nn y\tcontinuous\tc\ts\nc\tunit=mg\tm\tkiedra=ignored\n",
        "Dc#ill\tN#x\twC#z\tiS#who\n",
    ],
)
def test_oranges_headers(write, header):
    dataset = dataset_of(write("a.tab", header + BODY + "~\t1\n" + "y\t~\n" * 30))
    assert (dataset.target.name, dataset.names, dataset.features.categories) == (
        "ill",
        ("x",),
        (None,),
    )
    assert dataset.target.description.counts == {"n": 20, "y": 50}
    assert mentions(dataset, "weights") == ("\tw" in header.replace("\twho", ""))


def test_saved_roles(write):
    header = "ill\tx\tz\twho\nd\tc\tc\td\nclass\t\tkiedra=kept\tmeta kiedra=group\n"
    dataset = dataset_of(write("a.tab", header + BODY))
    assert (dataset.names, dataset.kept) == (("x", "z"), (1,))
    np.testing.assert_array_equal(dataset.units, np.arange(40) // 2)


@pytest.mark.parametrize(
    ("header", "row", "cells"),
    [
        ("x,genes,class", "1.5,TP53;KRAS,no", [1.5, "TP53;KRAS", "no"]),
        ("x,a;b,class", "1.5,TP53;KRAS,no", [1.5, "TP53;KRAS", "no"]),
        ("x,genes,class", "1.5,A|B|C,no", [1.5, "A|B|C", "no"]),
        ("x, cm;genes;class", "1,5;TP53;no", [1.5, "TP53", "no"]),
        ("x\tgenes\tclass", "1.5\tTP53,KRAS\tno", [1.5, "TP53,KRAS", "no"]),
        ("x genes class", "1,5 TP53 no", [1.5, "TP53", "no"]),
        ("body mass,full name,class", "1.5,Ann Lee,no", [1.5, "Ann Lee", "no"]),
        ("x genes class", "1.5 TP53;KRAS no", [1.5, "TP53;KRAS", "no"]),
        ("x,dose,class", "1.5,5 mg a day,no", [1.5, "5 mg a day", "no"]),
    ],
)
def test_separators_within_cells(write, header, row, cells):
    assert read_table(write("a.csv", header + f"\n{row}" * 20)).iloc[0].tolist() == cells


@pytest.mark.parametrize("start", [10**16, 9 * 10**19])
@pytest.mark.parametrize("gap", [False, True])
def test_identifiers_too_long_for_a_float(write, start, gap):
    frame = example_frame().assign(patient=[str(start + at // 3) for at in range(60)])
    frame.loc[59, "patient"] = "" if gap else frame.loc[59, "patient"]
    path = write("a.csv", frame.to_csv(index=False))
    for dataset in dataset_of(path, group="patient"), dataset_of(path):
        np.testing.assert_array_equal(dataset.units[:59], np.arange(59) // 3)


def test_merged_cells_and_hidden_sheets(tmp_path):
    frame = example_frame().assign(patient=[f"P{at // 3}" for at in range(60)])
    book = openpyxl.Workbook()
    for at in range(20):
        book.active.append([at, at])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Visits")
    sheet["B2"] = "A title"
    sheet.merge_cells("B2:I2")
    for cells in [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy()]:
        sheet.append([None, *cells])
    for top in range(4, 64, 3):
        sheet.merge_cells(f"I{top}:I{top + 2}")
    book.active = 1
    book.save(tmp_path / "a.xlsx")
    dataset = dataset_of(tmp_path / "a.xlsx")
    assert_same_study(dataset, dataset_of(frame))
    assert mentions(dataset, "merged down", "20")


@pytest.mark.parametrize(
    ("suffix", "change"),
    [
        (".bim", lambda text: text.replace("\t", "  ")),
        (".bim", lambda text: "# a comment\n" + text.replace("\t0.0\t", "\t")),
        (".fam", lambda text: text.replace(" ", "\t").rstrip()),
        (".fam", lambda text: text.replace("\n", " extra\r\n") + "\r\n"),
        (".fam", lambda text: text.replace("iid", 'S#"').replace(" 0 0 0 ", " 0 0 NA ")),
        (".fam", lambda text: text.replace(" 1\n", " 0\n").replace(" 2\n", " 1\n")),
    ],
)
def test_plink_as_plink_reads_it(tmp_path, suffix, change):
    rng = np.random.default_rng(0)
    people = {"sex": [0, *rng.integers(1, 3, 39)], "pheno": [1, 2] * 20}
    to_bed(tmp_path / "a.bed", rng.integers(0, 3, (40, 3)) * 1.0, people)
    expected, path = dataset_of(tmp_path / "a.bed"), (tmp_path / "a").with_suffix(suffix)
    before = path.read_text()
    path.write_bytes(change(before).encode())
    assert change(before) != before
    dataset = dataset_of(tmp_path / "a.bed")
    assert_same_study(dataset, expected)
    assert mentions(dataset, "only 0 and 1") == (" 0\n" in change(before))


def scraps(*pieces):
    line = st.lists(st.one_of(st.sampled_from(pieces), st.text(max_size=3)), max_size=8)
    return st.lists(line.map("".join), max_size=8).map("\n".join)


def gives_a_table_or_one_sentence(path):
    try:
        frame = read_table(path)
    except ValueError as error:
        cause = error.__cause__
        assert type(cause) is ValueError, cause
        assert str(error).startswith("Cannot read")  # noqa: PT017
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert frame.columns.is_unique
        assert all(
            kind == "category" or pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes
        )


FUZZ = settings(
    derandomize=True,
    max_examples=400,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
TABLE = scraps(*',,,;\t\t| "#1', "a", "1,5", "c", "d", "class", "meta", "cD#", "x y", "Total", "~")
ARFF = scraps(
    *" ,{}'\"%?\\01",
    *("@attribute a ", "@attribute 'b' ", "@data", "numeric", "date ", "'yyyy'", "string", "no"),
)


@FUZZ
@given(TABLE, st.sampled_from(["", "a,b\n" + "1,2\n" * 12, "a\tb\tc\nd\tc\tc\n"]), st.booleans())
def test_any_header_gives_a_table_or_one_sentence(write, text, sound, first):
    gives_a_table_or_one_sentence(write("a.csv", sound + text if first else f"{text}\n{sound}"))


@FUZZ
@given(ARFF, st.integers(0, 6))
def test_any_arff_gives_a_table_or_one_sentence(write, text, place):
    lines = (HEAD + ROWS).splitlines()
    gives_a_table_or_one_sentence(
        write("a.arff", "\n".join([*lines[:place], text, *lines[place:]]))
    )
