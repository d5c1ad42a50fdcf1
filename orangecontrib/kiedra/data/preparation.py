"""From any table to a Dataset, and new rows coded in the same way."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import distinct_cells, match_labels, numbers_of, spread
from .columns import as_frame, blocks, holds_numbers, numbers_in, slices, unique_names
from .dataset import Dataset
from .guards import Exclusions, exclude_flat, exclude_misleading
from .identifiers import REPEATED_IDENTIFIER, find_identifiers
from .repeats import find_copies, join_units
from .target import Target, as_indices, as_series, read_groups, read_target
from .wording import Remarks, counted, listed

MIN_ROWS = 10
FOLDS = 5


class _Features(NamedTuple):
    values: NDArray[np.float32]
    categories: list[tuple[str, ...] | None]
    identifiers: dict[int, str]
    notes: list[str]


def prepare(
    X: Any, y: Any, groups: Any = None, keep: Iterable[str | int] = (), guard: bool = True
) -> Dataset:
    """Clean a table and decide which of its rows and columns a study can use.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (rows, features)
        Never changed. Rows are matched with `y` and `groups` by position.
    y : array-like of shape (rows,)
    groups : array-like of shape (rows,), optional
        Rows with one value, such as a patient's, stay on one side of every split.
    keep : names or indices
        Covariates that are in every model.
    guard : bool
        Whether to leave out identifiers, duplicates and copies of the target, and to hold copies
        of a row together. Constant and empty columns are always left out.

    Raises
    ------
    ValueError
        With one sentence that names the cause and the remedy.
    """
    frame = as_frame(X)
    if not frame.shape[1]:
        raise ValueError(
            f"The table needs a column besides the target: it has 0 feature(s) "
            f"(shape={frame.shape}) while a minimum of 1 is required."
        )
    _check_rows(len(frame))
    names, naming_notes = unique_names(frame.columns)
    kept = _positions(keep, names)
    target = read_target(y, len(frame))
    group_numbers = read_groups(groups, len(frame))

    rows = np.flatnonzero(target.labels >= 0)
    rows = rows[_testable(target, rows, join_units(group_numbers[rows]))]
    while True:
        labels = np.unique(target.labels[rows], return_inverse=True)[1]
        features = _read_features(frame, names, rows, guard)
        if guard:
            nominal = np.array([each is not None for each in features.categories])
            found = exclude_misleading(features.values, labels, nominal, features.identifiers, kept)
        else:
            found = exclude_flat(features.values)
        _check_candidates(found, names, kept)
        copies = np.full(len(rows), -1, dtype=np.intp)
        if guard:
            copies = find_copies(features.values, labels, found.usable(len(names)))
        marker = _patient_marker(features, found) if groups is None else None
        if marker is not None:
            group_numbers = read_groups(frame.iloc[:, marker], len(frame))
        units = join_units(group_numbers[rows], copies)
        testable = _testable(target, rows, units)
        if testable.all():
            break
        rows = rows[testable]  # a class was nothing but copies of one row

    notes = [*frame.attrs.get("notes", ()), *naming_notes, *target.notes, *features.notes]
    notes += [*_row_notes(target, rows, copies), *found.notes(names)]
    if marker is not None:
        notes.append(f"Taken as the group, since none was given: {listed([names[marker]])}.")
    if groups is not None and (alone := int((group_numbers[rows] < 0).sum())):
        notes.append(f"Taken as independent, for want of a group: {counted(alone, 'row')}.")
    return Dataset(
        values=features.values,
        names=names,
        categories=tuple(features.categories),
        labels=labels,
        classes=tuple(target.classes[at] for at in np.unique(target.labels[rows])),
        target=target.name,
        rows=rows,
        units=units if units.max() + 1 < len(rows) else None,
        kept=tuple(at for at in kept if at not in found.left_out),
        left_out=dict(sorted(found.left_out.items())),
        twins=found.twins,
        notes=tuple(dict.fromkeys(notes)),
    )


def _patient_marker(features: _Features, found: Exclusions) -> int | None:
    """The finest identifier that repeats. Its rows would give each other away across a split."""
    repeating = [at for at, reason in found.left_out.items() if reason == REPEATED_IDENTIFIER]
    return max(repeating, key=lambda at: len(np.unique(features.values[:, at])), default=None)


def _check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise ValueError(
            f"The table has only {counted(rows, 'sample')} to use; a study needs at least "
            f"{MIN_ROWS} rows with a class."
        )


def _positions(keep: Iterable[str | int], names: tuple[str, ...]) -> tuple[int, ...]:
    index: dict[str | int, int] = {name: at for at, name in enumerate(names)}
    index.update({at: at for at in range(len(names))})
    wanted = [keep] if isinstance(keep, str) else list(keep)
    if unknown := [each for each in wanted if each not in index]:
        raise ValueError(f"No feature {listed(unknown)} to keep; choose from {listed(names)}.")
    return tuple(sorted({index[each] for each in wanted}))


def _testable(target: Target, rows: NDArray[np.intp], units: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the rows whose class has one unit to learn from and another to test on."""
    labels = target.labels[rows]
    sizes = np.bincount(labels, minlength=len(target.classes))
    if (sizes > 1).sum() < 2:
        found = "one class" if (sizes > 1).any() else "no class"
        raise ValueError(
            f"The target '{target.name}' has {found} with more than one row; choose a target "
            "with at least two classes."
        )
    spans = np.bincount(np.unique([labels, units], axis=1)[0], minlength=len(sizes))
    if (spans > 1).sum() < 2:
        raise ValueError(
            "The groups coincide with the classes, so no class can be both learnt and tested; "
            "group by something smaller, such as the patient."
        )
    testable = spans[labels] > 1
    _check_rows(int(testable.sum()))
    if (count := len(np.unique(units[testable]))) < FOLDS:
        raise ValueError(
            f"The rows form only {count} groups, and a study needs at least {FOLDS}; group by "
            "something smaller, or keep that column as a covariate instead."
        )
    return testable


