"""Our times, each beside its peer's in the same run."""

import subprocess
import tempfile
import warnings
from math import comb

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from benchmarks import interfaces, peers, sizes
from benchmarks.common import (
    COVID,
    FIRST_SEED,
    PROBLEMS,
    UCI,
    data_path,
    epistasis,
    geometric_mean,
    header,
    main,
    public_table,
    row,
    seconds,
)
from benchmarks.genomes import measured
from benchmarks.studies import table as real_study
from orangecontrib.kiedra import BMDA, Kiedra, WrapperCost, scan
from orangecontrib.kiedra.screen import counting
from orangecontrib.kiedra.screen.tallies import votes_of

PAPER = {"C": 100, "gamma": 10}
KERNELS = {
    "RBF, C = 1": {"gamma": 0.5},
    "polynomial": {"kernel": "poly", "gamma": 1, "coef0": 1},
    "linear": {"kernel": "linear"},
}


def _compare_evaluations(name: str, X, y, settings: dict, count: int, machine: type = SVC) -> float:
    X, rng, svc = (
        minmax_scale(peers.as_numbers(X)),
        np.random.default_rng(FIRST_SEED),
        machine(**settings),
    )
    y = scale(y) if machine is SVR else np.unique(y, return_inverse=True)[1]
    masks = rng.random((20 * count, X.shape[1])) < 0.5
    masks = rng.permutation(np.unique(masks[masks.any(axis=1)], axis=0))
    cost, scores = WrapperCost(X, y, svc), {}
    cost(masks[-1])
    masks = masks[:count]
    ours = seconds(lambda: scores.update(ours=cost(masks)))
    theirs = seconds(
        lambda: scores.update(theirs=[cross_val_score(svc, X[:, m], y).mean() for m in masks])
    )
    gap = np.abs(scores["ours"] - scores["theirs"]).max()
    times = (f"{1000 * each / count:.2f}" for each in (ours, theirs))
    row(name, *times, f"{theirs / ours:.0f}x", f"{gap:.4f}")
    return theirs / ours


def evaluation() -> None:
    """One cost evaluation against cross_val_score(SVC), on one thread, with no cache hits"""
    tables = {name: public_table(name) for name in ("ionosphere", "segment")}
    for kind in ("genotype", "uniform"):
        X, y, _ = epistasis("fourway", 0, 10, kind)
        tables[f"750 rows, {kind} noise"] = X[::4], y[::4]
        tables[f"3,000 rows, {kind} noise"] = X, y
    others = {"ionosphere": tables["ionosphere"], "segment": tables["segment"]}
    others |= {"soybean": public_table("soybean"), "750 rows": tables["750 rows, uniform noise"]}
    header("Table", "Ours (ms)", "scikit-learn (ms)", "Ratio", "Largest difference")
    with threadpool_limits(1):
        ratios = [
            _compare_evaluations(name, X, y, PAPER, 6 if len(X) > 1000 else 24)
            for name, (X, y) in tables.items()
        ]
        row("Geometric mean, the paper's SVM", "", "", f"{geometric_mean(ratios):.0f}x", "")
        ratios += [
            _compare_evaluations(f"{name}, {kernel}", X, y, settings, 12)
            for kernel, settings in KERNELS.items()
            for name, (X, y) in others.items()
        ]
    row("Geometric mean of all", "", "", f"{geometric_mean(ratios):.0f}x", "")


def regression() -> None:
    """The same against cross_val_score(SVR), for a standardised measurement"""
    tables = {name: real_study(name)[:2] for name in ("diabetes", "labour", "NFV")}
    tables["gametes"] = public_table("gametes/pair-numeric-target.txt")
    header("Table", "Ours (ms)", "scikit-learn (ms)", "Ratio", "Largest difference")
    with threadpool_limits(1):
        ratios = [
            _compare_evaluations(f"{name}, {title}", X, y, settings, 8, SVR)
            for title, settings in (("SVR's defaults", {}), ("the paper's SVM", PAPER))
            for name, (X, y) in tables.items()
        ]
    row("Geometric mean", "", "", f"{geometric_mean(ratios):.0f}x", "")


def _plain_run(X: np.ndarray, y: np.ndarray, seed: int) -> float:
    X, _, y, _ = train_test_split(X, y, train_size=0.25, stratify=y, random_state=seed)

    def fitness(masks: np.ndarray) -> np.ndarray:
        svc = SVC(**PAPER)
        scores = [cross_val_score(svc, X[:, m > 0], y).mean() if m.any() else 0.5 for m in masks]
        return 0.9 * np.array(scores) + 0.1 * (1 - masks.mean(axis=1))

    return seconds(lambda: BMDA().maximize(fitness, X.shape[1], seed))


def protocol() -> None:
    """The paper's protocol against the same loop on cross_val_score (6 of its 30 runs, scaled)"""
    header("Problem", "Ours (s)", "Plain loop (s)", "Ratio")
    for problem, noise in (("threeway", 5), ("fiveway", 10)):
        X, y, _ = epistasis(problem, 1, noise, "uniform")
        Kiedra.paper(runs=1).fit(X, y)
        ours = seconds(lambda X=X, y=y: Kiedra.paper().fit(X, y))
        runs = Parallel(2)(delayed(_plain_run)(minmax_scale(X), y.to_numpy(), s) for s in range(6))
        theirs = np.mean(runs) * 30 / 2
        row(f"{problem} + {noise}", f"{ours:.2f}", f"{theirs:.0f}", f"{theirs / ours:.0f}x")


