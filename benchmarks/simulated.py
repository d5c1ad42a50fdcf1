"""Simulated measurements and survival times: planted sets, null data and false synergies."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import header, main, remembered, row, seeds
from orangecontrib.kiedra import Kiedra, scan
from orangecontrib.kiedra.hazards import as_survival

OUTCOMES = ("measurement", "survival")
NULLS = ("skewed", "heavy-tailed", "rare alleles", "few events", "repeated patients")
Generator = np.random.Generator


def _snps(rng: Generator, rows: int, count: int, low: float = 0.2, high: float = 0.5) -> Any:
    return rng.binomial(2, rng.uniform(low, high, count), (rows, count))


def _censored(rng: Generator, times: np.ndarray, seen: float = 0.5) -> np.ndarray:
    """Independent, uniform follow-up, under which the share `seen` has an event."""
    followed = rng.uniform(size=len(times))
    followed *= np.quantile(times / followed, seen)
    return as_survival(times <= followed, np.minimum(times, followed))


@remembered
def _triple(outcome: str, seed: int) -> tuple[bool, bool]:
    rng = np.random.default_rng(seed)
    X, members = _snps(rng, 3000, 200), np.sort(rng.choice(200, 3, replace=False))
    product = (X[:, members] - X[:, members].mean(axis=0)).prod(axis=1)
    product /= product.std()
    y = product / 3 + rng.normal(size=3000)
    if outcome == "survival":  # the same share of the variance of the log time
        y = _censored(rng, rng.exponential(size=3000) * np.exp(-product / 3 * np.pi / np.sqrt(6)))
    findings = Kiedra(random_state=seed).fit(X, y).findings_
    truth, sets = tuple(f"x{at}" for at in members), [each.features for each in findings.signals]
    return [each for each in sets if len(each) > 1] == [truth], findings.selected == truth


def triples() -> None:
    """A pure triple with 10% of the variance, among 200 SNPs on 3,000 rows"""
    header("Outcome", "It is the only set", "It is the whole panel")
    for outcome in OUTCOMES:
        counts = np.sum([_triple(outcome, seed) for seed in seeds(20)], axis=0)
        row(outcome, *(f"{count} of 20" for count in counts))


def null_table(outcome: str, kind: str, seed: int) -> tuple[Any, Any, Any]:
    """Features, an outcome that they say nothing of, and groups."""
    rng, groups = np.random.default_rng([seed, OUTCOMES.index(outcome), NULLS.index(kind)]), None
    X, y = np.c_[rng.lognormal(size=(200, 20)), _snps(rng, 200, 20)], rng.lognormal(0, 1.5, 200)
    if kind == "heavy-tailed":
        y = rng.standard_cauchy(200)
    elif kind == "rare alleles":
        X, y = _snps(rng, 400, 40, 0.005, 0.05), rng.exponential(size=400)
    elif kind == "few events" and outcome == "measurement":
        y *= rng.random(200) < 0.08
    elif kind == "repeated patients":
        groups = np.repeat(np.arange(50), 4)
        X = rng.normal(size=(50, 40))[groups] + 0.5 * rng.normal(size=(200, 40))
        y = np.exp(rng.normal(size=50)[groups] + rng.uniform(0.2, 1) * rng.normal(size=200))
    if outcome == "survival":
        y = _censored(rng, abs(y), 0.06 if kind == "few events" else 0.6)
    return X, y, groups


@remembered
def _alarm(outcome: str, kind: str, seed: int) -> bool:
    return bool(Kiedra(random_state=seed).fit(*null_table(outcome, kind, seed)).findings_.selected)


def nulls() -> None:
    """Null tables in which something is selected"""
    header("Kind", *OUTCOMES)
    counts = [
        [sum(_alarm(o, kind, seed) for seed in seeds(200)) for o in OUTCOMES] for kind in NULLS
    ]
    for kind, line in zip(NULLS, counts, strict=True):
        row(kind, *(f"{count} of 200" for count in line))
    row("All", *(f"{count} of 1,000" for count in np.sum(counts, axis=0)))


def _spread(X: np.ndarray) -> np.ndarray:
    return 0.5 + X[:, 0] * X[:, 1]


# From the sum of three effects, normal noise and the features to an outcome with no synergy.
ADDITIVE: dict[str, Callable[..., Any]] = {
    "Effects add": lambda rng, total, noise, X: total + noise,
    "Effects add on the log scale": lambda rng, total, noise, X: np.exp(total + noise),
    "The same, less a constant": lambda rng, total, noise, X: np.exp(total + noise) - 10,
    "Unequal variances": lambda rng, total, noise, X: total + noise * _spread(X),
    "Effects add on the log hazard": lambda rng, total, noise, X: _censored(
        rng, rng.exponential(np.exp(-total))
    ),
    "Effects add on the log time": lambda rng, total, noise, X: _censored(
        rng, np.exp(total + noise)
    ),
    "Unequal variances of the log time": lambda rng, total, noise, X: _censored(
        rng, np.exp(total + noise * (0.5 + X[:, 0] / 2))
    ),
}


@remembered
def _false_synergy(kind: str, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    X = np.c_[_snps(rng, 2000, 2), rng.normal(size=2000), _snps(rng, 2000, 7)]
    y = ADDITIVE[kind](rng, X[:, :3] @ rng.uniform(0.3, 1.2, 3), rng.normal(size=2000), X)
    return bool(scan(pd.DataFrame(X), y, random_state=seed).interactions)


def synergies() -> None:
    """Three strong effects among ten features on 2,000 rows: scans that report a set"""
    header("Outcome", "False synergy")
    for kind in ADDITIVE:
        row(kind, f"{sum(_false_synergy(kind, seed) for seed in seeds(200))} of 200")


if __name__ == "__main__":
    main(__doc__, [triples, nulls, synergies])
