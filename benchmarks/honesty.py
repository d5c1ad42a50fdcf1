"""False alarms on noise, power on real tables, and whether scores and dependencies hold."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score

from benchmarks.common import FIRST_SEED, header, main, public_table, remembered, row, seeds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate

NULLS = ("wide", "rare alleles", "imbalance", "correlated", "repeated patients")


def null_table(kind: str, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Features, a class that has nothing to do with them, and any groups."""
    rng = np.random.default_rng([seed, NULLS.index(kind)])
    share, groups = 0.5, None
    if kind == "wide":
        X = rng.normal(size=(60, 500))
    elif kind == "rare alleles":
        X, share = rng.binomial(2, rng.uniform(0.01, 0.1, 60), (500, 60)), 0.3
    elif kind == "imbalance":
        X, share = rng.binomial(2, rng.uniform(0.05, 0.5, 30), (840, 30)), 1 / 21
    elif kind == "correlated":
        X = lfilter([1], [1, -0.9], rng.normal(size=(200, 40)))
    else:
        groups = np.repeat(np.arange(60), rng.integers(2, 7, 60))
        X = rng.normal(size=(60, 30))[groups] + 0.3 * rng.normal(size=(len(groups), 30))
    units = len(X) if groups is None else 60
    y = (rng.permutation(units) < share * units).astype(int)
    return X, y if groups is None else y[groups], groups


@remembered
def _on_null(kind: str, seed: int) -> tuple[bool, float]:
    findings = Kiedra(random_state=seed).fit(*null_table(kind, seed)).findings_
    return bool(findings.selected), findings.held_out.score


def noise() -> None:
    """200 null data sets"""
    header("Kind", "Something selected", "Mean held-out score")
    results = {kind: [_on_null(kind, seed) for seed in seeds(40)] for kind in NULLS}
    results["All"] = [each for kind in NULLS for each in results[kind]]
    for kind, outcomes in results.items():
        alarms, scores = np.transpose(outcomes)
        row(kind, f"{alarms.sum():.0f} of {len(alarms)}", scores.mean())


def power() -> None:
    """Small real tables"""
    header("Table", "p-value", "Features", "Held-out score (95% interval)", "All features")
    for name in ("hepatitis", "heart.statlog", "sonar", "wide/colon.csv.gz"):
        findings = Kiedra(random_state=FIRST_SEED).fit(*public_table(name)).findings_
        held = findings.held_out
        interval = f"{held.score:.2f} ({held.low:.2f} to {held.high:.2f})"
        row(name, f"{findings.p_value:.0e}", len(findings.selected), interval, held.all_features)


def _with_effect(kind: str, seed: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    if kind == "pair of SNPs":
        frame = simulate([Effect(2, 1.5)], rows, 30, random_state=seed).frame
        return frame.drop(columns="class"), frame["class"].to_numpy()
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 500 if kind == "weak and wide" else 200 if "wide" in kind else 30))
    if kind == "10 cases in 210":
        y = (np.arange(rows) % 21 == 0).astype(int)
        X[:, :3] += y[:, None] * [1.6, 1.2, 0.8]
    else:
        slopes = [0.6] * 10 if kind == "weak and wide" else [1.5, 1.0, 0.7]
        logit = X[:, : len(slopes)] @ slopes - (2.5 if kind == "imbalanced" else 0)
        y = (rng.random(rows) < expit(logit)).astype(int)
    return pd.DataFrame(X).add_prefix("x"), y


@remembered
def _against_fresh_rows(kind: str, rows: int, seed: int) -> tuple[float, bool, bool]:
    X, y = _with_effect(kind, seed, rows + 10_000)
    study = Kiedra(random_state=seed).fit(X[:rows], y[:rows])
    fresh = balanced_accuracy_score(y[rows:], study.model_.predict(X[rows:]))
    held = study.findings_.held_out
    return held.score - fresh, held.low <= fresh <= held.high, bool(study.findings_.selected)


def scores() -> None:
    """The held-out score against the model's score on 10,000 fresh rows, 100 seeds each"""
    header("Simulation", "Rows", "Something found", "Mean difference", "Absolute", "Covered")
    kinds = {
        "three effects": 300,
        "wide, three effects": 150,
        "weak and wide": 150,
        "imbalanced": 600,
        "10 cases in 210": 210,
        "pair of SNPs": 500,
    }
    results = {k: [_against_fresh_rows(k, n, s) for s in seeds(100)] for k, n in kinds.items()}
    results["All"] = [each for kind in kinds for each in results[kind]]
    for kind, outcomes in results.items():
        error, covered, found = np.transpose(outcomes)
        errors = error.mean(), abs(error).mean()
        row(kind, kinds.get(kind, ""), f"{found.mean():.0%}", *errors, f"{covered.mean():.0%}")


@remembered
def _tells_apart(kind: str, seed: int) -> bool:
    rng, rows = np.random.default_rng(seed), 1500
    if kind == "genotypes":
        X = rng.binomial(2, 0.5, (rows, 20)).astype(float)
        pair = np.where((X[:, 2] + X[:, 3]) % 2, 1, -1)
        copy = np.where(rng.random(rows) < 0.05, rng.binomial(2, 0.5, rows), X[:, 0])
    else:
        X = rng.normal(size=(rows, 20))
        pair, copy = np.sign(X[:, 2] * X[:, 3]), X[:, 0] + 0.2 * rng.normal(size=rows)
    logit = X[:, 0] + X[:, 1] + 1.2 * pair
    y = rng.random(rows) < expit(logit - logit.mean())
    findings = Kiedra(random_state=seed).fit(np.c_[X, copy], y).findings_
    found = {(each.kind, *each.features) for each in findings.interactions}
    return found == {("synergy", "x2", "x3"), ("redundancy", "x0", "x20")}


def dependencies() -> None:
    """Two additive effects, a pure pair and a near copy: exactly the pair and the copy"""
    for kind in ("genotypes", "measurements"):
        print(f"{kind}: {sum(_tells_apart(kind, seed) for seed in seeds(20))} of 20 seeds")


if __name__ == "__main__":
    main(__doc__, [noise, power, scores, dependencies])
