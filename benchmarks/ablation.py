"""What evolution adds, and what happens without each rule of the selection."""

from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.common import (
    FOLDS,
    MADELON,
    PADDED,
    Fold,
    epistasis,
    header,
    main,
    outer_fold,
    public_table,
    remembered,
    row,
    seeds,
)
from benchmarks.honesty import NULLS, null_table
from benchmarks.prediction import TWO_CLASSES
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.screen import evidence, null_model, subjects
from orangecontrib.kiedra.study import classes, curve, panel, ranking, shortlist

SUPPRESSOR = "simulated suppressor"
_SMALL = TWO_CLASSES[6:]  # covid, Colon and the padded tables
_ALL, _START = "All rules", "9. The start's order"
_basis, _ordered = subjects.feature_basis, shortlist.Shortlist.ordered


def _trend_alone(*arguments):
    basis = _basis(*arguments)
    shares = np.where(basis.shares < 0.7, 1e-300, 1.0)
    for start, stop in pairwise(basis.starts):
        if shares[start] < 1:  # categories have no trend
            shares[start:stop] = basis.shares[start:stop]
    return basis._replace(shares=shares)


def _no_long_shots(listed, gains):
    return [term for term in _ordered(listed, gains) if term not in listed.long_shots]


# What is replaced to take each rule away: an owner, a name in it, and the new value.
WITHOUT = {
    _ALL: (panel, "ALPHA", panel.ALPHA),
    "1. Trends only": (subjects, "feature_basis", _trend_alone),
    "2. No sets": (evidence, "log_set_tests", lambda *_: np.inf),
    "3. Related rows count in full": (null_model, "independent_rows", lambda _, rows: (rows, 1.0)),
    "4. No single signals": (evidence, "MOST_FEATURES", 0),
    "4. No backward step": (evidence.Evidence, "_outlasts_sets", lambda *_: True),
    "5. No test of the study": (panel, "ALPHA", 2),
    "6. No false discovery rate": (shortlist, "FALSE_DISCOVERIES", 2),
    "7. An even start": (shortlist, "_HALVED_AT", np.inf),
    "8. No penalty in the fitness": (ranking, "PENALTY", 1e-9),
    _START: (ranking.TermFitness, "gains", lambda _: 0),
    "10. No long shots": (shortlist.Shortlist, "ordered", _no_long_shots),
    "11. One SVM": (classes, "SETTINGS", (classes.SETTINGS[1],) * 2 + classes.SETTINGS[-1:]),
    "12. The curve's best size": (curve, "TEMPERATURE", 1e-6),
    "12. No cost of doubling": (curve, "DOUBLING_COST", 0),
}


def suppressor(seed: int, fold: int) -> Fold:
    """Markers that a batch effect blurs, and controls that measure the batch alone.

    Of 30 markers, each shows the class and one of three hidden batch factors. Each factor has three
    noisy controls, which say nothing of the class by themselves. 60 columns are noise.
    """
    rng, rows = np.random.default_rng([seed, fold]), 2150
    y, factors = np.arange(rows) % 2, rng.normal(size=(rows, 3))
    markers = y[:, None] + np.tile(factors, 10) + 0.7 * rng.normal(size=(rows, 30))
    controls = np.tile(factors, 3) + 0.7 * rng.normal(size=(rows, 9))
    X, labels = pd.DataFrame(np.c_[markers, controls, rng.normal(size=(rows, 60))]), pd.Series(y)
    X = X.add_prefix("x")
    return X[:150], labels[:150], X[150:], labels[150:]


@remembered
def _outer(variant: str, name: str, seed: int, fold: int) -> tuple[float, float, list[str]]:
    X, y, X_test, y_test = (
        suppressor(seed, fold) if name == SUPPRESSOR else outer_fold(name, seed, fold)
    )
    with patch.object(*WITHOUT[variant]):
        study = Kiedra(random_state=seed).fit(X, y)
    area = np.nan
    if y.nunique() == 2:
        area = roc_auc_score(y_test, study.model_.predict_proba(X_test)[:, 1])
    accuracy = balanced_accuracy_score(y_test, study.model_.predict(X_test))
    return area, accuracy, list(study.findings_.selected)


def _means(variant: str, names: tuple[str, ...], count: int) -> np.ndarray:
    results = [_outer(variant, n, s, f) for n in names for s in seeds(count) for f in range(FOLDS)]
    return np.mean([(area, accuracy, len(panel)) for area, accuracy, panel in results], axis=0)


def evolution() -> None:
    """Balanced accuracy (features) in an outer 5-fold cross-validation"""
    header("Table", "The start alone", "With evolution")
    cases = {
        "The 14 two-class tables": (TWO_CLASSES, 3),
        "Ionosphere": (("ionosphere",), 3),
        "Sonar": (("sonar",), 3),
        "Image": (("segment",), 3),
        "Madelon": ((MADELON,), 1),
        "Simulated suppressor": ((SUPPRESSOR,), 10),
    }
    for title, case in cases.items():
        means = (_means(variant, *case) for variant in (_START, _ALL))
        row(title, *(f"{accuracy:.3f} ({size:.1f})" for _, accuracy, size in means))


@remembered
def _simulated(variant: str, kind: str, seed: int) -> bool:
    """Whether a null table gives something, or a file of the testbed exactly its SNPs."""
    with patch.object(*WITHOUT[variant]):
        if kind in NULLS:
            return bool(Kiedra(random_state=seed).fit(*null_table(kind, seed)).findings_.selected)
        X, y, truth = epistasis(kind, seed % 50, 10)
        return set(Kiedra(random_state=seed).fit(X, y).findings_.selected) == truth


def rules() -> None:
    """The defaults, with one rule taken away; one seed"""
    header("Study", "AUC (features)", "Noise", "Suppressor", "False alarms", "Exact")
    for variant in WITHOUT:
        area, _, size = _means(variant, _SMALL, 1)
        noise = []
        for name in (name for name in _SMALL if name.startswith(PADDED)):
            real = public_table(name.removeprefix(PADDED))[0].columns
            panels = (_outer(variant, name, *seeds(1), fold)[2] for fold in range(FOLDS))
            noise += [feature not in real for features in panels for feature in features]
        alarms = [_simulated(variant, kind, seed) for kind in NULLS for seed in seeds(8)]
        exact = [_simulated(variant, "threeway", seed) for seed in seeds(20)]
        row(
            variant,
            f"{area:.3f} ({size:.1f})",
            f"{np.mean(noise):.0%}",
            _means(variant, (SUPPRESSOR,), 1)[0],
            *(f"{sum(marks)} of {len(marks)}" for marks in (alarms, exact)),
        )


if __name__ == "__main__":
    main(__doc__, [evolution, rules])
