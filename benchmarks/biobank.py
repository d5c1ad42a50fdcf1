"""Whole genomes, from file to report: memory, and time beside plink2."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.common import FIRST_SEED, RESULTS, header, main, row
from benchmarks.interfaces import KIEDRA
from orangecontrib.kiedra.data.bed import HEADER, bed_at, fields_of

LIVER = Path("/usr/share/doc/gemma/example")  # Debian's gemma-doc
CAUSES, COVARIATES = 5, 10
_LOW_BITS = np.uint64(0x5555555555555555)
_CANVAS = """
import sys, time
from benchmarks.interfaces import _Canvas
canvas = _Canvas()
from orangecontrib.kiedra.widgets.owstudydata import OWStudyData
from orangecontrib.kiedra.views.export import save_results
stem, source = sys.argv[1], OWStudyData()
source.open_file(stem + ".bed")
source.open_sheet("pheno", stem + ".pheno")
while source.task:
    canvas.step()
canvas.begin(source.loaded.tables[0])
canvas.wait()
canvas.show_findings()
study = canvas.kiedra.study
save_results(study.findings, stem + ".out", study.associations, study.model)
"""


def measured(*command: Any) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def _write_sheet(stem: Path, suffix: str, columns: pd.DataFrame) -> None:
    people = fields_of(stem.with_suffix(".fam"))[[0, 1]].set_axis(["FID", "IID"], axis=1)
    people.join(columns).to_csv(stem.with_suffix(suffix), sep="\t", index=False)


def _common(stem: Path, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Some standardised SNPs with a minor allele over 30%."""
    bed = bed_at(stem.with_suffix(".bed"))
    snps = rng.choice(len(bed.sites.names), 200, replace=False)
    values = pd.DataFrame(bed.values(np.arange(bed.samples), snps), columns=bed.sites.names[snps])
    values = values.loc[:, abs(values.mean() - 1) < 0.4].iloc[:, :count]
    return ((values - values.mean()) / values.std()).fillna(0)


def simulated(rows: int, snps: int) -> tuple[Path, list[str]]:
    """Two populations, linked SNPs with 1% gaps, and 20% cases; also the names of the causes."""
    stem, rng = RESULTS / "genomes" / f"{rows}x{snps}", np.random.default_rng(FIRST_SEED)
    if not stem.with_suffix(".bim").exists():
        stem.parent.mkdir(parents=True, exist_ok=True)
        _write_genotypes(stem, rows, snps, rng.spawn(1)[0])
    causes = _common(stem, CAUSES, rng)
    covariates = pd.DataFrame(rng.normal(size=(rows, COVARIATES))).add_prefix("C")
    odds = 0.15 * causes.sum(axis=1) + 0.3 * covariates["C0"] + 0.5 * (np.arange(rows) < rows / 2)
    status = 1 + (rng.random(rows) < special.expit(odds - 1.7))
    _write_sheet(stem, ".pheno", pd.DataFrame({"status": status}))
    _write_sheet(stem, ".covar", covariates.round(4))
    return stem, list(causes.columns)


