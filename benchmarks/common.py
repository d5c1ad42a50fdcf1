"""What the benchmarks share: data, a memory for finished work, tables and the command line."""

import argparse
import functools
import hashlib
import os
import pickle
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import resample

import orangecontrib.kiedra
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.simulation import add_noise

RESULTS = Path(__file__).parent / "results"
PROBLEMS = {"threeway": 3, "fourway": 4, "fourwayNoLow": 4, "fiveway": 5, "fivewayNoLow": 5}
UCI = (
    *("anneal", "anneal.orig", "colic", "colic.orig", "heart.statlog"),
    *("hepatitis", "ionosphere", "segment", "sonar", "soybean"),
)
COVID, COLON, MADELON = "omics/covid.csv.gz", "wide/colon.csv.gz", "wide/madelon.csv.gz"
PADDED, FOLDS = "padded ", 5
_TARGETS = {"colic.orig": "surgical lesion", COVID: "severe"}
# Defaults were tuned on earlier files and lower seeds than those that are reported.
FIRST_FILE = int(os.environ.get("KIEDRA_FIRST_FILE", 50))
FIRST_SEED = int(os.environ.get("KIEDRA_FIRST_SEED", 1000))

Fold = tuple[pd.DataFrame, pd.Series, pd.DataFrame, pd.Series]


def data_path(name: str) -> Path:
    """A file in the folder of public data."""
    if "KIEDRA_DATA" not in os.environ:
        raise SystemExit("Set KIEDRA_DATA to the folder of public data; see doc/benchmarks.md.")
    return Path(os.environ["KIEDRA_DATA"]) / name


def public_table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A UCI table by its name, or any file by its path; the last column is the class."""
    frame = read_table(data_path(name if "/" in name else f"uci/{name}.arff"))
    return split_roles(frame, _TARGETS.get(name, frame.columns[-1]))[:2]


@functools.cache
def outer_fold(name: str, seed: int, fold: int) -> Fold:
    """Training and test rows of a public table.

    "padded NAME" is that table with 200 shuffled columns more, and with 70 training rows.
    """
    X, y = public_table(name.removeprefix(PADDED))
    y = pd.Series(pd.factorize(y)[0], y.index, name=y.name).astype(str)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    training, test = list(folds.split(X, y))[fold]
    if name.startswith(PADDED):
        X = add_noise(X, 200, "shuffled", random_state=seed)
        training = resample(
            training, n_samples=70, replace=False, stratify=y.iloc[training], random_state=seed
        )
    return X.iloc[training], y.iloc[training], X.iloc[test], y.iloc[test]


def epistasis(
    problem: str, number: int, noise: int, kind: str = "genotype"
) -> tuple[pd.DataFrame, pd.Series, set[str]]:
    """A file of the paper's testbed with noise features and shuffled columns, and the truth."""
    number += FIRST_FILE
    path = sorted(data_path(f"epistasis/{problem}").iterdir())[number]
    X, y = public_table(f"epistasis/{problem}/{path.name}")
    noisy = add_noise(X, noise, kind, random_state=number)
    return noisy.sample(frac=1, axis=1, random_state=number), y, set(X.columns)


def seeds(count: int, first: int = FIRST_SEED) -> range:
    """The seeds to report on."""
    return range(first, first + count)


@functools.cache
def _version() -> str:
    root = Path(orangecontrib.kiedra.__file__).parent
    layers = ("data", "search", "wrapper", "screen", "study")
    sources = sorted(path for layer in layers for path in (root / layer).glob("*.py"))
    sources += sorted(root.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def remembered(function: Callable[..., Any], *, ours: bool = True) -> Callable[..., Any]:
    """Keep results on disk, so that a benchmark resumes. Ours last until the source changes."""
    folder = RESULTS / (_version() if ours else "peers") / function.__name__

    @functools.wraps(function)
    def recall(*arguments: Any) -> Any:
        key = repr((arguments, FIRST_FILE, FIRST_SEED)).encode()
        path = folder / hashlib.sha256(key).hexdigest()[:20]
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".part").write_bytes(pickle.dumps(function(*arguments)))
            path.with_suffix(".part").replace(path)
        return pickle.loads(path.read_bytes())

    return recall


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The shortest time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def geometric_mean(values: Iterable[float]) -> float:
    """The mean of ratios."""
    return float(np.exp(np.mean(np.log(list(values)))))


def header(*names: str) -> None:
    """Begin a Markdown table."""
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: Any) -> None:
    """Print a line of a Markdown table at once."""
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def main(description: str | None, parts: Sequence[Callable[[], None]]) -> None:
    """Run the parts that are named on the command line, or all."""
    by_name: Mapping[str, Callable[[], None]] = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    names = parser.parse_args().parts or list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"there is no part {unknown[0]}")
    for name in names:
        print(f"\n## {by_name[name].__doc__}")
        by_name[name]()
