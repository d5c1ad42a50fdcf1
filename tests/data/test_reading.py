import gzip

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from orangecontrib.kiedra.data import delimited, files, limits
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from tests.example_study import assert_same_study, dataset_of, example_frame, mentions

FRAME = example_frame()


def text(**options):
    return FRAME.to_csv(index=False, lineterminator="\n", **options)


CSV = text()
NAMES, BODY = CSV.split("\n", 1)
ARFF = """% a comment
@relation study
@attribute größe real
@attribute snp numeric
@attribute sex { 2, 1}
@attribute call {GG, AG, AA}
@attribute town {Zürich, 'New York', Bern}
@attribute level real
@attribute status {control, case}
@data
""" + text(header=False, na_rep="?").replace("New York", "'New York'")
FILES = {
    "plain.csv": CSV,
    "tabs.tsv": text(sep="\t"),
    "tabs.TXT": text(sep="\t"),
    "spaces.txt": text(sep=" ", na_rep="NA"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "european.csv": text(sep=";", decimal=","),
    "quoted commas.csv": text(decimal=","),
    "all quoted.csv": text(quoting=1),
    "mark.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": text(sep="\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
    "empty rows.csv": "\n" + CSV.replace("\n", "\n\n,,,,,,\n"),
    "title.csv": f"My study, 2020\n\n{CSV}Source: a clinic\n",
    "padded title.csv": f"My study,,,,,,\n{CSV}Total,1,2,,,,\n",
    "padded.csv": CSV.replace(",", " , "),
    "trailing.csv": CSV.replace("\n", ",\n"),
    "cases.csv": CSV.replace("case", "Case ", 3).replace("AG", "GA", 4),
    "header again.csv": CSV.replace("case\n", f"case\n{NAMES}\n", 1),
    "orange.tab": f"{NAMES}\nc,c,1 2,d,d,c,d\n,,,,,,class\n{BODY}".replace(",", "\t"),
    "weka.arff": ARFF,
    "weka.arff.gz": gzip.compress(ARFF.encode()),
    **{f"gap{at}.csv": text(na_rep=gap) for at, gap in enumerate(["N/A", "na", "Null", "?", "."])},
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_save_a_study_gives_the_same_dataset(write, name):
    assert_same_study(dataset_of(write(name, FILES[name])), dataset_of(FRAME))


def test_a_workbook_with_a_cover_sheet_and_an_offset(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["this study"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="Rows", index=False, startrow=2, startcol=1)
    dataset = dataset_of(tmp_path / "book.xlsx")
    assert_same_study(dataset, dataset_of(FRAME))
    assert mentions(dataset, "'Rows'")


def test_chunks_may_differ_in_type(write, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 21)
    assert_same_study(dataset_of(write("a.csv", text(na_rep="Na"))), dataset_of(FRAME))


def test_what_reading_changed_reaches_the_notes(write):
    dataset = dataset_of(write("a.csv", "Title\n" + FILES["cases.csv"]))
    for words in ("above the table",), ("Genotypes", "'call'"), ("only in case", "'status'"):
        assert mentions(dataset, *words)


def test_points_mark_thousands_beside_decimal_commas(write):
    frame = read_table(write("a.csv", "a;b\n" + "1.200;0,5\n950;1,25\n" * 5))
    assert frame[:2].to_numpy().tolist() == [[1200, 0.5], [950, 1.25]]


def test_odd_names_stay_text(write):
    frame = read_table(write("a.csv", "=1+1,<b>x</b>,a,a,,NA,7\n" + BODY))
    assert list(frame) == ["=1+1", "<b>x</b>", "a (1)", "a (2)", "x4", "NA", "7"]


def test_no_header_and_row_names(write):
    assert read_table(write("a.csv", BODY)).shape == FRAME.shape
    for label in False, None:  # as R and as pandas write them
        assert list(dataset_of(write("a.csv", FRAME.to_csv(index_label=label))).left_out) == [0]


@pytest.mark.parametrize(
    ("header", "target", "why"),
    [
        ("a,b,c,d,e,f,g", "g", "last column"),
        ("a,b,Outcome,d,e,f,g", "Outcome", "name"),
        ("a,b,CLASS,d,e,f,label", "CLASS", "name"),
        ("a,b,class,cD#d,e,f,g", "d", "declares"),
    ],
)
def test_the_choice_of_target_is_a_note(write, header, target, why):
    dataset = dataset_of(write("a.csv", f"{header}\n{BODY}"))
    assert dataset.target.name == target
    assert mentions(dataset, f"target is '{target}'", why)


def test_roles_by_name():
    X, y, groups = split_roles(FRAME, target="SEX", group="town", ignore=["status"])
    assert (list(X), y.name, groups.name) == (["größe", "snp", "call", "level"], "sex", "town")
    with pytest.raises(ValueError, match="no column 'dx'"):
        split_roles(FRAME, target="dx")
    with pytest.raises(ValueError, match="both target and group"):
        split_roles(FRAME, target="sex", group="sex")


def test_plink_families_are_groups_unless_ignored(tmp_path):
    people = {"fid": np.arange(80) // 2, "pheno": [1, 2] * 40}
    to_bed(tmp_path / "a.bed", np.random.default_rng(0).integers(0, 3, (80, 9)) * 1.0, people)
    assert dataset_of(tmp_path / "a.bed").units.tolist() == people["fid"].tolist()
    assert split_roles(read_table(tmp_path / "a.bed"), ignore=["fid"])[2] is None


def test_plink_files_agree(tmp_path, write):
    rng = np.random.default_rng(0)
    snps = rng.choice([0, 1, 2, np.nan], (40, 3))
    sex, phenotype = rng.integers(1, 3, 40), [0, -9, *[1, 2] * 19]
    people = {"fid": np.arange(40) // 2, "sex": sex, "pheno": phenotype}
    to_bed(tmp_path / "a.bed", snps, {**people, "sid": ["rs1", "rs_2", "rs3"]})
    raw = pd.DataFrame({"FID": people["fid"], "IID": range(40), "PAT": 0, "MAT": 0, "SEX": sex})
    raw[["PHENOTYPE", "rs1_A", "rs_2_G", "rs3_T"]] = np.c_[phenotype, snps]
    dataset = dataset_of(tmp_path / "a.bed", group="FID")
    assert dataset.names == ("SEX", "rs1", "rs_2", "rs3")
    assert [dataset.target.label_names[at] for at in dataset.target.labels] == [
        "control",
        "case",
    ] * 19
    np.testing.assert_array_equal(dataset.features.values[:, 1:], snps[2:])
    path = write("a.raw", raw.to_csv(sep=" ", index=False, na_rep="NA"))
    assert_same_study(dataset_of(path, group="FID"), dataset)
    with pytest.raises(ValueError, match="Cannot read"):
        read_table(write("a.bed", b"chr1\t1\t2\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "a\n1\n2\n", "separate them"),
        ("a.csv", CSV + "1,2,3,4,5,6,7,8\n", "row 61 has more cells"),
        ("a.csv", CSV + '"1,2\n', "quotation mark"),
        ("a.csv", np.random.default_rng(0).bytes(5000), "Cannot read"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:200], "save it again"),
        ("a.xlsx", CSV, "save it again"),
        ("a.arff", CSV, "save it again"),
        ("a.arff", ARFF + "1,2\n", "line 71"),
        ("a.bed", "", "'a.bim' is missing"),
        ("a.raw", CSV, "FID IID"),
        ("a.pdf", CSV, "type is unknown"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 30 else "-",
)
def test_a_bad_file_names_its_cause(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(name, content))


@pytest.mark.parametrize("name", ["plain.csv", "packed.csv.gz", "weka.arff"])
def test_a_long_file_is_refused_before_it_is_loaded(write, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    monkeypatch.delattr(files, "charset_normalizer")
    with pytest.raises(ValueError, match="limit of 50 rows"):
        read_table(write(name, FILES[name]))


def test_public_files_open_with_no_options(shared_data):
    paths = [path for kind in ("uci", "gametes", "wide") for path in (shared_data / kind).iterdir()]
    paths += [min(folder.iterdir()) for folder in (shared_data / "epistasis").iterdir()]
    datasets = {path.name: dataset_of(path) for path in paths}
    assert datasets["soybean.arff"].features.values.shape == (683, 35)
    assert datasets["madelon.csv.gz"].features.values.shape == (2600, 500)
    assert len(datasets["anneal.arff"].candidates) == 31
    colic = datasets["colic.orig.arff"]
    assert [colic.names[at] for at in colic.left_out] == ["Hospital Number"]
    assert datasets["pair-numeric-target.txt"].target.description.outcome == "measurement"
