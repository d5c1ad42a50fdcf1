"""SNPs as copies of an allele, which their rank codes are only if all three genotypes occur."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import (
    MISSING,
    Codes,
    Floats,
    Indices,
    Numbers,
    count_codes,
    look_up,
)
from orangecontrib.kiedra.screen.genome import centred
from orangecontrib.kiedra.screen.response import is_every
from orangecontrib.kiedra.screen.subjects import Source


class CentredSnps(NamedTuple):
    """Centred `columns` (SNPs, rows) with gaps at 0, and their weighted sums of `squares`."""

    columns: Floats
    squares: Numbers
    means: Numbers
    called: Indices


@dataclass(frozen=True, eq=False)
class Copies:
    """Reads some `rows`. For a SNP with labels, `of_labels` has the copies that each stands for."""

    source: Source
    rows: Indices
    weights: Floats
    of_labels: Mapping[int, tuple[int, ...]]

    def read(self, snps: Indices) -> CentredSnps:
        source, count = self.source, len(snps)
        codes = source.codes(snps)
        if not is_every(self.rows, codes.shape[1]):
            codes = codes.take(self.rows, axis=1)
        squares, means = np.empty((2, count))
        block = CentredSnps(
            np.empty(codes.shape, np.float32), squares, means, np.empty(count, np.intp)
        )
        are_copies = (source.steps[snps] == 3) & (source.levels[snps] == 0)
        if len(others := np.flatnonzero(~are_copies)):
            values = self._floats(snps[others])
            block.called[others] = called = (~np.isnan(values)).sum(axis=0)
            block.means[others] = np.nansum(values, axis=0) / np.maximum(called, 1)
            block.columns[others] = centred(values).T
        _fill(codes, are_copies, self.weights, *block)
        return block

    def _floats(self, snps: Indices) -> Floats:
        values = self.source.floats(self.rows, snps)
        for at in np.flatnonzero(self.source.levels[snps]):
            copies = np.array([*self.of_labels[snps[at]], np.nan])
            values[:, at] = copies[np.nan_to_num(values[:, at], nan=-1).astype(np.intp)]
        return values


@compiled
def _fill(
    codes: Codes,
    are_copies: NDArray[np.bool_],
    weights: Floats,
    columns: Floats,
    squares: Numbers,
    means: Numbers,
    called: Indices,
) -> None:
    """Fill in the SNPs whose codes are copies, and the `squares` of all."""
    counts, table = np.empty(MISSING + 1, np.intp), np.zeros(MISSING + 1, np.float32)
    for snp in range(len(codes)):
        column, total = columns[snp], np.float32(0)
        if are_copies[snp]:
            count_codes(codes[snp], 3, counts)
            called[snp] = column.size - counts[MISSING]
            means[snp] = (counts[1] + 2 * counts[2]) / max(called[snp], 1)
            for copies in range(3):
                table[copies] = copies - means[snp]
            look_up(table, 3, codes[snp], column)
        for row in range(column.size):
            total += weights[row] * column[row] * column[row]
        squares[snp] = total
