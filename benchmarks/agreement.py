"""The table of SNPs against plink2's and GEMMA's, on the mice."""

import subprocess
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import data_path, header, main, row
from benchmarks.genomes import genotypes, measured
from orangecontrib.kiedra import Kiedra, scan

_TRAITS = ("Biochem.HDL", "black")
_CHROMOSOMES = ("1", "4", "7")
_MEASURES = ("SNPs", "Effect: r", "Slope", "log p: r", "Slope", "Largest -log10 p", "Theirs")


def _ours(trait: str, kinship: bool) -> pd.DataFrame:
    """With the effect on a linear scale."""
    X, y = measured("mice", trait)
    study = Kiedra(max_order=1, runs=1, kinship=kinship, n_jobs=1).fit(X, y)
    table = study.associations_.set_index("ID")
    return table.assign(effect=table["BETA"] if "BETA" in table else np.log(table["OR"]))


def _run(*command: Any) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def _compared(ours: pd.DataFrame, theirs: pd.DataFrame) -> list[Any]:
    """Correlations, and the slopes of ours on theirs through the origin."""
    both = ours.join(theirs[["A1", "effect", "P"]].add_suffix("_theirs"), how="inner").dropna()
    effect = both["effect_theirs"] * np.where(both["A1"] == both["A1_theirs"], 1, -1)
    heights = -np.log10(both["P_theirs"])
    cells: list[Any] = [f"{len(both):,}"]
    for mine, other in (both["effect"], effect), (both["NEG_LOG10_P"], heights):
        cells += [f"{mine.corr(other):.4f}", mine @ other / (other @ other)]
    return [*cells, f"{both['NEG_LOG10_P'].max():.1f}", f"{heights.max():.1f}"]


def plink2() -> None:
    """No kinship, against plink2 --glm on the autosomes"""
    header("Trait", *_MEASURES)
    stem = data_path("genomes/mice")
    for trait in _TRAITS:
        with tempfile.TemporaryDirectory() as folder:
            inputs = "--bfile", stem, "--pheno", f"{stem}.pheno", "--pheno-name", trait
            test = "--autosome", "--glm", "allow-no-covars", "--threads", 1, "--memory", 1000
            _run("plink2", *inputs, *test, "--out", f"{folder}/mice")
            theirs = pd.read_csv(next(Path(folder).glob("*.glm.*")), sep="\t", index_col="ID")
        theirs["effect"] = theirs["BETA"] if "BETA" in theirs else np.log(theirs["OR"])
        row(trait, *_compared(_ours(trait, False), theirs))


def gemma() -> None:
    """Against GEMMA's Wald test, with a kinship from the other chromosomes"""
    header("Trait", "Our components", "Chromosome", *_MEASURES)
    for trait in _TRAITS:
        ours, (X, y) = _ours(trait, True), measured("mice", trait)
        design = pd.DataFrame(scan(X, y, max_order=1).evidence.covariates.design.T, y.index)
        for given, chromosome in product((True, False), _CHROMOSOMES):
            snps = ours.index[ours["#CHROM"] == chromosome]
            theirs = _left_out(y, design if given else design[[0]], snps)
            # GEMMA's model of classes is linear; this takes its effect to a log odds ratio.
            theirs["effect"] /= 1 if "BETA" in ours else y.var()
            row(trait, "given" if given else "not given", chromosome, *_compared(ours, theirs))


def _left_out(y: pd.Series, design: pd.DataFrame, snps: pd.Index) -> pd.DataFrame:
    X = genotypes("mice")
    with tempfile.TemporaryDirectory() as folder:
        trait, covariates, tested, others = (Path(folder, f"{at}.txt") for at in range(4))
        for cells, path in (y, trait), (design, covariates):
            cells.reindex(X.index).to_csv(path, sep=" ", header=False, index=False, na_rep="NA")
        tested.write_text("\n".join(snps))
        others.write_text("\n".join(X.columns.difference(snps)))
        common = "gemma", "-bfile", data_path("genomes/mice"), "-outdir", folder, "-p", trait
        _run(*common, "-gk", 1, "-snps", others)
        _run(
            *common, "-k", f"{folder}/result.cXX.txt", "-c", covariates, "-lmm", 1, "-snps", tested
        )
        theirs = pd.read_csv(f"{folder}/result.assoc.txt", sep="\t", index_col="rs")
    return theirs.rename(columns={"allele1": "A1", "beta": "effect", "p_wald": "P"})


if __name__ == "__main__":
    main(__doc__, [plink2, gemma])
