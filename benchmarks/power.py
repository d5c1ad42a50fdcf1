"""Weak sets beside the exhaustive limit, the stated power, and masking."""

from itertools import combinations
from math import comb
from unittest import mock

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.common import (
    FIRST_SEED,
    PROBLEMS,
    epistasis,
    header,
    main,
    remembered,
    row,
    seeds,
)
from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.screen import plan

REDRAWN = (0.3, 0.4, 0.5, 0.6)


def _exhaustive_p(X: np.ndarray, y: np.ndarray, features: int) -> float:
    """Bonferroni's p-value for the better of Pearson's tests: whole table, and top-order term."""
    cells, cell, sizes = np.unique(X, axis=0, return_inverse=True, return_counts=True)
    z = np.bincount(cell, y - y.mean()) / np.sqrt(sizes * y.var())
    margins = [
        pd.get_dummies(np.unique(cells[:, part], axis=0, return_inverse=True)[1])
        for part in combinations(range(X.shape[1]), X.shape[1] - 1)
    ]
    design = np.hstack(margins) * np.sqrt(sizes)[:, None]
    slopes, _, rank, _ = np.linalg.lstsq(design, z)
    top = z - design @ slopes
    p = min(stats.chi2.sf(z @ z, len(z) - 1), stats.chi2.sf(top @ top, len(z) - rank))
    return p * comb(features, X.shape[1])


def _weak_file(
    problem: str, features: int, redrawn: float, number: int, effort: float = 1
) -> tuple[float, bool, bool]:
    """The true set's exhaustive p-value, whether it is found whole, and whether it alone is."""
    X, y, truth = epistasis(problem, number, features - PROBLEMS[problem])
    rng, y = np.random.default_rng([number, round(100 * redrawn)]), y.to_numpy(int)
    y = np.where(rng.random(len(y)) < redrawn, rng.integers(0, 2, len(y)), y)
    sets = [set(X.columns[list(each.features)]) for each in scan(X, y, effort=effort).interactions]
    return (
        _exhaustive_p(X[sorted(truth)].to_numpy(int), y, features),
        truth in sets,
        sets == [truth],
    )


_weak = remembered(_weak_file)


def weak() -> None:
    """Sets found whole / significant in an exhaustive test, by the share of labels redrawn"""
    header("Problem", "SNPs", "Files", *(f"{share:.0%}" for share in REDRAWN), "Of p < 1e-6")
    everything = []
    for features, files, highest in (100, 6, 5), (300, 2, 4):
        for problem in (name for name, order in PROBLEMS.items() if order <= highest):
            results = [[_weak(problem, features, s, at) for at in range(files)] for s in REDRAWN]
            p, whole, _ = np.moveaxis(results, 2, 0)
            cells = (f"{a:.0f} / {b}" for a, b in zip(whole.sum(1), (p < 0.05).sum(1), strict=True))
            row(
                problem,
                features,
                files,
                *cells,
                f"{whole[p < 1e-6].sum():.0f} of {(p < 1e-6).sum()}",
            )
            everything += [each for line in results for each in line if each[0] < 1e-6]
    _, whole, alone = np.sum(everything, axis=0)
    print(
        f"\nOf {len(everything)} sets with p < 1e-6: {whole:.0f} whole, {alone:.0f} as the only set"
    )


@remembered
def _climbed(number: int, widest: int) -> bool:
    with mock.patch.object(plan, "_WIDEST_BEAM", widest):
        return _weak_file("fiveway", 400, 0.5, number, effort=0.2)[1]


def climb() -> None:
    """fiveway among 400 SNPs with half its labels redrawn, at an effort that counts only triples"""
    for name, widest in ("With the climb", plan._WIDEST_BEAM), ("With a beam of one", 1):
        print(
            f"{name}: found whole in {sum(_climbed(number, widest) for number in range(10))} of 10"
        )


def _pure_effect(genotypes: np.ndarray) -> np.ndarray:
    """Heterozygotes against the rest at each SNP, multiplied; with mean 0 and variance 1."""
    effect = np.prod(stats.zscore(genotypes == 1), axis=1)
    return stats.zscore(effect)


