"""Quality filters for genotype columns."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import genotype_of
from .columns import Block, blocks, slices
from .variants import Variant
from .wording import Remarks

FEWEST_COPIES, LEAST_CALL_RATE = 5, 0.9  # the defaults of regenie, and of PLINK's --geno


def poorly_typed(values: NDArray[np.float32], variants: Mapping[int, Variant]) -> dict[int, str]:
    """Those of a genotype file's `variants` that fail the usual filters, with the reason."""
    if not variants:
        return {}
    columns = np.array(list(variants))
    copies, called = values.sum(axis=0)[columns], np.full(len(columns), len(values))
    gapped = np.flatnonzero(np.isnan(copies))
    for part in (gapped[piece] for piece in slices(len(values), len(gapped))):
        cells = values[:, columns[part]]
        copies[part], called[part] = np.nansum(cells, axis=0), (~np.isnan(cells)).sum(axis=0)
    on_y = np.array([each.on_y for each in variants.values()])
    failing = poorly_called(copies, called, len(values), on_y)
    return {int(columns[at]): why for at, why in failing.items()}


def poorly_called(
    copies: NDArray[Any], called: NDArray[Any], rows: int, on_y: NDArray[np.bool_]
) -> dict[int, str]:
    """The same from each SNP's `copies` of its allele, and the number of rows that are `called`."""
    rare = np.minimum(copies, 2 * called - copies) < FEWEST_COPIES
    gapped = (called < LEAST_CALL_RATE * rows) & ~on_y
    return {
        **_marked(rare, f"a SNP with under {FEWEST_COPIES} copies of its minor allele"),
        **_marked(gapped, f"a SNP that is called in under {LEAST_CALL_RATE:.0%} of rows"),
    }


def beyond_bounds(
    minor: NDArray[Any], missing: NDArray[Any], min_frequency: float, max_missing: float
) -> dict[int, str]:
    """The genotypes whose `minor` allele or `missing` share breaks a user's own bounds."""
    rare, gapped = minor < min_frequency, (missing > max_missing) & ~np.isnan(minor)
    return {
        **_marked(rare, f"a genotype with a minor allele under {100 * min_frequency:g}%"),
        **_marked(gapped, f"a genotype missing in over {100 * max_missing:g}% of rows"),
    }


def _marked(marks: NDArray[np.bool_], reason: str) -> dict[int, str]:
    return dict.fromkeys(np.flatnonzero(marks).tolist(), reason)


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
        found = beyond_bounds(_minor_frequencies(block), missing, min_frequency, max_missing)
        failing |= {names[block.columns.start + at]: found[at] for at in sorted(found)}
    return {name: why for name, why in failing.items() if name not in exempt}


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
