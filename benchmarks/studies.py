"""Real studies of measurements and of survival: known answers, and prediction beside peers."""

import functools
import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold

from benchmarks import peers
from benchmarks.common import FIRST_SEED, FOLDS, data_path, header, main, remembered, row, seeds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.hazards import as_survival

DRUGS = ("APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV")
MEASURED = {"labour": ["labour"], "riboflavin": ["riboflavin"], "HIV": DRUGS}
MEASURED["diabetes"] = ["diabetes"]
SURVIVAL = {name: [name] for name in ("flchain", "gbsg2", "gse7390", "veterans")}
# Positions of HIV's protease that treatment selects (github.com/hivdb/hivfacts).
TREATED = {10, 11, 20, 22, 23, 24, 30, 32, 33, 34, 36, 43, 45, 46, 47, 48, 50, 51, 53, 54, 55, 66}
TREATED |= {67, 71, 73, 74, 76, 82, 83, 84, 85, 88, 89, 90, 91, 95}
STABL = ("Angiopoietin.2", "Siglec.6", "Activin.A", "IL.1.R4", "SLPI", "MMP.12", "PLXB2")


@functools.cache
def table(name: str) -> tuple[pd.DataFrame, Any, Any]:
    """Features, outcome and groups."""
    if name == "diabetes":
        return *load_diabetes(return_X_y=True, as_frame=True), None
    if name in SURVIVAL:
        X = pd.read_csv(data_path(f"survival/{name}.csv"))
        return X, as_survival(X.pop("event"), X.pop("time")), None
    if name in DRUGS:
        X = pd.read_csv(data_path("mutants/hiv-protease.csv.gz")).dropna(subset=f"fold_{name}")
        return X.filter(regex="^P"), np.log(X[f"fold_{name}"]), None
    X = pd.read_csv(data_path(f"omics/{name}.csv.gz")).drop(columns="sample", errors="ignore")
    groups = X.pop("patient") if "patient" in X else None
    return X, X.pop("DOS" if "DOS" in X else "log_riboflavin"), groups


def kiedra(X: pd.DataFrame, y: Any, groups: Any, seed: int) -> tuple[Any, list[str]]:
    study = Kiedra(random_state=seed).fit(X, y, groups)
    return study.model_, list(study.findings_.selected)


def _outer(method: str, name: str, seed: int, fold: int) -> tuple[float, int]:
    X, y, groups = table(name)
    units = np.arange(len(X)) if groups is None else groups.to_numpy()
    folds = GroupKFold(FOLDS, shuffle=True, random_state=seed).split(X, groups=units)
    (training, test), y = list(folds)[fold], np.asarray(y)
    fit = kiedra if method == "kiedra" else getattr(peers, method)
    model, used = fit(
        X.iloc[training], y[training], None if groups is None else units[training], seed
    )
    predicted = model.predict(X.iloc[test])
    if name not in SURVIVAL:
        return r2_score(y[test], predicted), len(used)
    from sksurv.metrics import concordance_index_censored

    return concordance_index_censored(y["event"][test], y["time"][test], predicted)[0], len(used)


def _compare(tables: dict[str, Any], methods: dict[str, str]) -> None:
    header("Table", *methods)
    means = []
    for title, names in tables.items():
        count = 1 if title in ("HIV", "flchain") else 3
        cases = [
            (name, seed, fold) for name in names for seed in seeds(count) for fold in range(FOLDS)
        ]
        results = [
            functools.partial(remembered(_outer, ours=m == "kiedra"), m) for m in methods.values()
        ]
        means.append([np.mean([result(*case) for case in cases], axis=0) for result in results])
        row(title, *(f"{score:.3f} ({size:.1f})" for score, size in means[-1]))
    row("Mean", *(f"{score:.3f} ({size:.1f})" for score, size in np.mean(means, axis=0)))


def measurements() -> None:
    """R² (features) in an outer 5-fold cross-validation"""
    _compare(MEASURED, {"Kiedra": "kiedra", "Lasso": "linear_lasso"})


def survival() -> None:
    """Concordance (features) in an outer 5-fold cross-validation"""
    _compare(SURVIVAL, {"Kiedra": "kiedra", "Coxnet": "coxnet", "Forest": "survival_forest"})


def labour() -> None:
    """A study of all of labour, scored on its validation cohort"""
    (X, y, groups), (X_test, y_test, _) = table("labour"), table("labour-validation")
    header("Method", "R² on the validation cohort", "Features", "Of Stabl's seven proteins")
    for name, fit in ("Kiedra", kiedra), ("Lasso", peers.linear_lasso):
        model, used = fit(X, y, groups, FIRST_SEED)
        shared = [protein for protein in STABL if f"prot_{protein}" in used]
        row(name, r2_score(y_test, model.predict(X_test[X.columns])), len(used), ", ".join(shared))


@remembered
def _confirmed(drug: str) -> tuple[str, ...]:
    return Kiedra(random_state=FIRST_SEED).fit(*table(drug)).findings_.confirmed


@functools.partial(remembered, ours=False)
def _knockoffs(drug: str) -> list[str]:
    return peers.knockoffs(*table(drug)[:2], FIRST_SEED)


def resistance() -> None:
    """Positions of HIV's protease that are named: in the published list, of all"""
    header("Method", *DRUGS, "All")
    for name, mutations in ("Kiedra's signals", _confirmed), ("knockpy", _knockoffs):
        named = [{int(re.findall(r"\d+", each)[0]) for each in mutations(drug)} for drug in DRUGS]
        counts = [(len(positions & TREATED), len(positions)) for positions in named]
        row(name, *(f"{right} of {found}" for right, found in [*counts, np.sum(counts, axis=0)]))


def interactions() -> None:
    """The surest sets in tables whose interactions are known"""
    yeast = read_table(data_path("genomes/yeast.bed"))
    traits = pd.read_csv(data_path("genomes/yeast.pheno"), sep="\t", index_col="IID")
    tables = {"Maltose": (yeast.filter(regex="^chr"), traits["Maltose"][yeast["IID"]].to_numpy())}
    for name in "mutants/fluorescence.csv.gz", "gametes/pair-numeric-target.txt":
        frame = read_table(data_path(name))
        tables[name] = frame.iloc[:, :-1], frame.iloc[:, -1]
    header("Table", "Sets", "The first three")
    for name, (X, y) in tables.items():
        signals = Kiedra(random_state=FIRST_SEED).fit(X, y).findings_.signals
        sets = [f"{' × '.join(s.features)} ({s.p_value:.0e})" for s in signals if s.features[1:]]
        row(name, len(sets), "; ".join(sets[:3]))


if __name__ == "__main__":
    main(__doc__, [interactions, resistance, measurements, labour, survival])
