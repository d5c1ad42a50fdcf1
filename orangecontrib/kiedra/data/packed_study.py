"""The SNPs on disk join a prepared table, past the filters and guards that its columns met."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .filters import beyond_bounds, poorly_called
from .gaps import telling_counts
from .guards import CONSTANT, DUPLICATE, EMPTY, Exclusions
from .notes import on_columns
from .on_disk import OnDisk
from .packed_source import Genotypes, PackedSource
from .source import Indices, TableSource


def with_snps(
    data: Dataset, on_disk: OnDisk, snps: Indices, column: int, keep: Collection[object]
) -> Dataset:
    """Add `snps` to `data`, which was prepared from all but this `column` of the input."""
    assert isinstance(data.features, TableSource)
    labels = data.target.labels
    genotypes, missing = Genotypes.counted(on_disk.bed, on_disk.rows[data.rows], snps, labels)
    source = PackedSource(data.features, genotypes)
    first, is_kept = source.first, on_disk.bed.sites.names[snps].isin(list(keep))

    found = Exclusions(_failing(genotypes, on_disk, is_kept), {}, {})
    usable = found.usable(len(snps))
    twins = _twins(genotypes.fingerprints(), usable[np.argsort(~is_kept[usable], kind="stable")])
    found.left_out.update(dict.fromkeys(twins, DUPLICATE))
    free = np.setdiff1d(found.usable(len(snps)), np.flatnonzero(is_kept))
    gapped = free[genotypes.counts[free, 3] > 0]
    gaps = telling_counts(missing[gapped], np.bincount(labels), first + gapped)

    kept = np.setdiff1d(np.flatnonzero(is_kept), list(found.left_out)).astype(int)
    notes = found.notes(source.names[first:])
    notes += on_columns(source.names, [], gaps, data.target.label_names)
    return replace(
        data,
        features=source,
        origins=np.r_[data.origins + (data.origins >= column), np.full(len(snps), column)],
        kept=(*data.kept, *(first + kept).tolist()),
        left_out={**data.left_out, **{first + at: why for at, why in found.left_out.items()}},
        twins={**data.twins, **{first + twin: first + other for twin, other in twins.items()}},
        telling_gaps=data.telling_gaps.union(gaps),
        notes=(*data.notes, *notes),
        on_disk=len(snps),
    )


def _failing(genotypes: Genotypes, bounds: OnDisk, is_kept: NDArray[np.bool_]) -> dict[int, str]:
    counts, rows = genotypes.counts[:, :3], len(genotypes.rows)
    copies, called = counts @ [0, 1, 2], counts.sum(axis=1)
    failing = poorly_called(copies, called, rows, genotypes.bed.sites.on_y[genotypes.snps])
    minor = np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1)
    failing |= beyond_bounds(minor, 1 - called / rows, bounds.min_frequency, bounds.max_missing)
    failing = {snp: why for snp, why in failing.items() if not is_kept[snp]}
    flat = np.flatnonzero(counts.max(axis=1) == called).tolist()
    return failing | {snp: CONSTANT if called[snp] else EMPTY for snp in flat}


def _twins(fingerprints: NDArray[np.int64], snps: Indices) -> dict[int, int]:
    _, first, kind = np.unique(fingerprints[snps], return_index=True, return_inverse=True)
    originals = snps[first][kind]
    repeats = originals != snps
    return dict(zip(snps[repeats].tolist(), originals[repeats].tolist(), strict=True))
