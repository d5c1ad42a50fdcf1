"""SNPs on disk as Orange's variables, for the few that are asked for by name."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, Table

from orangecontrib.kiedra.data.on_disk import ON_DISK, unpacked
from orangecontrib.kiedra.data.variants import Variant, variants_of


def snp_variables(table: Table, names: Iterable[str]) -> dict[ContinuousVariable, Variant]:
    """Variables that read those of `names` that the table has on disk, also from other tables."""
    variants = variants_of(_unpacked(table[:1], names))
    return {
        ContinuousVariable(name, 0, compute_value=_Copies(name, variant)): variant
        for name, variant in variants.items()
    }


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
