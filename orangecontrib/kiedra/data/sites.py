"""The SNPs of a genotype file, in a few arrays, since there may be millions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import unique_names
from .variants import Variant
from .wording import listed


@dataclass(frozen=True, eq=False)
class Sites:
    """Each SNP has a name, a position, and the one of `kinds` with its chromosome and alleles."""

    names: pd.Index
    positions: NDArray[np.int64]
    kinds: list[Variant]
    kind: NDArray[np.intp]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, bim: pd.DataFrame) -> Sites:
        """From the fields of a .bim, as text; its map units are optional."""
        position, fields = bim.iloc[:, -3], bim.iloc[:, [0, -2, -1]]
        unnamed, given = bim[1] == ".", bim[1].to_numpy(object, copy=True)
        given[unnamed] = bim[0][unnamed] + ":" + position[unnamed]
        names, notes = unique_names(given)
        kind = fields.groupby(list(fields.columns), sort=False).ngroup().to_numpy()
        kinds = [
            Variant.of(on, 0, *alleles) for on, *alleles in fields.drop_duplicates().to_numpy()
        ]
        positions = pd.to_numeric(position, errors="coerce")
        if len(odd := position[positions.isna()]):
            raise ValueError(f"its .bim has {listed(odd[:1])} for a position; write it with PLINK")
        return cls(
            pd.Index(names, dtype=object), positions.to_numpy(np.int64), kinds, kind, tuple(notes)
        )

    def variant(self, snp: int) -> Variant:
        kind = self.kinds[self.kind[snp]]
        return Variant(kind.chromosome, int(self.positions[snp]), kind.allele, kind.other)

    @cached_property
    def on_x(self) -> NDArray[np.bool_]:
        return np.array([each.on_x for each in self.kinds])[self.kind]

    @cached_property
    def on_y(self) -> NDArray[np.bool_]:
        return np.array([each.on_y for each in self.kinds])[self.kind]


class SiteVariants(Mapping[int, Variant]):
    """The variants of a table, followed by those of `snps`, which are features from `first` on."""

    def __init__(
        self, table: Mapping[int, Variant], first: int, sites: Sites, snps: NDArray[np.intp]
    ) -> None:
        self._table, self._first, self._sites, self._snps = table, first, sites, snps

    def __getitem__(self, feature: int) -> Variant:
        if 0 <= feature - self._first < len(self._snps):
            return self._sites.variant(self._snps[feature - self._first])
        return self._table[feature]

    def __iter__(self) -> Iterator[int]:
        yield from self._table
        yield from range(self._first, self._first + len(self._snps))

    def __len__(self) -> int:
        return len(self._table) + len(self._snps)

    def table(self) -> pd.DataFrame:
        """`variant_table`, without an object for each SNP."""
        sites, snps = self._sites, self._snps
        ours = variant_table(dict(enumerate(sites.kinds))).take(sites.kind[snps])
        ours = ours.assign(position=sites.positions[snps]).set_axis(
            self._first + np.arange(len(snps))
        )
        return pd.concat([variant_table(self._table), ours])


def variant_table(variants: Mapping[int, Variant]) -> pd.DataFrame:
    """A row for each feature that has a variant, and a column for each of its fields."""
    if isinstance(variants, SiteVariants):
        return variants.table()
    rows, index = list(map(vars, variants.values())), np.fromiter(variants, np.intp)
    return pd.DataFrame(rows, index, list(vars(Variant())), object).astype({"position": np.int64})
