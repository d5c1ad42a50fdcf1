"""One column that stands for all the SNPs of a genotype file.

Each cell names the file and a sample in it, so the column stays right however rows are sorted,
sampled or merged, by pandas, scikit-learn or Orange.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .bed import Bed, bed_at
from .columns import categorical, declared_nominal, derived
from .limits import check_size
from .variants import Variant, variants_of, with_variants

ON_DISK = "SNPs on disk"


@dataclass(frozen=True, eq=False)
class OnDisk:
    """Some `rows` of a file, with the bounds of `failing_genotypes` for its SNPs."""

    bed: Bed
    rows: NDArray[np.intp]
    min_frequency: float = 0.0
    max_missing: float = 1.0

    @classmethod
    def of(cls, frame: pd.DataFrame) -> OnDisk | None:
        """What a table's column `ON_DISK` stands for, if it has one."""
        if ON_DISK not in frame.columns:
            return None
        cells = [str(cell).partition("|") for cell in frame[ON_DISK].tolist()]
        rows, files = [cell[0] for cell in cells], {cell[2] for cell in cells}
        if len(files) != 1 or not all(map(str.isdecimal, rows)):
            raise ValueError(
                f"The rows of '{ON_DISK}' do not all come from one genotype file; leave out rows "
                "with no genotypes, and merge files with PLINK."
            )
        *bounds, stamp, name = files.pop().split("|", 3)
        path = Path(unquote(name))
        if not path.is_file() or (bed := bed_at(path)).stamp != int(stamp):
            raise ValueError(f"'{path.name}' has changed or moved; open it again.")
        return cls(bed, np.array(rows, np.intp), *map(float, bounds))

    def put_in(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` with these rows as its column `ON_DISK`."""
        fields = self.min_frequency, self.max_missing, self.bed.stamp, quote(str(self.bed.path))
        file = "|".join(map(str, fields))
        rows, codes = np.unique(self.rows, return_inverse=True)
        cells = categorical(codes, [f"{row}|{file}" for row in rows.tolist()])
        return declared_nominal(derived(frame.assign(**{ON_DISK: cells}), frame), [ON_DISK])

    def snps(self, frame: pd.DataFrame) -> NDArray[np.intp]:
        """The SNPs that it stands for in `frame`: all that never became columns of their own."""
        return np.flatnonzero(~self.bed.sites.names.isin([*frame.columns, *variants_of(frame)]))

    def columns(self, snps: NDArray[np.intp]) -> pd.DataFrame:
        """These SNPs as a table, with their variants."""
        check_size(len(self.rows), len(snps))
        sites, values = self.bed.sites, self.bed.values(self.rows, snps)
        frame = pd.DataFrame(values, columns=sites.names[snps], copy=False)
        variants = map(sites.variant, snps.tolist())
        return with_variants(frame, dict(zip(frame.columns, variants, strict=True)))


def unpacked(frame: pd.DataFrame, names: Iterable[object]) -> pd.DataFrame:
    """`frame` with a column for each of the named SNPs that were on disk."""
    if ON_DISK not in frame.columns or not (wanted := {*names} - {*frame.columns, None}):
        return frame
    on_disk = OnDisk.of(frame)
    assert on_disk is not None
    snps = on_disk.bed.sites.names.get_indexer(list(wanted))
    new = on_disk.columns(np.sort(snps[snps >= 0]))
    variants = variants_of(frame) | variants_of(new)
    whole = pd.concat([frame, new.set_axis(frame.index)], axis=1)
    return with_variants(derived(whole, frame), variants)


def variants_named(frame: pd.DataFrame, names: list[str]) -> Iterator[Variant | None]:
    """What `frame` knows of each SNP, as a column or on disk; None for one that it lacks."""
    known, on_disk = dict.fromkeys(frame.columns, Variant()) | variants_of(frame), OnDisk.of(frame)
    if on_disk is None:
        return map(known.get, names)
    sites = on_disk.bed.sites
    places = zip(names, sites.names.get_indexer(names).tolist(), strict=True)
    return (sites.variant(at) if at >= 0 else known.get(name) for name, at in places)


def feature_count(frame: pd.DataFrame) -> int:
    """The columns, counting each SNP on disk as one."""
    on_disk = OnDisk.of(frame)
    return frame.shape[1] + (len(on_disk.snps(frame)) - 1 if on_disk else 0)
