"""A study's features, where the SNPs of a file follow the columns of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra import two_bits
from orangecontrib.kiedra.ranks import MISSING, Codes, Floats, Indices

from .bed import Bed
from .formats import Format
from .limits import check_size
from .sites import SiteVariants
from .source import TableSource
from .variants import Variant

_COPIES = np.array([0, 1, 2, MISSING], np.uint8)


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Some `snps` of a file, for the samples at `rows`. Both are counted from 0 in each method.

    `counts` (snps, 4) has the rows with no copy, one, two and no call.
    """

    bed: Bed
    rows: Indices
    snps: Indices
    counts: NDArray[np.int32]

    @classmethod
    def counted(
        cls, bed: Bed, rows: Indices, snps: Indices, labels: Indices
    ) -> tuple[Genotypes, NDArray[np.int32]]:
        """The genotypes, and their rows with no call, as (snps, labels)."""
        genotypes, marks = cls(bed, rows, snps, np.empty(0, np.int32)), np.c_[: labels.max() + 1]
        sums = genotypes.sums(np.arange(len(snps)), np.arange(len(rows)), labels == marks)
        counts = np.rint(sums).astype(np.int32)
        return replace(genotypes, counts=counts.sum(axis=1, dtype=np.int32)), counts[:, :, 3]

    def sums(self, snps: Indices, rows: Indices, values: NDArray[np.generic]) -> Floats:
        """Sum `values` (lines, rows) over each genotype, as (snps, lines, 4)."""
        size = self.bed.samples + -self.bed.samples % 4
        by_sample = np.array([np.bincount(self.rows[rows], line, size) for line in values], "f4")
        lanes = np.ascontiguousarray(by_sample.reshape(len(values), -1, 4).swapaxes(1, 2))
        parts = (self.snps[snps[block]] for block in self.bed.blocks(len(snps)))
        return np.concatenate([two_bits.sums(self.bed.packed(), part, lanes) for part in parts])

    def decoded(self, snps: Indices, tables: Codes | None = None) -> Codes:
        """The copies (snps, rows), with `MISSING`; or what each SNP's table has for them."""
        tables = np.tile(_COPIES, (len(snps), 1)) if tables is None else tables
        codes = np.empty((len(snps), len(self.rows)), np.uint8)
        # The system maps in a SNP's neighbours too, so scattered ones are read in many parts.
        width = next(self.bed.blocks(1)).stop
        cuts = np.flatnonzero(np.diff(self.snps[snps] // width)) + 1
        for start, stop in zip([0, *cuts], [*cuts, len(snps)], strict=True):
            part = slice(start, stop)
            lines = two_bits.decoded(self.bed.packed(), self.snps[snps[part]], tables[part])
            codes[part] = lines[:, : len(self.rows)] if self._in_order else lines.take(self.rows, 1)
        return codes

    def fingerprints(self) -> NDArray[np.int64]:
        """A hash of 64 bits of each SNP's genotypes."""
        ours = np.bincount(self.rows, minlength=self.bed.samples) > 0
        mask = np.packbits(ours.repeat(2), bitorder="little")
        blocks = (self.bed.packed()[self.snps[part]] for part in self.bed.blocks(len(self.snps)))
        return np.array([hash((line & mask).tobytes()) for block in blocks for line in block])

    @cached_property
    def _in_order(self) -> bool:
        return np.array_equal(self.rows, np.arange(len(self.rows)))


@dataclass(frozen=True, eq=False)
class PackedSource:
    """A `FeatureSource` that reads the features from `first` on from disk, as they are needed."""

    table: TableSource
    genotypes: Genotypes

    @property
    def first(self) -> int:
        return len(self.table.names)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.table.names, *self.genotypes.bed.sites.names[self.genotypes.snps])

    @cached_property
    def categories(self) -> tuple[tuple[str, ...] | None, ...]:
        return self.table.categories + (None,) * len(self.genotypes.snps)

    @cached_property
    def levels(self) -> Indices:
        return np.pad(self.table.levels, (0, len(self.genotypes.snps)))

    @property
    def formats(self) -> Mapping[int, Format]:
        return self.table.formats

    @cached_property
    def variants(self) -> Mapping[int, Variant]:
        genotypes = self.genotypes
        return SiteVariants(self.table.variants, self.first, genotypes.bed.sites, genotypes.snps)

    @cached_property
    def steps(self) -> Indices:
        return np.r_[self.table.steps, np.count_nonzero(self.genotypes.counts[:, :3], axis=1)]

    def floats(self, rows: Indices, columns: Indices) -> Floats:
        check_size(len(rows), len(columns))
        values, on_disk = np.empty((len(columns), len(rows)), np.float32), columns >= self.first
        values[~on_disk] = self.table.floats(rows, columns[~on_disk]).T
        copies = self.genotypes.decoded(columns[on_disk] - self.first).take(rows, axis=1)
        values[on_disk] = copies
        if (gaps := copies == MISSING).any():
            values[on_disk] = np.where(gaps, np.float32("nan"), copies)
        return values.T

    def codes(self, block: Indices) -> Codes:
        on_disk = block >= self.first
        snps = block[on_disk] - self.first
        is_seen = self.genotypes.counts[snps] > 0
        tables = (is_seen.cumsum(axis=1) - is_seen).astype(np.uint8)
        tables[:, 3] = MISSING
        theirs = self.genotypes.decoded(snps, tables)
        if on_disk.all():
            return theirs
        codes = np.empty((len(block), theirs.shape[1]), np.uint8)
        codes[on_disk], codes[~on_disk] = theirs, self.table.codes(block[~on_disk])
        return codes
