"""How well the shipped model predicts, beside a lasso and a random forest."""

import functools

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks import peers
from benchmarks.common import (
    COLON,
    COVID,
    FIRST_SEED,
    FOLDS,
    PADDED,
    data_path,
    header,
    main,
    outer_fold,
    public_table,
    remembered,
    row,
    seeds,
)
from orangecontrib.kiedra import Kiedra

_UCI = ("colic", "colic.orig", "heart.statlog", "hepatitis", "ionosphere", "sonar")
TWO_CLASSES = (*_UCI, COVID, COLON, *(PADDED + name for name in _UCI))
_FIVE_YEARS = 1826


@remembered
def _ours(name: str, seed: int, fold: int) -> tuple[float, list[str]]:
    X, y, X_test, y_test = outer_fold(name, seed, fold)
    study = Kiedra(random_state=seed).fit(X, y)
    risks = study.model_.predict_proba(X_test)[:, 1]
    return roc_auc_score(y_test, risks), list(study.findings_.selected)


@functools.partial(remembered, ours=False)
def peer_result(peer: str, name: str, seed: int, fold: int) -> tuple[float, list[str]]:
    """A peer's AUC on one outer fold, and the features that it used."""
    X, y, X_test, y_test = outer_fold(name, seed, fold)
    model, used = getattr(peers, peer)(X, y, seed)
    return roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]), used


def auc() -> None:
    """AUC (features) in an outer 5-fold cross-validation, three seeds"""
    methods = {
        "Kiedra": _ours,
        "Lasso": functools.partial(peer_result, "lasso"),
        "Random forest": functools.partial(peer_result, "forest"),
    }
    header("Table", *methods)
    means, noise = [], {method: [] for method in methods}
    for name in TWO_CLASSES:
        real = public_table(name.removeprefix(PADDED))[0].columns
        means.append([])
        for method, result in methods.items():
            results = [result(name, seed, fold) for seed in seeds(3) for fold in range(FOLDS)]
            means[-1].append(np.mean([(area, len(used)) for area, used in results], axis=0))
            if name.startswith(PADDED):
                noise[method] += [each not in real for _, used in results for each in used]
        row(name, *(f"{area:.3f} ({size:.1f})" for area, size in means[-1]))
    row("Mean", *(f"{area:.3f} ({size:.1f})" for area, size in np.mean(means, axis=0)))
    row("Noise in the padded panels", *(f"{np.mean(marks):.0%}" for marks in noise.values()))


def risks() -> None:
    """Death within five years in flchain, in an outer 5-fold cross-validation"""
    X = pd.read_csv(data_path("survival/flchain.csv"))
    time, event = X.pop("time"), X.pop("event") == 1
    known = event | (time >= _FIVE_YEARS)
    X, y = X[known], (event & (time < _FIVE_YEARS))[known].to_numpy()
    ours, theirs = np.zeros((2, len(y)))
    for training, test in StratifiedKFold(FOLDS, shuffle=True, random_state=FIRST_SEED).split(X, y):
        rows = X.iloc[training], y[training]
        model = Kiedra(random_state=FIRST_SEED).fit(*rows).model_
        ours[test] = model.predict_proba(X.iloc[test])[:, 1]
        theirs[test] = peers.logistic().fit(*rows).predict_proba(X.iloc[test])[:, 1]
    header("Model", "Mean risk", "Observed", "Brier score", "AUC")
    for name, risk in ("Kiedra", ours), ("Logistic regression", theirs):
        row(name, risk.mean(), y.mean(), f"{brier_score_loss(y, risk):.4f}", roc_auc_score(y, risk))


@remembered
def _panel(name: str, seed: int) -> set[str]:
    return set(Kiedra(random_state=seed).fit(*public_table(name)).findings_.selected)


def stability() -> None:
    """The overlap of two seeds' panels, over all pairs of ten seeds"""
    header("Table", "Median Jaccard", "Lowest", "Features")
    for name in (COVID, COLON, "sonar"):
        panels = [_panel(name, seed) for seed in seeds(10)]
        overlaps = [len(a & b) / len(a | b) for at, a in enumerate(panels) for b in panels[:at]]
        sizes = f"{min(map(len, panels))} to {max(map(len, panels))}"
        row(name, f"{np.median(overlaps):.2f}", f"{min(overlaps):.2f}", sizes)


if __name__ == "__main__":
    main(__doc__, [auc, risks, stability])
