import hashlib
import io
import json

import numpy as np
import pandas as pd
import pytest

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.cli import main
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from tests.genomes import common_snp, genome, outcome, write_genome
from tests.planted import kiedra, planted_frame, planted_outcome

QUICK = "--runs", "2", "--max-order", "2"


def run(*arguments):
    return main(list(map(str, arguments)))


def table_of(text):
    return pd.read_csv(io.StringIO(text), dtype={"patient_id": str})


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    frame = planted_frame().replace({"class": {"ill": "=ill"}})
    frame.to_csv(folder / "a.csv", index=False)
    assert run("run", folder / "a.csv", *QUICK, "--out", folder / "out") == 0
    return folder / "out"


@pytest.mark.parametrize("kind", ["classes", "measurement", "survival"])
def test_a_new_process_predicts_exactly_as_the_model_does(kind, tmp_path):
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    for seed, path in enumerate((first, second)):
        frame = planted_frame(seed) if kind == "classes" else planted_outcome(kind)[0][seed::2]
        frame.to_csv(path, index=False)
    assert run("run", first, *QUICK, "--out", tmp_path / "out") == 0
    done = kiedra("predict", tmp_path / "out", second)
    assert done.returncode == 0, done.stderr
    model = Kiedra(runs=2, max_order=2).fit(*split_roles(read_table(first))).model_
    assert model.features
    printed, new = table_of(done.stdout), read_table(second)
    assert printed["prediction"].tolist() == model.predict(new).tolist()
    if kind == "classes":
        assert (
            printed[["p(ill)", "p(well)"]].to_numpy().tolist() == model.predict_proba(new).tolist()
        )


def test_genotypes_are_matched_by_allele_and_joined_to_their_covariates(tmp_path, capsys):
    X, ids = genome(600)[0], [f"I{at}" for at in range(600)]
    age = np.random.default_rng(5).normal(size=600).round(2)
    y = outcome("measurement", X[common_snp(X, 30)].to_numpy() + age)
    sheets = {"pheno": tmp_path / "y.txt", "covar": tmp_path / "age.txt"}
    for path, column in zip(sheets.values(), ({"y": y}, {"age": age}), strict=True):
        pd.DataFrame({"IID": ids, **column})[::-1].to_csv(path, sep="\t", index=False)
    first, swapped = (
        write_genome(tmp_path / "a.bed", X),
        write_genome(tmp_path / "b.bed", 2 - X, "G", "A"),
    )
    covar = "--covar", sheets["covar"]
    assert (
        run("run", first, "--pheno", sheets["pheno"], *covar, *QUICK, "--out", tmp_path / "out")
        == 0
    )
    table = read_table(first, **sheets)
    model = Kiedra(runs=2, max_order=2).fit(*split_roles(table)).model_
    printed = table_of(kiedra("predict", tmp_path / "out", swapped, *covar).stdout)
    assert printed["IID"].tolist() == ids
    assert printed["prediction"].tolist() == model.predict(table).tolist()
    assert run("predict", tmp_path / "out", swapped) == 1
    assert "lack 'age'" in capsys.readouterr().err


def test_one_patient_keeps_the_name_and_labels_stay_text(results, write, capsys):
    assert (
        run(
            "predict",
            results,
            write("one.csv", "patient_id,<b>site</b>,dose,n1,n2,n3\n007,hip,1,0,0,0\n"),
        )
        == 0
    )
    printed = table_of(capsys.readouterr().out)
    assert printed.columns.tolist() == ["patient_id", "prediction", "p(=ill)", "p(well)"]
    assert printed.iloc[0, :2].tolist() == ["007", "'=ill"]


def test_numbered_classes_are_printed_as_they_were_typed(tmp_path, capsys):
    planted_frame().replace({"class": {"ill": "2", "well": "1"}}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert run("run", tmp_path / "a.csv", *QUICK, "--out", tmp_path / "out") == 0
    capsys.readouterr()
    assert run("predict", tmp_path / "out", tmp_path / "a.csv") == 0
    assert {line.split(",")[0] for line in capsys.readouterr().out.split()[1:]} == {"1", "2"}


def test_another_scale_prints_no_prediction_unless_it_is_overruled(results, tmp_path, capsys):
    frame = planted_frame(1)
    frame.assign(dose=100 + frame["dose"]).to_csv(tmp_path / "b.csv", index=False)
    assert run("predict", results, tmp_path / "b.csv") == 1
    printed = capsys.readouterr()
    assert not printed.out
    assert "'dose' has values such as" in printed.err
    assert run("predict", results, tmp_path / "b.csv", "--read", "dose=numbers") == 0


def test_the_report_records_the_input_and_the_command_and_has_its_figures(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    assert hashlib.sha256((results.parent / "a.csv").read_bytes()).hexdigest() in page
    assert "a.csv --runs 2 --max-order 2 --out" in page
    figures = {path.name for path in (results / "report-figures").iterdir()}
    assert len(figures) == 2 * page.count("<figure>")
    assert {"effects.svg", "effects.png", "roc.svg", "markers-1.png"} <= figures


def test_a_test_cohort_is_scored_without_the_rows_that_the_study_saw(results, tmp_path, capsys):
    frame = pd.concat([planted_frame(1), planted_frame()[:5]]).replace({"class": {"ill": "=ill"}})
    frame.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    arguments = "run", results.parent / "a.csv", *QUICK, "--test", tmp_path / "b.csv"
    assert run(*arguments, "--json") == 0
    test = json.loads(capsys.readouterr().out)["test"]
    assert test["rows"] == 160
    assert test["score"] > 0.85
    frame.drop(columns="class").to_csv(tmp_path / "b.csv", index=False)
    assert run(*arguments) == 1
    assert "lacks the outcome 'class'" in capsys.readouterr().err
