"""Classes as a `Target`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import UNKNOWN, Cells, Labels, is_number, match_labels, read_labels
from .description import CLASSES, Description, usual_case
from .formats import TICKS
from .inference import Column
from .leaks import Leaks, find_leaks
from .limits import FOLDS
from .target import Indices, Marks, Target, as_indices, as_series, name_of
from .wild import is_code, looks_like_code
from .wording import Remarks, counted, listed

MAX_NUMBERED_CLASSES = 20


@dataclass(frozen=True, eq=False)
class ClassTarget:
    """The classes are sorted, so that the order of rows or of declarations changes nothing."""

    name: str
    labels: Indices
    label_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    case: str | None = None  # if the user chose it

    @property
    def truth(self) -> Indices:
        return self.labels

    @property
    def strata(self) -> Indices:
        return self.labels

    @property
    def description(self) -> Description:
        counts = dict(zip(self.label_names, self._sizes(self.labels).tolist(), strict=True))
        return Description(
            CLASSES, self.label_names, counts, case=self.case or usual_case(self.label_names)
        )

    def take(self, rows: Indices) -> ClassTarget:
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        names = tuple(self.label_names[at] for at in present)
        return replace(self, labels=labels, label_names=names)

    def testable(self, rows: Indices, units: Indices) -> Marks:
        """The rows whose class has one unit to learn from and another to test on.

        Beside two classes that can be scored, one with fewer rows than folds is left out too: it is
        often a typing error, and would count as much as they do.
        """
        labels = self.labels[rows]
        sizes = self._sizes(labels)
        if (sizes > 1).sum() < 2:
            found = "one class" if (sizes > 1).any() else "no class"
            raise ValueError(
                f"The target '{self.name}' has {found} with more than one row; choose a target "
                "with at least two classes."
            )
        spans = self._sizes(np.unique([labels, units], axis=1)[0])
        if (spans > 1).sum() < 2:
            raise ValueError(
                "The groups coincide with the classes, so no class can be both learnt and tested; "
                "group by something smaller, such as the patient."
            )
        scorable = (spans > 1) & (sizes >= FOLDS)
        return (scorable if scorable.sum() >= 2 else spans > 1)[labels]

    def notes_on(self, rows: Indices) -> list[str]:
        remarks, sizes, before = Remarks(), self._sizes(self.labels[rows]), self._sizes(self.labels)
        for name, size, had in zip(self.label_names, sizes, before.tolist(), strict=True):
            if not size:
                remark = "Classes left out, as too few rows or groups to score"
                remarks.add(remark, name, counted(had, "row"))
            elif size < FOLDS:
                remarks.add(f"Classes with fewer than {FOLDS} rows, whose scores are rough", name)
        return remarks.notes()

    def leaks(self, values: NDArray[np.float32], columns: Indices) -> Leaks:
        return find_leaks(values, self.labels, columns)

    def further(self, y: Any, X: Any) -> ClassTarget:
        labels = align_labels(y, self.label_names)
        if not (labels >= 0).any():
            raise ValueError("The test data have none of the study's classes; check their target.")
        return replace(self, labels=labels)

    def as_columns(self) -> pd.DataFrame:
        return pd.DataFrame({self.name: pd.Categorical.from_codes(self.labels, self.label_names)})

    def _sizes(self, labels: Indices) -> Indices:
        return np.bincount(labels[labels >= 0], minlength=len(self.label_names))


def read_classes(series: pd.Series, read: Column) -> ClassTarget:
    """The classes of cells that were `read` so; refuses an identifier."""
    name = name_of(series, "class")
    known = read_labels(Cells.of(series))
    remarks = Remarks()
    if read.categories is None:
        # Such as 1,5 or a word for missing; classes with units keep their names.
        if not all(map(is_number, known.categories)) and read.format.is_plain:
            known = read_labels(Cells.of(pd.Series(read.values)))
    elif read.format.kind == TICKS:
        known = Labels(read.values, read.categories)
    for remark, cells in read.remarks if read.format.is_plain or read.format.kind == TICKS else ():
        remarks.add(remark, name, cells)
    if known.remark:
        remarks.add(known.remark, name)
    classes, labels = known.categories, as_indices(known.values)
    if unknown := _unknown(classes):
        remarks.add("Taken as a missing outcome in", name, listed(unknown))
        classes = tuple(label for label in classes if label not in unknown)
        labels = np.append(pd.Index(classes).get_indexer(known.categories), -1)[labels]
    if len(classes) > max(MAX_NUMBERED_CLASSES, (labels >= 0).sum() / 2):
        raise ValueError(
            f"The target '{name}' has another value in almost every row; choose a column of "
            "classes, such as case and control, or a measurement."
        )
    return ClassTarget(name, labels, classes, tuple(remarks.notes()))


def with_case(target: Target, label: Any) -> Target:
    """`target` with the class that the user calls its cases."""
    if not isinstance(target, ClassTarget):
        raise ValueError(f"'{target.name}' has no classes, and so no cases; leave the case unset.")
    if (at := align_labels([label], target.label_names)[0]) < 0:
        raise ValueError(
            f"There is no class '{label}' to be the cases; use one of {listed(target.label_names)}."
        )
    return replace(target, case=target.label_names[at])


def _unknown(classes: tuple[str, ...]) -> list[str]:
    """The labels that only say that the outcome is not known, if two classes remain."""
    numbers = [float(label) for label in classes if is_number(label)]
    usual = [number for number in numbers if not looks_like_code(number)] or [0]
    unknown = [
        label
        for label in classes
        if (label.casefold() in UNKNOWN and not (label == "-" and "+" in classes))
        or (is_number(label) and is_code(float(label), min(usual), max(usual)))
    ]
    return unknown if len(classes) - len(unknown) >= 2 else []


def align_labels(y: Any, classes: Sequence[str]) -> NDArray[np.intp]:
    """The index in `classes` of each label; -1 if it is missing or not among them."""
    return as_indices(match_labels(as_series(y, "target"), classes))
