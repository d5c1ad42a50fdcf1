"""From any table to a Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import as_frame, derived, unique_names, without
from .dataset import Dataset
from .features import Features, read_features
from .filters import poorly_typed
from .follow_up import endpoint_columns
from .formats import LABELS, formats_of, second_name
from .gaps import telling_gaps
from .guards import Exclusions, exclude_flat, exclude_misleading
from .identifiers import REPEATED_IDENTIFIER
from .limits import FOLDS, MIN_ROWS
from .notes import on_columns, on_given_groups, on_rows
from .on_disk import ON_DISK, OnDisk
from .outcomes import read_target
from .patients import Grouping, find_groups
from .repeats import find_copies, join_units
from .source import TableSource
from .target import Target, as_series, read_groups
from .variants import variants_of
from .wording import counted, listed

_ROW_MARKERS = 200


def prepare(
    X: Any,
    y: Any,
    groups: Any = None,
    keep: Iterable[str | int] = (),
    outcome: str | None = None,
    *,
    guard: bool = True,
) -> Dataset:
    """Clean a table and decide which of its rows and columns a study can use.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (rows, features)
        Never changed. Rows are matched with `y` and `groups` by position.
    y : array-like of shape (rows,)
        For survival, see `read_target`.
    groups : array-like of shape (rows,), optional
        Rows with one value, such as a patient's, stay on one side of every split.
    keep : names or indices
        Covariates that are in every model, beside any that the table's file marks as kept.
    outcome : {"classes", "measurement", "survival"}, optional
        By default, `y` and the columns beside it decide.
    guard : bool
        Whether to leave out identifiers, duplicates and copies of the target, to tame wild values
        and telling gaps, and to hold a patient's rows together. Constant and empty columns are
        always left out.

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
    keep = [keep] if isinstance(keep, str) else list(keep)
    if (on_disk := OnDisk.of(frame)) is None:
        return _prepared(frame, y, groups, keep, outcome, guard)
    from .packed_study import with_snps  # loads numba

    snps, columns = on_disk.snps(frame), dict(enumerate(frame.columns))
    keep = [columns.get(each, each) if isinstance(each, int) else each for each in keep]
    kept_snps = {*on_disk.bed.sites.names[snps].intersection(keep)}
    sample = on_disk.bed.values(on_disk.rows, snps[:: len(snps) // _ROW_MARKERS + 1])
    others = [each for each in keep if each not in kept_snps]
    data = _prepared(without(frame, [ON_DISK]), y, groups, others, outcome, guard, sample)
    data = with_snps(data, on_disk, snps, frame.columns.get_loc(ON_DISK), kept_snps)
    _check_candidates(data.left_out, data.names, data.kept)
    return data


def _prepared(
    frame: pd.DataFrame,
    y: Any,
    groups: Any,
    keep: Sequence[str | int],
    outcome: str | None,
    guard: bool,
    markers: NDArray[np.float32] | None = None,
) -> Dataset:
    """`markers` are some of the SNPs on disk, by which rows are compared too."""
    names, naming_notes = unique_names(frame.columns)
    kept = _positions(keep, frame.attrs.get("keep", ()), names)
    chosen = [
        name for name, each in formats_of(frame).items() if each.chosen and each.kind != LABELS
    ]
    trusted = _positions((), [*chosen, *frame.attrs.get("trusted", ())], names)
    beside = derived(frame.copy(deep=False), frame)
    beside.columns = pd.Index(names)
    spared = {names[at] for at in (*kept, *trusted)} if guard else set(names)
    whole = read_target(y, beside, outcome, spared)
    endpoints = endpoint_columns(beside, whole.description, whole.name, spared)
    given, merged = read_groups(groups, len(frame))

    described = variants_of(frame)
    variants = {at: described[name] for at, name in enumerate(names) if name in described}
    filtered = {at: each for at, each in variants.items() if names[at] not in spared}

    if not len(rows := np.flatnonzero(whole.labels >= 0)):
        raise ValueError(
            f"The target '{whole.name}' has no values; choose another column, or add a sheet of "
            "outcomes (--pheno)."
        )
    rows = rows[_testable(whole, rows, join_units(given[rows]))]
    while True:
        target = whole.take(rows)
        features = read_features(
            frame, names, rows, whole.labels if guard else None, {*kept, *trusted}
        )
        features.set_aside({names.index(name): why for name, why in endpoints.items()})
        kept = _with_seconds(kept, features.names)
        found, copies = exclude_flat(features.values), np.full(len(rows), -1)
        found.left_out.update(poorly_typed(features.values, filtered) | found.left_out)
        groupings: list[Grouping] = []
        if guard:
            known = None if groups is None else given[rows], kept, trusted
            further = None if markers is None else markers[rows]
            found, copies, groupings = _guard(features, found, target, *known, further)
        if markers is None:
            _check_candidates(found.left_out, features.names, kept)
        units = join_units(given[rows], copies, *(each.candidate.numbers() for each in groupings))
        testable = _testable(whole, rows, units)
        if testable.all():
            break
        rows = rows[testable]  # a class was nothing but copies of one row

    free = np.setdiff1d(found.usable(len(features.names)), kept)
    gaps = telling_gaps(features.values, target.labels, free) if guard else {}
    grouped_by = tuple(each.candidate.column for each in groupings)
    notes = [*frame.attrs.get("notes", ()), *naming_notes, *target.notes, *features.remarks.notes()]
    notes += [*on_rows(whole, rows, copies), *found.notes(features.names)]
    notes += on_columns(features.names, groupings, gaps, target.label_names)
    if groups is not None:
        groups = as_series(groups, "group column").iloc[rows]
        notes += on_given_groups(given[rows], merged)
    elif grouped_by:
        groups = pd.Series(frame.iloc[rows, grouped_by[0]].array, name=names[grouped_by[0]])
    sources = [
        names.index(features.formats[at].source) for at in range(len(names), len(features.names))
    ]
    return Dataset(
        features=TableSource(
            features.values,
            tuple(features.names),
            tuple(features.categories),
            features.formats,
            variants,
        ),
        target=target,
        rows=rows,
        index=frame.index[rows],
        origins=np.array([*range(len(names)), *sources], np.intp),
        units=units if units.max() + 1 < len(rows) else None,
        kept=tuple(at for at in kept if at not in found.left_out),
        left_out=dict(sorted(found.left_out.items())),
        twins=found.twins,
        telling_gaps=frozenset(gaps),
        groups=groups,
        grouped_by=grouped_by,
        notes=tuple(dict.fromkeys(notes)),
    )


def _guard(
    features: Features,
    flat: Exclusions,
    target: Target,
    given: NDArray[np.intp] | None,
    kept: tuple[int, ...],
    trusted: tuple[int, ...],
    markers: NDArray[np.float32] | None,
) -> tuple[Exclusions, NDArray[np.intp], list[Grouping]]:
    """The columns to leave out, the copies among the rows, and the columns to group by."""
    width, labels = len(features.names), target.labels
    features.tame(np.setdiff1d(flat.usable(width), list(features.identifiers)))
    nominal = np.array([each is not None for each in features.categories])
    found = exclude_misleading(
        features.values, flat, target, nominal, features.identifiers, kept, trusted
    )
    usable = found.usable(width)
    compared, columns = features.values, usable
    if markers is not None:
        compared = np.vstack([compared.T, markers.T]).T
        columns = np.r_[usable, width : compared.shape[1]]
    copies = find_copies(compared, labels, columns)
    candidates = [
        each
        for each in features.candidates
        if each.column not in found.left_out or each.column in features.identifiers
    ]
    groupings = find_groups(candidates, labels, features.sample(usable), given, copies)
    for column in (each.candidate.column for each in groupings if each.only):
        found.left_out[column] = REPEATED_IDENTIFIER
        found.suspects.pop(column, None)
    return found, copies, groupings


def _check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise ValueError(
            f"The table has only {counted(rows, 'sample')} to use; a study needs at least "
            f"{MIN_ROWS} rows with an outcome."
        )


def _positions(
    wanted: Sequence[str | int], if_present: Sequence[str], names: tuple[str, ...]
) -> tuple[int, ...]:
    if not wanted and not if_present:
        return ()
    index: dict[str | int, int] = {second_name(name): at for at, name in enumerate(names)}
    index.update({name: at for at, name in enumerate(names)})
    index.update({at: at for at in range(len(names))})
    if unknown := [each for each in wanted if each not in index]:
        raise ValueError(f"No feature {listed(unknown)} to keep; choose from {listed(names)}.")
    return tuple(sorted({index[each] for each in (*wanted, *if_present) if each in index}))


def _with_seconds(kept: tuple[int, ...], names: list[str]) -> tuple[int, ...]:
    seconds = [second_name(names[at]) for at in kept]
    return tuple(sorted({*kept, *(names.index(name) for name in seconds if name in names)}))


def _testable(target: Target, rows: NDArray[np.intp], units: NDArray[np.intp]) -> NDArray[np.bool_]:
    testable = target.testable(rows, units)
    _check_rows(int(testable.sum()))
    if (count := len(np.unique(units[testable]))) < FOLDS:
        raise ValueError(
            f"The rows form only {count} groups, and a study needs at least {FOLDS}; group by "
            "something smaller, or keep that column as a covariate instead."
        )
    return testable


def _check_candidates(
    left_out: Mapping[int, str], names: Sequence[str], kept: tuple[int, ...]
) -> None:
    if len({*left_out, *kept}) == len(names):
        reasons = sorted({*left_out.values(), *(["kept"] if kept else [])})
        raise ValueError(
            f"No feature is left to choose from, as each is {' or '.join(reasons)}; add other "
            "columns."
        )
