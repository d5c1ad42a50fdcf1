"""Real genomes: relatives, ancestry, phantom pairs and credible sets."""

import functools
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.common import data_path, header, main, remembered, row, seconds, seeds
from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.data.columns import derived, without
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.variants import variants_of
from orangecontrib.kiedra.study.signals import named_signals

KINDS = ("measurement", "classes", "survival")
_TRAITS = (
    *(("mice", trait) for trait in ("black", "Biochem.HDL")),
    *(("yeast", trait) for trait in ("Maltose", "Cadmium_Chloride")),
)


@functools.cache
def genotypes(name: str) -> pd.DataFrame:
    """The SNPs of a genome, by IID."""
    frame = read_table(data_path(f"genomes/{name}.bed"))
    snps = without(frame, ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"])
    snps.index = pd.Index(frame["IID"].astype(str))
    snps.attrs = {"variants": frame.attrs["variants"]}
    return snps


def measured(name: str, trait: str) -> tuple[pd.DataFrame, pd.Series]:
    """The SNPs of the rows that have a value for `trait`, and those values."""
    y = pd.read_csv(data_path(f"genomes/{name}.pheno"), sep="\t", index_col="IID")[trait].dropna()
    return derived(genotypes(name).loc[y.index], genotypes(name)), y


def _chromosomes(X: pd.DataFrame) -> np.ndarray:
    return np.array([variant.chromosome for variant in variants_of(X).values()])


def _outcome(kind: str, effect: np.ndarray, share: float, rng: np.random.Generator) -> Any:
    """With `share` of the variance from `effect`; a fifth are cases, and half are censored."""
    noise = rng.normal(size=len(effect))
    liability = np.sqrt(share) * stats.zscore(effect) + np.sqrt(1 - share) * noise
    if kind == "survival":
        times, ends = np.exp(-liability), np.exp(rng.normal(size=len(effect)))
        return pd.DataFrame({"time": np.minimum(times, ends), "event": times < ends})
    return liability if kind == "measurement" else liability > np.quantile(liability, 0.8)


def _inflation(log_p: np.ndarray) -> float:
    return stats.chi2.isf(np.exp(np.median(log_p)), 1) / stats.chi2.median(1)


@remembered
def _polygenic(kind: str, how: str, seed: int) -> tuple[bool, bool, float]:
    """A false signal, any set, and lambda on the chromosomes that hold no cause."""
    X, rng = genotypes("mice"), np.random.default_rng(seed)
    is_causal = np.isin(_chromosomes(X), [str(each) for each in range(1, 11)])
    causes = X.to_numpy()[:, rng.choice(np.flatnonzero(is_causal), 300, replace=False)]
    y = _outcome(kind, stats.zscore(causes) @ rng.normal(size=300), 0.5, rng)
    table = X.to_numpy() if how == "a plain table" else X
    evidence = scan(table, y, max_order=2, kinship=how != "not adjusted").evidence
    others = np.intersect1d(np.flatnonzero(~is_causal), evidence.null.subjects.candidates)
    return (
        any(not is_causal[list(each.features)].all() for each in evidence.signals),
        bool(evidence.interactions),
        _inflation(evidence.covariates.test_features(others, trend_only=True)),
    )


def relatives() -> None:
    """Mice, with 300 causes on chromosomes 1 to 10 that hold half the variance; 20 traits"""
    header("Outcome", "Genotypes", "A signal elsewhere", "A set", "Lambda elsewhere")
    cases = [(kind, "with their map") for kind in KINDS]
    for case in *cases, (KINDS[0], "a plain table"), (KINDS[0], "not adjusted"):
        false, sets, inflation = np.transpose([_polygenic(*case, seed) for seed in seeds(20)])
        row(*case, int(false.sum()), int(sets.sum()), f"{np.median(inflation):.2f}")


@remembered
def _stratified(kind: str, kinship: bool, seed: int) -> tuple[bool, bool]:
    X, rng = genotypes("hapmap3"), np.random.default_rng(seed)
    sheet = pd.read_csv(data_path("genomes/hapmap3.populations"), sep="\t", index_col="IID")
    population = pd.factorize(sheet.loc[X.index, "population"])[0]
    y = _outcome(kind, rng.normal(size=population.max() + 1)[population], 0.3, rng)
    evidence = scan(X, y, max_order=2, kinship=kinship).evidence
    return bool(evidence.signals), evidence.p_value < 0.05


def ancestry() -> None:
    """HapMap 3, with 30% of the variance between its populations and no cause; 20 traits"""
    header("Outcome", "Adjusted", "A signal", "A significant study")
    for case in *((kind, True) for kind in KINDS), (KINDS[0], False):
        row(*case, *np.sum([_stratified(*case, seed) for seed in seeds(20)], axis=0))


def _common_snp(X: pd.DataFrame, rng: np.random.Generator) -> tuple[str, np.ndarray]:
    """The name of a SNP with a minor allele over 20%, and its correlation with each."""
    values = X.to_numpy()
    is_common = (abs(values.mean(axis=0) - 1) < 0.6) & (_chromosomes(X) != "X")
    cause = rng.choice(np.flatnonzero(is_common))
    return X.columns[cause], stats.zscore(values[:, cause]) @ stats.zscore(values) / len(values)


@remembered
def _phantom(name: str, seed: int) -> tuple[bool, int]:
    X, rng = genotypes(name), np.random.default_rng(seed)
    cause, correlations = _common_snp(X, rng)
    y = _outcome("measurement", X[cause].to_numpy(), 0.5, rng)
    signals = scan(without(X, X.columns[correlations**2 > 0.6]), y, max_order=2).evidence.signals
    return any(len(each.features) > 1 for each in signals), len(signals)


@remembered
def _credible(name: str, seed: int) -> tuple[bool, bool, int]:
    X, rng = genotypes(name), np.random.default_rng(seed)
    cause = _common_snp(X, rng)[0]
    y = _outcome("measurement", X[cause].to_numpy(), 0.05, rng)
    evidence = scan(X, y, max_order=1).evidence
    signals = named_signals(prepare(X, y), evidence, lambda: None)
    sets = [{*each.features, *each.stand_ins[each.features[0]]} for each in signals]
    return bool(sets), any(cause in each for each in sets), len(sets[0]) if sets else 0


def loci() -> None:
    """One additive cause: untyped with half the variance, or typed with 5%"""
    header("Genome", "A pair", "Signals", "Found", "In a credible set", "Its size")
    for name in "mice", "yeast":
        pairs, signals = np.transpose([_phantom(name, seed) for seed in seeds(20)])
        found, covered, sizes = np.transpose([_credible(name, seed) for seed in seeds(50)])
        typed = f"{found.sum()} of 50", covered.sum(), f"{np.median(sizes):g}"
        row(name, f"{pairs.sum()} of 20", f"{np.median(signals):g}", *typed)


def traits() -> None:
    """Real traits"""
    header(
        "Trait", "Lambda", "Signals", "The first", "Interactions", "Score", "Ancestry", "Seconds"
    )
    for name, trait in _TRAITS:
        stem, study = data_path(f"genomes/{name}"), Kiedra()
        frame = read_table(f"{stem}.bed", pheno=f"{stem}.pheno")
        taken = seconds(functools.partial(study.fit, *split_roles(frame, trait)))
        findings = study.findings_
        links = (f"{each.kind}: {', '.join(each.features)}" for each in findings.interactions)
        row(
            trait,
            f"{findings.kinship.inflation_before:.2f} to {findings.kinship.inflation_after:.2f}",
            len(findings.signals),
            "; ".join(" × ".join(each.features) for each in findings.signals[:3]),
            "; ".join(links),
            f"{findings.held_out.score:.2f} ({len(findings.selected)})",
            f"{findings.held_out.baselines['ancestry']:.2f}",
            f"{taken:.0f}",
        )


def gemma() -> None:
    """HDL in the mice on one core, against GEMMA's kinship and score tests"""
    (X, y), stem = measured("mice", "Biochem.HDL"), data_path("genomes/mice")
    with tempfile.TemporaryDirectory() as folder:
        trait, common = Path(folder, "trait.txt"), ["gemma", "-bfile", stem, "-outdir", folder]
        y.reindex(genotypes("mice").index).to_csv(trait, header=False, index=False, na_rep="NA")

        def run(*options: Any) -> None:
            subprocess.run([*common, "-p", trait, *options], check=True, capture_output=True)

        def tested(kinship_of: list[str]) -> pd.Series:
            Path(folder, "snps.txt").write_text("\n".join(kinship_of))
            run("-gk", "1", "-snps", f"{folder}/snps.txt")
            run("-k", f"{folder}/result.cXX.txt", "-lmm", "3")
            return pd.read_csv(f"{folder}/result.assoc.txt", sep="\t", index_col="rs")["p_score"]

        theirs, on_first = seconds(lambda: tested(list(X.columns))), _chromosomes(X) == "1"
        expected = tested(list(X.columns[~on_first]))
    null = scan(X, y, max_order=1).evidence.covariates
    snps = np.intersect1d(np.flatnonzero(on_first), null.subjects.candidates)
    ours = pd.Series(null.test_features(snps, trend_only=True), X.columns[snps])
    taken = seconds(lambda: scan(X, y, max_order=1, n_jobs=1), 3)
    header("GEMMA (s)", "Ours (s)", "Ratio", "Correlation of log p on chromosome 1", "Slope")
    both = np.log(expected).align(ours, join="inner")
    line = stats.linregress(*both)
    row(f"{theirs:.1f}", f"{taken:.1f}", f"{theirs / taken:.1f}x", line.rvalue, line.slope)


if __name__ == "__main__":
    main(__doc__, [relatives, ancestry, loci, traits, gemma])
