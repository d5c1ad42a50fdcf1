"""How good the selected panels are on real tables, beside other selectors."""

import functools

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from benchmarks import peers
from benchmarks.common import (
    FIRST_SEED,
    FOLDS,
    UCI,
    Fold,
    header,
    main,
    outer_fold,
    public_table,
    remembered,
    row,
    seeds,
)
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import add_noise


def _fold(name: str, fold: int) -> Fold:
    return outer_fold(name, FIRST_SEED, fold)


@remembered
def _ours(name: str, fold: int) -> tuple[list[str], list[str]]:
    X, y, X_test, _ = _fold(name, fold)
    study = Kiedra(random_state=FIRST_SEED).fit(X, y)
    return list(study.findings_.selected), list(study.model_.predict(X_test))


@functools.partial(remembered, ours=False)
def _theirs(peer: str, name: str, fold: int) -> list[str] | pd.Series:
    return getattr(peers, peer)(*_fold(name, fold)[:2], FIRST_SEED)


def _stock_predictions(name: str, fold: int, panel: list[str]) -> list[str]:
    X, y, X_test, _ = _fold(name, fold)
    if not panel:
        return [y.mode()[0]] * len(X_test)
    return list(peers.stock_svm().fit(X[panel], y).predict(X_test[panel]))


def _compare(name: str) -> dict[str, tuple[float, float]]:
    """Per method: the pooled balanced accuracy, and the mean share of features used."""
    said: dict[str, list[str]] = {}
    sizes: dict[str, list[int]] = {}
    for fold in range(FOLDS):
        panel, predictions = _ours(name, fold)
        panels = {
            "All features": list(_fold(name, fold)[0].columns),
            "Kiedra's model": panel,
            "Kiedra's panel": panel,
            "Boruta": _theirs("boruta", name, fold),
            "Sequential": _theirs("sequential", name, fold),
            "ReliefF": list(_theirs("relieff", name, fold).index[: len(panel)]),
        }
        for method, features in panels.items():
            own = method == "Kiedra's model"
            said.setdefault(method, []).extend(
                predictions if own else _stock_predictions(name, fold, features)
            )
            sizes.setdefault(method, []).append(len(features))
    truth = pd.concat([_fold(name, fold)[3] for fold in range(FOLDS)])
    return {
        method: (
            100 * balanced_accuracy_score(truth, said[method]),
            100 * np.mean(sizes[method]) / sizes["All features"][0],
        )
        for method in said
    }


def accuracy() -> None:
    """Balanced accuracy in an outer 5-fold cross-validation (share of the features), in percent"""
    results = []
    for name in UCI:
        result = _compare(name)
        if not results:
            header("Table", *result)
        results.append(list(result.values()))
        row(name, *(f"{score:.1f} ({share:.0f})" for score, share in results[-1]))
    row("Mean", *(f"{score:.1f} ({share:.0f})" for score, share in np.mean(results, axis=0)))


@remembered
def _with_decoys(name: str, seed: int) -> tuple[int, int]:
    X, y = public_table(name)
    noisy = add_noise(X, X.shape[1], "shuffled", random_state=seed)
    selected = Kiedra(random_state=seed).fit(noisy, y).findings_.selected
    return sum(name not in X.columns for name in selected), len(selected)


def decoys() -> None:
    """Shuffled copies of all columns added, three seeds per table"""
    counts = [_with_decoys(name, seed) for name in UCI for seed in seeds(3)]
    wrong, selected = np.sum(counts, axis=0)
    print(f"{wrong} of {selected} selected features are decoys ({wrong / selected:.1%})")


if __name__ == "__main__":
    main(__doc__, [accuracy, decoys])
