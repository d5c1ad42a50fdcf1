"""A .bed file, whose genotypes stay on disk and are read a block at a time."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import open_bed
from numpy.typing import NDArray

from orangecontrib.kiedra.stopping import checked

from .columns import slices
from .files import open_text
from .limits import check_genotypes
from .sites import Sites

Indices = NDArray[np.intp]

HEADER = b"\x6c\x1b\x01"  # then a line of bytes for each SNP
_BLOCK_BYTES = 32_000_000


@dataclass(frozen=True, eq=False)
class Bed:
    """`stamp` tells this state of the file from a later one."""

    path: Path
    stamp: int
    samples: int
    sites: Sites

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(map(self.path.with_suffix, (self.path.suffix, ".bim", ".fam")))

    def packed(self) -> NDArray[np.uint8]:
        """All SNPs' bytes. Those that are read count as memory for as long as this is held."""
        if not self.path.is_file() or self.path.stat().st_mtime_ns > self.stamp:
            raise ValueError(
                f"'{self.path}' has changed or cannot be reached; leave it as it is during a "
                "study, and on a cluster give every worker the same storage under the same path."
            )
        shape = len(self.sites.names), -(-self.samples // 4)
        return np.asarray(np.memmap(str(self.path), np.uint8, "r", len(HEADER), shape))

    def blocks(self, count: int) -> Iterator[slice]:
        """Cut so many SNPs into parts that are read at once."""
        width = 4 * _BLOCK_BYTES // self.samples + 1
        return checked(slice(start, start + width) for start in range(0, max(count, 1), width))

    def values(self, rows: Indices, snps: Indices) -> NDArray[np.float32]:
        """The copies of each SNP's allele, as (rows, snps); NaN is missing."""
        values = np.empty((len(rows), len(snps)), np.float32, "F")
        with open_bed(self.path, self.samples, len(self.sites.names), num_threads=1) as bed:
            for part in slices(len(rows), len(snps)):  # the reader holds the GIL, and so the GUI
                values[:, part] = bed.read((rows, snps[part]), "float32")
        return values


def bed_at(path: Path) -> Bed:
    """Open a .bed with its .bim and .fam, unless they are open and unchanged."""
    files = path, companion(path, ".bim"), companion(path, ".fam")
    return _opened(path.absolute(), max(each.stat().st_mtime_ns for each in files))


@lru_cache(2)  # a study's cohort, and the one that tests it
def _opened(path: Path, stamp: int) -> Bed:
    samples = len(fields_of(companion(path, ".fam")))
    bed = Bed(path, stamp, samples, Sites.of(fields_of(companion(path, ".bim"))))
    check_genotypes(samples, snps := len(bed.sites.names))
    with path.open("rb") as file:
        header = file.read(len(HEADER))
    if header != HEADER:
        raise ValueError("it is no .bed file with a line for each SNP; write it again with PLINK")
    if path.stat().st_size != len(HEADER) + snps * -(-samples // 4):
        raise ValueError(
            f"its size does not fit {samples:,} samples and {snps:,} SNPs; use the .bim and .fam "
            "that were written with it"
        )
    return bed


def packed_line(copies: NDArray[np.int8]) -> bytes:
    """One SNP as a .bed has it; negative copies are missing."""
    bits = np.stack([copies <= 0, (copies == 0) | (copies == 1)], axis=1)
    return np.packbits(bits, bitorder="little").tobytes()


def companion(path: Path, *suffixes: str) -> Path:
    """The first file beside `path` that has one of these suffixes in its place."""
    found = next(filter(Path.is_file, map(path.with_suffix, suffixes)), None)
    if found is None:
        raise ValueError(f"'{path.stem}{suffixes[0]}' is missing; put it in the same folder")
    return found


def fields_of(path: Path) -> pd.DataFrame:
    """Split as PLINK does: at any blanks, with no quotes, and comments only as whole lines."""
    lines = [line for line in open_text(path) if line.lstrip()[:1] not in ("", "#")]
    check_genotypes(0, len(lines))
    width = len(lines[0].split()[:6]) if lines else 0
    if width >= 5:
        text, plain = io.BytesIO("".join(lines).encode()), {"dtype": object, "na_filter": False}
        del lines
        columns = {"header": None, "usecols": range(width), "quoting": csv.QUOTE_NONE}
        frame = pd.read_csv(text, sep=r"\s+", **columns, **plain)
    if width < 5 or not frame[width - 1].all():
        raise ValueError(f"'{path.name}' has lines with too few fields; write it again with PLINK")
    return frame
