"""PLINK's binary (.bed, .bim, .fam) and additive text (.raw) genotypes, and its sheets."""

import io
import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from .bed import Bed, bed_at, companion, fields_of
from .cells import is_number
from .columns import noted
from .delimited import parse_text, read_delimited
from .files import open_text
from .limits import fit_columns
from .on_disk import OnDisk
from .pedigree import COLUMNS, genotype_table
from .variants import Variant, with_variants

_COUNTED_ALLELE = re.compile(r"(.+)_([ACGTDIB]+|[0-4.])(?:\(/(\w+)\))?")
_SEXING_CELLS = 20_000_000
_COMPANIONS = {".bed": [[".bim"], [".fam"]], ".pgen": [[".pvar", ".pvar.zst"], [".psam"]]}


def files_read_with(path: Path) -> list[Path]:
    """A file, followed by those that it needs beside it."""
    kinds = _COMPANIONS.get(path.suffix.lower(), ())
    return [path, *(companion(path, *suffixes) for suffixes in kinds)]


def read_bed(path: Path, snp_columns: int) -> pd.DataFrame:
    bed, people = bed_at(path), fields_of(companion(path, ".fam"))
    return table_of_bed(people.rename(columns=COLUMNS.__getitem__), bed, snp_columns)


def table_of_bed(people: pd.DataFrame, bed: Bed, snp_columns: int) -> pd.DataFrame:
    """With a column for each SNP if they `fit_columns`, and else with one for them all."""
    on_disk, sites = OnDisk(bed, np.arange(bed.samples)), bed.sites
    if fit_columns(bed.samples, len(sites.names), snp_columns):
        snps = on_disk.columns(np.arange(len(sites.names)))
    else:
        snps = on_disk.put_in(pd.DataFrame(index=people.index))
    on_x = np.flatnonzero(sites.on_x)
    on_x = on_x[:: len(on_x) * max(bed.samples, 1000) // _SEXING_CELLS + 1]
    sexing = bed.values(on_disk.rows, on_x) if len(on_x) or sites.on_y.any() else None
    return noted(genotype_table(people, snps, sexing), *sites.notes)


def read_psam(path: Path) -> pd.DataFrame:
    """PLINK 2's samples, under their header; without one, the file is a .fam."""
    lines = [fields for line in open_text(path) if (fields := line.split())]
    start = next((at for at, line in enumerate(lines) if line[0] in ("#FID", "#IID")), None)
    if start is None:
        return fields_of(path).rename(columns=COLUMNS.__getitem__)
    return pd.DataFrame(lines[start + 1 :], columns=[name.lstrip("#") for name in lines[start]])


def has_phenotypes(psam: Path) -> bool:
    return not {*read_psam(psam).columns} <= {*COLUMNS, "SID"}


def read_without_header(path: Path, ids: Collection[str]) -> pd.DataFrame | None:
    """A sheet that starts with a sample's FID and IID, as PLINK 1 has them; None for another."""
    text = open_text(path).read()
    first = text.lstrip().partition("\n")[0].split()
    rows = (line.split() for line in text.splitlines())
    is_data = len(first) > 2 and (first[1] in ids or is_number(first[2]))
    if not is_data or not any(
        row[1] in ids or "_".join(row[:2]) in ids for row in rows if len(row) > 2
    ):
        return None
    stem = "PC" if ".eigenvec" in path.suffixes else f"{path.name}:"
    names = " ".join(f"{stem.replace(' ', '_')}{at}" for at in range(1, len(first) - 1))
    return parse_text(io.StringIO(f"FID IID {names}\n" + text.replace("\t", " ")), " ", True)


def read_raw(path: Path, ids: bool = False) -> pd.DataFrame:
    frame = read_delimited(path, ids)
    if tuple(name.lstrip("#") for name in frame.columns[:6]) != COLUMNS:
        raise ValueError("it does not start with FID IID PAT MAT SEX PHENOTYPE; use --recode A")
    snps = frame.iloc[:, 6:]
    snps.attrs = {}
    # PLINK appends the allele that it counted to each name.
    matches = [*filter(None, map(_COUNTED_ALLELE.fullmatch, snps.columns))]
    if len({match[1] for match in matches}) == snps.shape[1]:
        snps.columns = pd.Index([match[1] for match in matches])
        with_variants(snps, {m[1]: Variant.of("", 0, m[2], m[3] or "") for m in matches})
    study = genotype_table(frame.iloc[:, :6].set_axis(COLUMNS, axis=1), snps)
    return noted(study, *frame.attrs["notes"])
