"""One column of an Orange Table as pandas holds it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import Table, Variable

from orangecontrib.kiedra.data.cells import is_number
from orangecontrib.kiedra.data.columns import categorical
from orangecontrib.kiedra.data.dates import SECONDS_PER_DAY


def column_of(table: Table, variable: Variable) -> pd.Series:
    return pd.Series(decoded(table.get_column(variable), variable), name=variable.name)


def decoded(values: NDArray[Any], variable: Variable) -> Any:
    if variable.is_time:
        return values / SECONDS_PER_DAY
    if not variable.is_discrete:
        return values
    if len(variable.values) <= 2 and all(map(is_number, variable.values)):
        # As `read_column` would decide, but fast enough for thousands of two-valued SNPs.
        numbers = np.array([*map(float, variable.values), np.nan])
        return numbers[np.where(np.isnan(values), -1, values).astype(int)]
    return categorical(values, variable.values)
