"""SNPs on disk as Orange's variables, for the few that are asked for by name."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import hstack

from orangecontrib.kiedra.data.on_disk import ON_DISK, unpacked
from orangecontrib.kiedra.data.variants import Variant, variants_of


def with_snps(table: Table, names: Iterable[str]) -> tuple[Table, dict[str, Variant]]:
    """The table with a column for each of `names` that it has on disk, and their variants.

    The new variables can read their SNPs from other tables too.
    """
    # In one read: through its variable, each SNP would open the file anew.
    frame = _unpacked(table, names)
    if not (variants := variants_of(frame)):
        return table, {}
    snps = [ContinuousVariable(n, 0, compute_value=_Copies(n, v)) for n, v in variants.items()]
    domain = Domain([*table.domain.attributes, *snps], table.domain.class_vars, table.domain.metas)
    X = hstack([table.X, frame[list(variants)].to_numpy()])
    wider = Table.from_numpy(domain, X, table.Y, table.metas, table.W, table.attributes, table.ids)
    wider.name = table.name
    return wider, variants


@dataclass(frozen=True)
class _Copies:
    name: str
    variant: Variant

    def __call__(self, table: Table) -> NDArray[np.float64]:
        frame = _unpacked(table, [self.name])
        theirs = variants_of(frame).get(self.name)
        if theirs is None or (is_swapped := self.variant.is_swapped_in(theirs)) is None:
            return np.full(len(table), np.nan)
        copies = frame[self.name].to_numpy(float)
        return 2 - copies if is_swapped else copies


def _unpacked(table: Table, names: Iterable[str]) -> pd.DataFrame:
    if ON_DISK not in table.domain or not len(table):
        return pd.DataFrame()
    return unpacked(pd.DataFrame({ON_DISK: table.get_column(ON_DISK)}), names)