def _write_genotypes(stem: Path, rows: int, snps: int, rng: np.random.Generator) -> None:
    """Each bit is an allele, which mostly copies that of the SNP before."""
    words, size = -(-rows // 32), -(-rows // 4)
    alleles = np.zeros(words, np.uint64)
    with stem.with_suffix(".bed").open("wb") as bed:
        bed.write(HEADER)
        for snp in range(snps):
            bits = rng.bit_generator.random_raw((10, words))
            if snp % 10 == 0:
                depth, apart = rng.integers(1, 5), rng.random() < 0.2
            fresh = np.bitwise_and.reduce(bits[:depth])  # a frequency of 1/2 to 1/16
            fresh[: apart * words // 2] &= (bits[4] | bits[5])[: apart * words // 2]
            copied = (bits[6] | bits[7]) * np.uint64(snp % 10 > 0)
            alleles = alleles & copied | fresh & ~copied
            first, second = ~alleles & _LOW_BITS, ~alleles >> np.uint64(1) & _LOW_BITS
            gaps = np.bitwise_and.reduce(rng.bit_generator.random_raw((7, words))) & _LOW_BITS
            line = first & second | gaps | ((first | second) & ~gaps) << np.uint64(1)
            bed.write(line.tobytes()[:size])
    stem.with_suffix(".fam").write_text("".join(f"s{at} s{at} 0 0 0 -9\n" for at in range(rows)))
    sites = (f"{1 + 22 * at // snps} rs{at} 0 {1 + 100 * at} A G\n" for at in range(snps))
    stem.with_suffix(".bim").write_text("".join(sites))


def _study(stem: Path, *options: Any) -> tuple[float, float]:
    sheets = [(f"--{kind}", stem.with_suffix(f".{kind}")) for kind in ("pheno", "covar")]
    given = [each for pair in sheets if pair[1].exists() for each in pair]
    return measured(*KIEDRA, "run", f"{stem}.bed", *given, "--out", f"{stem}.out", *options)


def _outcome(stem: Path, causes: list[str]) -> tuple[str, dict[str, Any]]:
    """How many `causes` are in a signal or stand in for a member, of how many signals."""
    findings = json.loads(Path(f"{stem}.out/findings.json").read_text())
    sets = [each["stand_ins"] for each in findings["signals"]]
    named = {name for each in sets for member in each for name in (member, *each[member])}
    return f"{len(named.intersection(causes))} of {len(causes)} in {len(sets)}", findings


def liver() -> None:
    """The Human Liver Cohort, with a pure pair that holds 30% of a measurement's variance"""
    stem, rng = RESULTS / "genomes" / "liver", np.random.default_rng(FIRST_SEED)
    stem.parent.mkdir(parents=True, exist_ok=True)
    for suffix in ".bed", ".bim", ".fam":
        with (
            gzip.open(LIVER / f"HLC{suffix}.gz") as ours,
            stem.with_suffix(suffix).open("wb") as to,
        ):
            shutil.copyfileobj(ours, to)
    pair = _common(stem, 2, rng)
    trait = 0.3**0.5 * stats.zscore(pair.prod(axis=1)) + 0.7**0.5 * rng.normal(size=len(pair))
    _write_sheet(stem, ".pheno", pd.DataFrame({"trait": trait}))
    header("Interface", "Seconds", "GB", "Pairs counted", "Causes, in signals")
    for name, run in {
        "Command line": lambda: _study(stem),
        "Canvas": lambda: measured(sys.executable, "-c", _CANVAS, stem),
    }.items():
        (taken, memory), (found, findings) = run(), _outcome(stem, list(pair.columns))
        row(name, f"{taken:.0f}", f"{memory:.2f}", f"{findings['coverage']['2']:.0%}", found)


def biobank() -> None:
    """20,000 x 500,000 with classes and 10 covariates, beside plink2 --glm"""
    stem, causes = simulated(20_000, 500_000)
    header("Work", "Seconds", "GB", "Causes, in signals")
    for name, options in {"Kiedra, --max-order 1": ["--max-order", "1"], "Kiedra": []}.items():
        taken, memory = _study(stem, *options)
        row(name, f"{taken:.0f}", f"{memory:.2f}", _outcome(stem, causes)[0])
    sheets = "--pheno", f"{stem}.pheno", "--covar", f"{stem}.covar"
    glm = "--glm", "hide-covar", "--threads", str(os.cpu_count()), "--out", stem
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or those threads hold up plink2's own
    taken, memory = measured("plink2", "--bfile", stem, *sheets, *glm)
    row("plink2 --glm", f"{taken:.0f}", f"{memory:.2f}", "")


def growth() -> None:
    """The same with a tenth of the rows or of the SNPs"""
    header("Rows", "SNPs", "--max-order 1 (s)", "Default (s)")
    for size in (2000, 500_000), (20_000, 50_000):
        stem = simulated(*size)[0]
        times = (_study(stem, *options)[0] for options in (["--max-order", "1"], []))
        row(*(f"{each:,}" for each in size), *(f"{taken:.0f}" for taken in times))


if __name__ == "__main__":
    main(__doc__, [liver, biobank, growth])
