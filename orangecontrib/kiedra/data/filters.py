"""Quality filters for genotype columns."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import genotype_of
from .columns import Block, blocks
from .wording import Remarks


def failing_genotypes(
    frame: pd.DataFrame, min_frequency: float, max_missing: float, exempt: Collection[str] = ()
) -> dict[str, str]:
    """Name the genotype columns that fail, with the reason. Both bounds are shares of 1.

    Genotypes are columns of nothing but 0, 1 and 2, or of pairs of alleles such as ``AG``.
    """
    failing: dict[str, str] = {}
    if min_frequency <= 0 and max_missing >= 1:
        return failing
    names = tuple(frame.columns)
    for block in blocks(frame, names, Remarks()):
        missing = np.isnan(block.values).mean(axis=0)
        frequencies = _minor_frequencies(block)
        for name, gaps, frequency in zip(names[block.columns], missing, frequencies, strict=True):
            if np.isnan(frequency) or name in exempt:
                continue
            if gaps > max_missing:
                failing[name] = f"a genotype missing in over {100 * max_missing:g}% of rows"
            elif frequency < min_frequency:
                failing[name] = f"a genotype with a minor allele under {100 * min_frequency:g}%"
    return failing


def _minor_frequencies(block: Block) -> NDArray[np.float64]:
    """The share of alleles other than the commonest; NaN for columns that are no genotypes."""
    called = (~np.isnan(block.values)).sum(axis=0)
    if block.categories is None:
        copies = np.array([[2, 0], [1, 1], [0, 2]])
    else:
        pairs = [genotype_of(label) or "" for label in block.categories]
        if not pairs or not all(pairs):
            return np.array([np.nan])
        alleles = sorted({*"".join(pairs)} - {"/"})
        copies = np.array([[pair.count(allele) for allele in alleles] for pair in pairs])
    counts = np.stack([(block.values == code).sum(axis=0) for code in range(len(copies))], axis=1)
    minor = (2 * called - (counts @ copies).max(axis=1)) / np.maximum(2 * called, 1)
    return np.where((counts.sum(axis=1) == called) & (called > 0), minor, np.nan)