def _genetic(X, y, evaluations: int) -> float:
    """GAFeatureSelectionCV's time for so many evaluations, scaled from three generations."""
    from sklearn_genetic import GAFeatureSelectionCV

    svc, pool, generations = SVC(class_weight="balanced"), 20, 3
    search = GAFeatureSelectionCV(
        svc, 5, "balanced_accuracy", pool, generations, verbose=False, n_jobs=-1
    )
    with warnings.catch_warnings(action="ignore"):
        taken = seconds(lambda: search.fit(peers.as_numbers(X), y.astype(str)))
    return taken * evaluations / (pool * (1 + 2 * generations))  # it breeds two pools at a time


def studies() -> None:
    """A default study against Boruta, and against GAFeatureSelectionCV at as many evaluations"""
    header("Table", "Ours (s)", "Boruta (s)", "Ratio", "Genetic (s)", "Ratio")
    Kiedra().fit(*public_table("hepatitis"))
    _genetic(*public_table("hepatitis"), 1)
    ratios = []
    for name in UCI:
        (X, y), study = public_table(name), Kiedra(random_state=FIRST_SEED)
        ours = seconds(lambda X=X, y=y, study=study: study.fit(X, y))
        boruta = seconds(lambda X=X, y=y: peers.boruta(X, y, FIRST_SEED))
        genetic = _genetic(X, y, sum(run.evaluations for run in study.findings_.runs))
        ratios.append((boruta / ours, genetic / ours))
        beside = (cell for t in (boruta, genetic) for cell in (f"{t:.1f}", f"{t / ours:.1f}x"))
        row(name, f"{ours:.2f}", *beside)
    first, second = (f"{geometric_mean(each):.0f}x" for each in zip(*ratios, strict=True))
    row("Geometric mean", "", "", first, "", second)


def omics() -> None:
    """A default study against stability selection with 500 lasso paths, both on all cores"""
    header("Table", "Ours (s)", "Stability selection (s)", "Ratio")
    for name, (X, y, groups) in {
        "covid": (*public_table(COVID), None),
        "labour": real_study("labour"),
    }.items():
        Kiedra(runs=1).fit(X, y, groups)
        peers.stability_selection(X, y, FIRST_SEED, paths=4)
        ours = seconds(lambda data=(X, y, groups): Kiedra(random_state=FIRST_SEED).fit(*data))
        theirs = seconds(lambda X=X, y=y: peers.stability_selection(X, y, FIRST_SEED))
        row(name, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x")


def _mdr_seconds(X, y, order: int) -> float:
    """fast-select's MDR, told the order: timed on fewer features and scaled by the sets."""
    from fast_select import MDR

    fewer = {3: 100, 4: 42, 5: 28}[order]
    MDR(order, backend="cpu").fit(X.to_numpy()[:, : order + 1], y)
    taken = seconds(lambda: MDR(order, backend="cpu").fit(X.to_numpy()[:, :fewer], y))
    return taken * comb(X.shape[1], order) / comb(fewer, order)


def interactions() -> None:
    """The scan, and a whole study, against fast-select's MDR"""
    header("Problem", "Found", "Ours (s)", "MDR (s)", "Ratio")
    scan(*epistasis("fiveway", 0, 70)[:2])
    cases = (("fivewayNoLow", 100, 20), ("fourwayNoLow", 1000, 1), ("threeway", 5000, 1))
    for problem, features, files in cases:
        times, found = [], []
        for number in range(files):
            X, y, truth = epistasis(problem, number, features - PROBLEMS[problem])
            times.append(seconds(lambda X=X, y=y, to=found: to.append(scan(X, y).interactions)))
            found[-1] = truth in [set(X.columns[list(each.features)]) for each in found[-1]]
        ours, theirs = {"scan": np.mean(times)}, _mdr_seconds(X, y, PROBLEMS[problem])
        if features == 100:
            ours["kiedra run"] = interfaces.command_seconds(X.assign(Class=y))
        for how, taken in ours.items():
            hits = f"{sum(found)} of {files}" if how == "scan" else ""
            name = f"{problem} among {features:,}, {how}"
            row(name, hits, f"{taken:.1f}", f"{theirs:,.0f}", f"{theirs / taken:,.0f}x")


def _compare_pairs(trait: str, *flags: str) -> None:
    X, y = measured("mice", trait)
    null = scan(X, y, max_order=2, kinship=False).evidence.null
    bins = null.subjects.bins(null.subjects.candidates, null.rows)
    counted = seconds(lambda: counting.count(votes_of(bins, null.residuals()), 2, 0, 1, 256), 3)
    whole, adjusted = (
        seconds(lambda kinship=kinship: scan(X, y, max_order=2, n_jobs=1, kinship=kinship), 3)
        for kinship in (False, True)
    )
    with tempfile.TemporaryDirectory() as folder:
        stem = data_path("genomes/mice")
        command = ["plink1.9", "--bfile", stem, "--pheno", f"{stem}.pheno", "--pheno-name", trait]
        command += ["--allow-no-sex", "--threads", "1", "--out", f"{folder}/pairs", *flags]
        theirs = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    ours = (f"{taken:.2f} ({theirs / taken:.0f}x)" for taken in (counted, whole, adjusted))
    row(trait, f"`{' '.join(flags)}`", f"{theirs:.1f}", *ours)


def pairs() -> None:
    """All pairs of the mice on one core, against plink1.9"""
    header(
        "Trait",
        "PLINK's test",
        "PLINK (s)",
        "Counting (s)",
        "The whole scan (s)",
        "With kinship (s)",
    )
    _compare_pairs("black", "--fast-epistasis", "boost")
    _compare_pairs("Biochem.HDL", "--epistasis")


if __name__ == "__main__":
    main(
        __doc__,
        [
            evaluation,
            regression,
            protocol,
            studies,
            omics,
            interactions,
            pairs,
            *sizes.PARTS,
            *interfaces.PARTS,
        ],
    )