def _read_features(
    frame: pd.DataFrame, names: tuple[str, ...], rows: NDArray[np.intp], guard: bool
) -> _Features:
    values = np.empty((len(rows), len(names)), dtype=np.float32, order="F")
    categories: list[tuple[str, ...] | None] = [None] * len(names)
    identifiers: dict[int, str] = {}
    remarks = Remarks()
    for block in blocks(frame, names, remarks):
        with np.errstate(over="ignore", invalid="ignore"):
            values[:, block.columns] = block.values[rows if len(rows) < len(frame) else ...]
            if guard:
                identifiers.update(find_identifiers(block, names))
        categories[block.columns.start] = block.categories
    _refuse_infinite(values, names)
    return _Features(values, categories, identifiers, remarks.notes())


def _refuse_infinite(values: NDArray[np.float32], names: Sequence[str]) -> None:
    for piece in slices(*values.shape):
        if (infinite := np.isinf(values[:, piece]).any(axis=0)).any():
            culprits = listed(names[piece.start + at] for at in np.flatnonzero(infinite))
            raise ValueError(
                f"There are infinite or huge values in {culprits}; correct or empty those cells."
            )


def _check_candidates(found: Exclusions, names: tuple[str, ...], kept: tuple[int, ...]) -> None:
    if len({*found.left_out, *kept}) == len(names):
        reasons = sorted({*found.left_out.values(), *(["kept"] if kept else [])})
        raise ValueError(
            f"No feature is left to choose from, as each is {' or '.join(reasons)}; add other "
            "columns."
        )


def _row_notes(target: Target, rows: NDArray[np.intp], copies: NDArray[np.intp]) -> list[str]:
    notes = []
    if missing := int((target.labels < 0).sum()):
        notes.append(f"Left out for a missing target: {counted(missing, 'row')}.")
    remarks = Remarks()
    sizes = np.bincount(target.labels[rows], minlength=len(target.classes))
    for name, size in zip(target.classes, sizes, strict=True):
        if not size:
            remarks.add("Classes left out, as one row or group cannot be learnt and tested", name)
        elif size < FOLDS:
            remarks.add(f"Classes with fewer than {FOLDS} rows, whose scores are rough", name)
    if copied := int((copies >= 0).sum()):
        notes.append(f"Held together in every split, as copies of each other: {copied:,} rows.")
    return notes + remarks.notes()


def align(
    X: Any, names: Sequence[str], categories: Sequence[Sequence[str] | None]
) -> NDArray[np.float32]:
    """Code new rows as a Dataset with these `names` and `categories` was coded.

    A DataFrame is matched by name, an array by position. Unseen categories are NaN.
    """
    frame = as_frame(X)
    if isinstance(X, pd.DataFrame):
        found = pd.Index(unique_names(frame.columns)[0]).get_indexer(list(names))
        if absent := [name for name, at in zip(names, found, strict=True) if at < 0]:
            raise ValueError(f"The new rows lack {listed(absent)}; give them the same columns.")
    elif frame.shape[1] == len(names):
        found = np.arange(len(names))
    else:
        raise ValueError(
            f"X has {frame.shape[1]} features, but the study is expecting {len(names)} features "
            "as input; give the same columns."
        )
    values = np.empty((len(frame), len(names)), dtype=np.float32, order="F")
    plain = holds_numbers(frame)[found] & np.array([each is None for each in categories], bool)
    numeric = np.flatnonzero(plain)
    with np.errstate(over="ignore"):
        for piece in slices(len(frame), len(numeric)):
            values[:, numeric[piece]] = numbers_in(frame.iloc[:, found[numeric[piece]]])
        for at in np.flatnonzero(~plain):
            cells = frame.iloc[:, found[at]]
            if (labels := categories[at]) is None:
                codes, texts = distinct_cells(cells)
                values[:, at] = spread(numbers_of(texts)[0], codes)
            else:
                values[:, at] = match_labels(cells, labels)
    _refuse_infinite(values, names)
    return values


def align_labels(y: Any, classes: Sequence[str]) -> NDArray[np.intp]:
    """The index in `classes` of each label; -1 if it is missing or not among them."""
    return as_indices(match_labels(as_series(y, "target"), classes))
