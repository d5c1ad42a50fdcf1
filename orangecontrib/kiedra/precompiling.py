"""Compile the kernels as the package is built, so that the first study need not wait for that.

numba compiles for the types that it is called with, so small studies of each kind do the calling.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from orangecontrib.kiedra import Kiedra, WrapperCost, scan
from orangecontrib.kiedra.compiling import PRECOMPILED
from orangecontrib.kiedra.data.bed import HEADER, packed_line
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.simulation import Effect, simulate

_OUTCOMES = "classes", "measurement", "survival"


def precompile() -> None:
    """Fill `PRECOMPILED` for this kind of computer. The wrapper and the screen take a core each."""
    shutil.rmtree(PRECOMPILED, ignore_errors=True)
    with TemporaryDirectory(prefix="kiedra-") as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        for jobs in (_evaluate, _scan), (_study,):
            commands = ([sys.executable, "-B", "-m", __spec__.name, job.__name__] for job in jobs)
            processes = [subprocess.Popen(command, env=environment) for command in commands]
            if any([process.wait() for process in processes]):  # noqa: C419 - waits for all
                raise SystemExit("The kernels could not be compiled.")
        PRECOMPILED.mkdir()
        for path in Path(cache).glob("*/*.nb[ci]"):
            shutil.copyfile(path, PRECOMPILED / path.name)


def _table(outcome: str, rows: int, features: int) -> tuple:
    return split_roles(simulate([Effect(1), Effect(2)], rows, features, outcome=outcome).frame)


def _evaluate() -> None:
    for outcome in _OUTCOMES:
        X, y, _ = _table(outcome, 100, 6)
        WrapperCost(X, y)(np.ones(6))


def _scan() -> None:
    for outcome in _OUTCOMES:
        scan(*_table(outcome, 1000, 60)[:2], effort=0.1)


def _study() -> None:
    rng = np.random.default_rng(0)
    for outcome in _OUTCOMES:
        X, y, _ = _table(outcome, 200, 6)
        Kiedra(runs=1).fit(X.assign(level=rng.normal(size=200), kind=list("abcd") * 50), y)
    X, y, _ = _table("classes", 200, 600)
    with TemporaryDirectory(prefix="kiedra-") as folder:
        bed = Path(folder, "genome.bed")
        bed.write_bytes(HEADER + b"".join(map(packed_line, X.to_numpy(np.int8).T)))
        sites = (f"{1 + at % 2} {name} 0 {at + 1} A G\n" for at, name in enumerate(X))
        bed.with_suffix(".bim").write_text("".join(sites), "utf-8")
        people = (f"{at} {at} 0 0 0 {1 + case}\n" for at, case in enumerate(y == y.iloc[0]))
        bed.with_suffix(".fam").write_text("".join(people), "utf-8")
        Kiedra(runs=1).fit(*split_roles(read_table(bed, snp_columns=0)))


if __name__ == "__main__":
    globals()[sys.argv[1] if sys.argv[1:] else "precompile"]()
