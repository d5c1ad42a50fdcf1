"""How a default study's time and memory go with cores, rows and the shape of the table."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from benchmarks.common import FIRST_SEED, epistasis, header, public_table, row, seconds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.simulation import Effect, simulate


def _table(kind: str, rows: int, features: int) -> tuple[pd.DataFrame, pd.Series]:
    if kind == "genotypes":
        frame = simulate(
            [Effect(1, 1), Effect(2, 2)], rows, features, random_state=FIRST_SEED
        ).frame
        return frame.drop(columns="class"), frame["class"]
    if kind in ("a measurement", "survival"):
        rng = np.random.default_rng(FIRST_SEED)
        X = rng.normal(size=(rows, features)).astype(np.float32)
        y = X[:, :3] @ [1, 0.7, 0.5] + X[:, 3] * X[:, 4] + rng.normal(size=rows)
        timed = pd.DataFrame({"time": np.exp(y), "event": rng.random(rows) < 0.5})
        return pd.DataFrame(X), timed if kind == "survival" else pd.Series(y)
    classes = 12 if kind == "12 classes" else 2
    X, y = make_classification(
        rows, features, n_informative=5, n_classes=classes, class_sep=1.5, random_state=FIRST_SEED
    )
    X = pd.DataFrame(X.astype(np.float32))
    if kind == "categories":
        X = X.apply(lambda column: pd.qcut(column, 6, list("abcdef")))
    elif kind == "30% missing":
        X = X.mask(np.random.default_rng(FIRST_SEED).random(X.shape) < 0.3)
    return X, pd.Series(y)


def _measure(kind: str, rows: int, features: int) -> tuple[float, float, int]:
    study = Kiedra(learner=LogisticRegression() if kind == "logistic regression" else None)
    for shape in ("genotypes", 1000, 70), (kind, 200, 10):  # loads the compiled code
        study.fit(*_table(*shape))
    X, y = _table(kind, rows, features)
    taken = seconds(lambda: study.fit(X, y))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return taken, peak, len(study.findings_.selected)


def _report(*shapes: tuple[str, int, int]) -> None:
    header("Table", "Rows", "Features", "Seconds", "Peak memory (GB)", "Selected")
    for kind, rows, features in shapes:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            taken, peak, selected = process.submit(_measure, kind, rows, features).result()
        row(kind, f"{rows:,}", f"{features:,}", f"{taken:.1f}", f"{peak:.1f}", selected)


def cores() -> None:
    """Two cores against one"""
    header("Study", "One core (s)", "Two cores (s)", "Ratio")
    Kiedra().fit(*_table("genotypes", 1000, 70))
    five_way, four_way = epistasis("fivewayNoLow", 0, 95), epistasis("fourway", 0, 10, "uniform")
    for name, study, table in (
        ("5-way among 100 SNPs", Kiedra(), five_way[:2]),
        ("the paper's protocol", Kiedra.paper(), four_way[:2]),
        ("segment", Kiedra(), public_table("segment")),
        ("hepatitis", Kiedra(), public_table("hepatitis")),
    ):
        one, two = (
            seconds(lambda n=n, s=study, t=table: s.set_params(n_jobs=n).fit(*t), 2) for n in (1, 2)
        )
        row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def shapes() -> None:
    """Kinds of table, and ten times the rows"""
    kinds = ("12 classes", "categories", "30% missing", "logistic regression")
    taller = [(kind, rows, 50) for kind in ("measurements", "genotypes") for rows in (3000, 30_000)]
    _report(("measurements", 100, 10), *((kind, 1000, 40) for kind in kinds), *taller)


def outcomes() -> None:
    """Other outcomes"""
    shapes = (200, 20_000), (3000, 50), (30_000, 50)
    _report(*((kind, *shape) for kind in ("a measurement", "survival") for shape in shapes))


def large() -> None:
    """Large tables"""
    measured = [("measurements", *shape) for shape in ((200, 20_000), (100_000, 50), (500, 50_000))]
    _report(*measured, ("genotypes", 3000, 1000), ("genotypes", 20_000, 5000))


PARTS = [cores, shapes, outcomes, large]
