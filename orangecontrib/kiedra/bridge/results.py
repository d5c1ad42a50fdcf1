"""Results as Orange's tables and distances, and Orange's ReliefF to set beside them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.misc import DistMatrix
from Orange.preprocess.score import ReliefF, RReliefF

# ReliefF cannot be interrupted, and its time grows with iterations x cells.
_RELIEF_ITERATIONS = 200
_RELIEF_CELLS = 1_000_000
_RELIEF_FEWEST_ROWS = 60


def sheet_table(sheet: pd.DataFrame, name: str) -> Table:
    """Numbers and flags become attributes, and text becomes metas."""
    values, texts = (
        sheet.select_dtypes(["number", "bool"]),
        sheet.select_dtypes(exclude=["number", "bool"]),
    )
    attributes = []
    for column, dtype in values.dtypes.items():
        if dtype.kind == "b":
            attributes.append(DiscreteVariable(column, ("no", "yes")))
        else:
            # No fixed number of decimals, which would show a small p-value as 0.
            attributes.append(ContinuousVariable(column, 0 if dtype.kind == "i" else None))
    domain = Domain(attributes, metas=[StringVariable(column) for column in texts])
    table = Table.from_numpy(domain, values.to_numpy(float), metas=texts.to_numpy(object))
    table.name = name
    return table


def distance_matrix(data: Table, names: Sequence[str], distances: NDArray) -> DistMatrix:
    """Distances between the columns `names` of `data`, as Distance Map expects them."""
    # A feature that Orange's loader took for text is no attribute, but still needs its label.
    attributes = {variable.name: variable for variable in data.domain.attributes}
    variables = [attributes.get(name) or ContinuousVariable(name) for name in names]
    columns = data.transform(Domain(variables, data.domain.class_vars))
    return DistMatrix(distances, row_items=columns, axis=0)


def relief_scores(data: Table, seed: int) -> dict[str, float]:
    """Orange's ReliefF for each feature that has values; on a sample of a large table's rows.

    A numeric target has RReliefF, and survival has nothing.
    """
    attributes = data.domain.attributes
    if not attributes or data.domain.class_var is None:
        return {}
    rows = np.flatnonzero(~np.isnan(data.Y))
    most = max(_RELIEF_FEWEST_ROWS, _RELIEF_CELLS // len(attributes))
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    values = data.X.tocsr()[rows].toarray() if scipy.sparse.issparse(data.X) else data.X[rows]
    values = np.where(np.isfinite(values), values, np.nan)
    known = np.flatnonzero(~np.isnan(values).all(axis=0))
    domain = Domain([attributes[index] for index in known], data.domain.class_var)
    sample = Table.from_numpy(domain, values[:, known], data.Y[rows])
    relief = ReliefF if domain.has_discrete_class else RReliefF
    scorer = relief(n_iterations=_RELIEF_ITERATIONS, random_state=seed % 2**32)
    # Calling the scorer itself would match up names in time quadratic in their number.
    scores = scorer.score_data(sample, None)
    return {
        variable.name: float(score)
        for variable, score in zip(domain.attributes, scores, strict=True)
        if np.isfinite(score)
    }
