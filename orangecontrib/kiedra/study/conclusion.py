"""A finished study as plain data: all its results but the model, which holds patients' rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.selection import Selection
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.settings import SVM


class Columns(NamedTuple):
    """A table of numbers and text."""

    rows: NDArray[np.intp]
    names: list[str]
    numbers: dict[str, NDArray[Any]]
    texts: dict[str, list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Columns:
        numbers = {name: frame[name].to_numpy() for name in frame.select_dtypes("number")}
        texts = {name: frame[name].tolist() for name in frame if name not in numbers}
        return cls(frame.index.to_numpy(), list(frame), numbers, texts)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({**self.numbers, **self.texts}, self.rows)[self.names]


class Conclusion(NamedTuple):
    """`predictions` are for the held-out `rows`."""

    findings: Findings
    panel: NDArray[np.intp]
    learner: SVM
    rows: NDArray[np.intp]
    predictions: Predictions
    associations: Columns | None

    @classmethod
    def of(cls, findings: Findings, selection: Selection) -> Conclusion:
        snps = None if selection.associations is None else Columns.of(selection.associations)
        chosen = selection.panel, selection.learner, selection.rows, selection.predictions
        return cls(findings, *chosen, snps)
