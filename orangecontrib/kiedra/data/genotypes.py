"""Which of a study's features are SNPs, and which of those share a chromosome."""

import numpy as np
import pandas as pd

from .cells import genotype_of
from .columns import slices
from .sites import variant_table
from .source import FeatureSource, Indices

_SAMPLED_ROWS = 200
_FEWEST_COUNTS = 500  # columns; a questionnaire may have hundreds of items from 0 to 2


def chromosomes_of(source: FeatureSource, candidates: Indices, rows: int) -> Indices:
    """Number each feature's chromosome; -1 if it is no SNP. Those with no map share a number.

    Without a map, SNPs have labels such as ``AG``. Columns of 0, 1 and 2 could be anything, so they
    count only if there are many, and a good part of them have a 2.
    """
    names = np.full(len(source.names), None, object)
    known = variant_table(source.variants)["chromosome"]
    mapped = candidates[np.isin(candidates, known.index)]
    names[mapped] = known.loc[mapped].to_numpy()
    few = np.setdiff1d(candidates[source.steps[candidates] <= 3], mapped)
    for feature in few[source.levels[few] > 0].tolist():
        if all(map(genotype_of, source.categories[feature] or ())):
            names[feature] = ""
    numeric, highest = few[source.levels[few] == 0], [np.empty(0)]
    sample = np.arange(0, rows, rows // _SAMPLED_ROWS + 1)
    for piece in slices(len(sample), len(numeric)):
        values = np.nan_to_num(source.floats(sample, numeric[piece]))
        are_counts = ((values == 0) | (values == 1) | (values == 2)).all(axis=0)
        highest.append(np.where(are_counts, values.max(axis=0), np.nan))
    most = np.concatenate(highest)
    if 10 * (most == 2).sum() > (most >= 0).sum() >= _FEWEST_COUNTS:
        names[numeric[most >= 0]] = ""
    return pd.factorize(names)[0]