def _outcome(kind: str, effect: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    rows, ratio = len(effect), np.sqrt(share / (1 - share))
    if kind == "measurement":
        return ratio * effect + rng.normal(size=rows)
    if kind == "survival":
        times = rng.exponential(size=rows) * np.exp(ratio * effect * np.pi / np.sqrt(6))
        ends = rng.exponential(size=rows)
        return np.rec.fromarrays([times < ends, np.minimum(times, ends)], names=["event", "time"])
    cases = 0.1 if kind == "10% cases" else 0.5
    is_case = rng.random(rows) < cases + effect * np.sqrt(share * cases * (1 - cases))
    if kind == "four classes":
        return np.where(rng.random(rows) < 0.5, is_case, 3 - is_case)
    return is_case


def _genotypes(rows: int, features: int, rng: np.random.Generator) -> np.ndarray:
    return rng.binomial(2, rng.uniform(0.2, 0.5, features), (rows, features))


@remembered
def _stated(kind: str, rows: int, features: int) -> dict[int, float]:
    rng = np.random.default_rng(0)
    return scan(_genotypes(rows, features, rng), _outcome(kind, np.zeros(rows), 0, rng)).power


@remembered
def _is_found(kind: str, rows: int, features: int, order: int, seed: int) -> bool:
    rng = np.random.default_rng([seed, order])
    X, members = _genotypes(rows, features, rng), np.sort(rng.choice(features, order, False))
    y = _outcome(kind, _pure_effect(X[:, members]), _stated(kind, rows, features)[order], rng)
    return tuple(members) in [each.features for each in scan(X, y, random_state=seed).interactions]


KINDS = ("two classes", "10% cases", "four classes", "measurement", "survival")
# The outcome, rows, SNPs and orders. The last three are probed, and the others are counted.
STUDIES = [
    *((kind, 3000, 30, range(2, 6)) for kind in KINDS),
    ("two classes", 800, 30, range(2, 6)),
    ("two classes", 1000, 150, [5]),
]


def stated() -> None:
    """The stated share of the variance, and how often such an effect is found in 50 seeds"""
    header("Outcome", "Rows", "SNPs", *(f"Order {order}" for order in range(2, 6)))
    for *study, orders in STUDIES:
        cells = dict.fromkeys(range(2, 6), "")
        for order in orders:
            found = np.mean([_is_found(*study, order, seed) for seed in seeds(50, 4 * FIRST_SEED)])
            cells[order] = f"{_stated(*study)[order]:.1%}: {found:.0%}"
        row(*study, *cells.values())


_ADDING = {
    "Odds, 50% cases": lambda a, b: special.expit(0.7 * (a + b) - 1),
    "Odds, 10% cases": lambda a, b: special.expit(0.7 * (a + b) - 3.4),
    "Risks, from 20%": lambda a, b: 0.2 + 0.12 * (a + b),
    "Risks, from 2%": lambda a, b: 0.02 + 0.1 * (a + b),
    "Both alleles are needed": lambda a, b: 0.02 + 0.5 * (a > 0) * (b > 0),
}


@remembered
def _kinds(model: str, seed: int) -> list[bool]:
    rng = np.random.default_rng(seed)
    X = _genotypes(5000, 10, rng)
    y = rng.random(len(X)) < _ADDING[model](X[:, 0], X[:, 1])
    kinds = {
        each.kind for each in Kiedra(runs=2, random_state=seed).fit(X, y).findings_.interactions
    }
    return ["synergy" in kinds, "masking" in kinds]


def masking() -> None:
    """Two SNPs of ten, on 5,000 rows, in 100 seeds"""
    header("Effects that add as", "Synergy", "Masking")
    for model in _ADDING:
        row(model, *np.sum([_kinds(model, seed) for seed in seeds(100)], axis=0))


if __name__ == "__main__":
    main(__doc__, [weak, climb, stated, masking])
