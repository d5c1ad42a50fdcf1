"""Whether a default study selects exactly the true features."""

import numpy as np

from benchmarks.common import (
    FIRST_SEED,
    PROBLEMS,
    epistasis,
    header,
    main,
    public_table,
    remembered,
    row,
    seeds,
)
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate

MADELON = (28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455)
MADELON += (472, 475, 493)


@remembered
def true_and_false(problem: str, number: int, noise: int, kind: str) -> tuple[int, int]:
    """How many true SNPs and how many noise features the defaults select in one file."""
    X, y, truth = epistasis(problem, number, noise, kind)
    selected = set(Kiedra(random_state=number).fit(X, y).findings_.selected)
    return len(selected & truth), len(selected - truth)


def _hits(problem: str, files: int, noise: int, kind: str = "genotype") -> str:
    found = [true_and_false(problem, number, noise, kind) for number in range(files)]
    return f"{found.count((PROBLEMS[problem], 0))} of {files}"


def testbed() -> None:
    """The paper's five problems"""
    header("Problem", "10 uniform noise features", "10 noise SNPs", "Among 100 SNPs")
    for problem, order in PROBLEMS.items():
        settings = ((20, 10, "uniform"), (20, 10, "genotype"), (10, 100 - order, "genotype"))
        row(problem, *(_hits(problem, *setting) for setting in settings))


def thousands() -> None:
    """Among thousands of SNPs, at the default effort"""
    header("Problem", "SNPs", "All true SNPs selected", "Exact")
    for problem, snps in ("fourwayNoLow", 1000), ("threeway", 5000):
        order, files = PROBLEMS[problem], 5
        found = [true_and_false(problem, at, snps - order, "genotype") for at in range(files)]
        whole = sum(true == order for true, _ in found)
        row(problem, f"{snps:,}", f"{whole} of {files}", _hits(problem, files, snps - order))


@remembered
def _three_effects(low: float, strength: float, seed: int) -> list[bool]:
    effects = [Effect(1, strength / 2), Effect(2, strength), Effect(3, strength)]
    study = simulate(effects, 3000, 200, frequencies=(low, 0.5), random_state=seed)
    X, y = study.frame.drop(columns="class"), study.frame["class"]
    findings = Kiedra(random_state=seed).fit(X, y).findings_
    (single,), pair, triple = study.truth
    sets = {each.features for each in findings.interactions if each.kind == "synergy"}
    alone = next(f.p_value for f in findings.features if f.name == single) < 0.05
    exact = set(findings.selected) == {single, *pair, *triple}
    return [alone, pair in sets, triple in sets, sets <= {pair, triple}, exact]


def planted() -> None:
    """A main effect, a pair and a triple among 200 SNPs on 3,000 rows, 10 seeds each"""
    header(
        "Allele frequencies", "Log odds", "Main", "Pair", "Triple", "No other set", "Exact panel"
    )
    for low, strength in ((0.5, 1.0), (0.1, 1.0), (0.1, 0.5), (0.1, 0.3)):
        counts = np.sum([_three_effects(low, strength, seed) for seed in seeds(10)], axis=0)
        row(f"{low} to 0.5" if low < 0.5 else "0.5", str(strength), *counts)


def public() -> None:
    """Other public data"""
    header("Data", "Selected", "Irrelevant among them", "Held-out score", "All features")
    pair, snps = {"P1", "P2", "M0P0", "M0P1"}, {f"V{number}" for number in MADELON}
    names = [f"gametes/pair{kind}.txt" for kind in ("", "-missing", "-mixed", "-three-classes")]
    tables = [(name, *public_table(name), pair) for name in names]
    tables.append(("wide/madelon.csv.gz", *public_table("wide/madelon.csv.gz"), snps))
    tables.append(("wide/colon.csv.gz", *public_table("wide/colon.csv.gz"), None))
    rng = np.random.default_rng(FIRST_SEED)
    X, y = rng.normal(size=(200, 20_000)), np.arange(200) % 2
    X[:, :10] += y[:, None]
    tables.append(("simulated 200 x 20,000", X, y, {f"x{number}" for number in range(10)}))
    for name, X, y, truth in tables:
        findings = Kiedra(random_state=FIRST_SEED).fit(X, y).findings_
        wrong = len(set(findings.selected) - truth) if truth else "unknown"
        held = findings.held_out
        row(name, len(findings.selected), wrong, held.score, held.all_features)


if __name__ == "__main__":
    main(__doc__, [testbed, thousands, planted, public])
