"""Labelled rows that only ever score a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.on_disk import variants_named
from orangecontrib.kiedra.data.overlap import overlap
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.data.shift import NewRows
from orangecontrib.kiedra.data.source import take
from orangecontrib.kiedra.data.wording import counted, listed, numbered
from orangecontrib.kiedra.study.evaluator import Predictor
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class Cohort:
    """Some `rows` of a table, with the truth and unit of each; `read` gives features of them.

    Of further rows, `table` is what the user gave, and `whole` its features that are in memory.
    """

    read: Callable[[Indices], NewRows]
    rows: Indices
    truth: NDArray[Any]
    units: Indices
    notes: tuple[str, ...] = ()
    table: Any = None
    whole: NewRows | None = None

    @classmethod
    def within(cls, data: Dataset, rows: Indices) -> Cohort:
        """Rows that are held out of the study's own."""
        return cls(
            partial(_read_own, data, rows), rows, data.target.truth[rows], data.units_of(rows)
        )

    @classmethod
    def like(cls, data: Dataset, X: Any, y: Any, groups: Any = None) -> Cohort:
        """Code test data like the study's, without rows that it saw or that have no outcome."""
        unused = [feature for feature in data.left_out if feature < data.in_memory]
        whole = Schema.of(data, np.arange(data.in_memory)).read(X, unused)
        if whole.is_mostly_shifted:
            raise ValueError(whole.problem)
        size = len(whole.values)
        _check_snps(data, X)
        target = data.target.further(y, X)
        labels, known = target.labels, target.labels >= 0
        if size != len(labels):
            raise ValueError("The test data's features and target differ in length; match them.")
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(size)
        groups = _groups_like(data, X) if groups is None else groups
        seen, units = overlap(data, X, labels, index, groups)
        rows = np.flatnonzero(known & ~seen)
        if not len(rows):
            raise ValueError(
                "Every test row is also a training row, or shares its patient with one; test on "
                "other patients, under identifiers of their own."
            )
        notes = []
        if lost := int((~known).sum()):
            notes.append(f"Test rows left out for a missing or unknown outcome: {lost:,}.")
        if len(again := np.flatnonzero(seen & known)):
            notes.append(
                "Left out of the test score, as training rows or of a training row's patient: "
                f"{counted(len(again), 'test row')} ({numbered(again + 1)})."
            )
        read = partial(_read, data, X, rows)
        return cls(read, rows, target.truth[rows], units[rows], tuple(notes), X, whole)

    def predicted_by(self, predictor: Predictor) -> Predictions:
        """What `predictor` says of the rows."""
        return predictor.predict(self.read(predictor.features).values)


def _read(data: Dataset, X: Any, rows: Indices, features: Indices) -> NewRows:
    whole = Schema.of(data, features).read(X)
    return replace(whole, values=take(whole.values, rows, np.arange(len(features))))


def _read_own(data: Dataset, rows: Indices, features: Indices) -> NewRows:
    return NewRows(data.for_learner(rows, features), (), len(features))


def _check_snps(data: Dataset, X: Any) -> None:
    """Any SNP on disk may be selected, so what `X` lacks is refused before the long work."""
    if not len(snps := data.candidates[data.candidates >= data.in_memory].tolist()):
        return
    ours, names = data.features.variants, [data.names[snp] for snp in snps]
    theirs = variants_named(X if isinstance(X, pd.DataFrame) else pd.DataFrame(), names)
    if unlike := [
        name
        for snp, name, other in zip(snps, names, theirs, strict=True)
        if other is None or ours[snp].is_swapped_in(other) is None
    ]:
        raise ValueError(
            f"The test genotypes lack {listed(unlike)}, or have other alleles there; keep only the "
            "SNPs that both files share, as with PLINK's --extract."
        )


def _groups_like(data: Dataset, X: Any) -> Any:
    """The column of `X` that holds the study's groups, if there is one."""
    if data.groups is None:
        return None
    if isinstance(X, pd.DataFrame):
        return X.get(data.groups.name)
    return np.asarray(X)[:, data.grouped_by[0]] if data.grouped_by and np.ndim(X) == 2 else None
