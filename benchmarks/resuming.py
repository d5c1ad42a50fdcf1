"""Studies that are killed and started again."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.biobank import simulated
from benchmarks.common import data_path, epistasis, header, main, row, seconds
from benchmarks.interfaces import KIEDRA


def _studies(folder: Path) -> dict[str, list[Any]]:
    X, y, _ = epistasis("fourwayNoLow", 1, 396)
    X.assign(Class=y).to_csv(table := folder / "study.csv", index=False)
    mice, genome = data_path("genomes/mice"), simulated(2000, 500_000)[0]
    return {
        "4-way among 400 SNPs": [table],
        "Mice, black coat": [f"{mice}.bed", "--pheno", f"{mice}.pheno", "--target", "black"],
        "2,000 x 500,000 SNPs": [
            *(f"{genome}.bed", "--pheno", f"{genome}.pheno", "--covar", f"{genome}.covar")
        ],
    }


def _results(folder: Path) -> dict[str, bytes]:
    """All but the report, which names its folder."""
    files = (path for path in folder.iterdir() if path.is_file() and path.suffix != ".html")
    return {path.name: path.read_bytes() for path in files}


def _run(arguments: list[Any], out: Path, most: float | None = None) -> float:
    def run() -> None:
        with suppress(subprocess.TimeoutExpired):  # which ends it by SIGKILL
            command = *KIEDRA, "run", *arguments, "--out", out
            subprocess.run(command, check=True, capture_output=True, timeout=most)

    return seconds(run)


def killed() -> None:
    """kiedra run --out, killed at 70% of its time, with its last file cut in half as by the kill"""
    header("Study", "Whole (s)", "Resumed (s)", "Share", "Equal files")
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, arguments) in enumerate(_studies(Path(folder)).items()):
            first, second = (Path(folder, f"{each}{number}") for each in "ab")
            whole = _run(arguments, first)
            _run(arguments, second, 0.7 * whole)
            last = max(second.glob("unfinished/*/*"), key=lambda path: path.stat().st_mtime)
            last.write_bytes(last.read_bytes()[: last.stat().st_size // 2])
            rest = _run(arguments, second)
            equal = "yes" if _results(first) == _results(second) else "no"
            row(name, f"{whole:.0f}", f"{rest:.0f}", f"{rest / whole:.0%}", equal)


if __name__ == "__main__":
    main(__doc__, [killed])
