import base64
import io
import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from orangecontrib.kiedra import Findings, Kiedra
from orangecontrib.kiedra.cli import main
from orangecontrib.kiedra.data.variants import Variant, with_variants
from orangecontrib.kiedra.views.export import save_results
from orangecontrib.kiedra.views.genome import draw_manhattan
from orangecontrib.kiedra.views.loci import draw_loci
from orangecontrib.kiedra.views.marks import DARK, LIGHT, VERMILION
from orangecontrib.kiedra.views.picture import Picture
from orangecontrib.kiedra.views.report import render_report
from tests.example_findings import found
from tests.genomes import genome, studied, write_bed

PLINKS = "#CHROM\tPOS\tID\tREF\tALT\tA1\tTEST\tOBS_CT\tBETA\tSE\tT_STAT\tP\tERRCODE\n1\t5\trs1\n"


def figures(findings):
    images = re.findall(r"svg\+xml;base64,([^\"]+)", render_report(findings))
    return [base64.b64decode(image).decode() for image in images]


@pytest.mark.parametrize(("mapped", "axis"), [(True, "Chromosome"), (False, "Feature number")])
def test_reopened_findings_draw_all_three_figures(mapped, axis):
    findings = Findings.from_dict(json.loads(json.dumps(studied(mapped)[1].findings_.to_dict())))
    shown = figures(findings)
    first = next(at for at, figure in enumerate(shown) if "Association with" in figure)
    manhattan, quantiles, loci = shown[first : first + 3]
    assert "Association with $y$ &lt;b&gt;" in manhattan
    assert all(f">{name}<" in manhattan for name in (axis, *findings.confirmed))
    assert (">Synergy<" in manhattan) == bool(findings.interactions)
    assert f"λ = {findings.landscape.inflation:.2f}" in quantiles
    assert loci.count("credible set of") == len(findings.confirmed) > 2


@pytest.mark.parametrize(("width", "theme"), [(340, DARK), (1100, LIGHT)])
def test_the_mouse_finds_a_lead_where_matplotlib_drew_it(width, theme):
    _, study, (cause, *_) = studied()
    findings = study.findings_
    picture = Picture(partial(draw_loci, findings, findings.landscape, [cause]), width, theme)
    left, top, wide, high = picture.spots[-1].boxes[0]
    image = Image.open(io.BytesIO(picture.encode("png", 3))).convert("RGB")
    centre = round(3 * (left + wide / 2)), round(3 * (top + high / 2))
    assert image.getpixel(centre) == ImageColor.getrgb(VERMILION)


def test_many_contigs_with_odd_names_and_nothing_found():
    X = genome(200)[0]
    sites = {name: Variant(f"$\\C{at // 2}$", at % 2 + 1, "A", "G") for at, name in enumerate(X)}
    y = np.random.default_rng(3).normal(size=200)
    findings = Kiedra(max_order=1, runs=1).fit(with_variants(X, sites), y).findings_
    assert not findings.signals
    picture = Picture(partial(draw_manhattan, findings, findings.landscape))
    assert 3 < picture.encode("svg").count(b">$\\C") < 20
    (peak,) = {spot.features for spot in picture.spots}
    locus = Picture(partial(draw_loci, findings, findings.landscape, peak))
    assert b"no signal" in locus.encode("svg")


def test_the_table_is_saved_as_plink_would_and_holds_no_formula(tmp_path):
    study = studied()[1]
    table = study.associations_.head(4).assign(ID=["=1+1", '"=A1"', "a\tb", "rs1"], REF="-")
    table.loc[table.index[0], "BETA"] = np.nan
    path = save_results(study.findings_, tmp_path, table)[5]
    assert path.read_text().startswith("#CHROM\tPOS\tID\t")
    assert "\tNA\t" in path.read_text()
    saved = pd.read_csv(path, sep="\t")
    assert saved["ID"].tolist() == ["'=1+1", '"=A1"', "a\\tb", "rs1"]
    assert saved["REF"].tolist() == ["'-"] * 4
    assert saved["BETA"].tolist() == pytest.approx(table["BETA"].tolist(), rel=1e-5, nan_ok=True)


def test_a_stale_table_goes_but_a_users_own_stays(tmp_path):
    study, path = studied()[1], tmp_path / "associations.tsv"
    for table in study.associations_, study.associations_, None:
        save_results(study.findings_, tmp_path, table)
        assert path.exists()
    save_results(replace(study.findings_, seed=1, landscape=None), tmp_path)
    assert not path.exists()
    path.write_text(PLINKS)
    save_results(found(), tmp_path)
    with pytest.raises(ValueError, match="would replace your file"):
        save_results(study.findings_, tmp_path, study.associations_)
    assert path.read_text() == PLINKS


def test_the_command_line_saves_the_table(tmp_path):
    X, _, (cause, *_) = studied()
    is_case = X[cause] + np.random.default_rng(0).normal(size=len(X)) > X[cause].mean()
    bed = write_bed(
        tmp_path / "a.bed", X.iloc[:, :60].to_numpy().copy(), pheno=np.where(is_case, "2", "1")
    )
    options = ["--runs", "1", "--max-order", "1", "--out", str(tmp_path / "out")]
    assert main(["run", str(bed), *options]) == 0
    saved = pd.read_csv(tmp_path / "out" / "associations.tsv", sep="\t")
    best = saved.loc[saved["P"].idxmin()]
    assert best["ID"] == cause
    assert best["OR"] > 2
