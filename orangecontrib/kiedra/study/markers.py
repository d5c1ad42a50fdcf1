"""Features against the outcome, in summaries that hold no row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.wording import rounded
from orangecontrib.kiedra.quantiles import quantile_cuts
from orangecontrib.kiedra.ranks import MISSING
from orangecontrib.kiedra.screen.binning import coarsen, combine
from orangecontrib.kiedra.study.estimates import Cell, Effect, Grid, Marker
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers

MOST_CATEGORIES = 12  # the rarer ones are taken together
_MOST_VALUES = 5  # of numbers that are shown one by one
_PERCENTILES = (10, 25, 50, 75, 90)


def marker(data: Dataset, outcome: Outcome, feature: int, effects: Sequence[Effect] = ()) -> Marker:
    cells = data.features.floats(np.arange(len(data.rows)), np.array([feature]))[:, 0]
    rows, name = np.flatnonzero(~np.isnan(cells)), data.names[feature]
    if not len(rows):
        return Marker(name, len(cells), ())
    values, categories = cells[rows].astype(np.float64), data.features.categories[feature]
    boxes: list[tuple[float, ...]] = []
    if categories or len(np.unique(values)) <= _MOST_VALUES:
        group, labels = _levels(values, categories)
    else:
        group, labels = _quarters(values)
        classes = range(len(data.target.description.classes))
        parts = values, *(values[outcome.truth[rows] == label] for label in classes)
        boxes = [tuple(np.percentile(x, _PERCENTILES).tolist()) if len(x) else () for x in parts]
    present, group = np.unique(group, return_inverse=True)
    summaries = zip(present.tolist(), outcome.cells(rows, group), strict=True)
    by_group = tuple(Cell((labels[at],), **fields) for at, fields in summaries)
    return Marker(name, len(cells) - len(rows), by_group, tuple(boxes), tuple(effects))


def grid(
    data: Dataset, outcome: Outcome, members: Sequence[int]
) -> tuple[Grid, list[dict[int, str]]]:
    """For the rows that have all `members`, in the tests' bins; also each bin's label."""
    source, features = data.features, np.array(members, np.intp)
    fine = source.codes(features)
    if not len(rows := np.flatnonzero((fine != MISSING).all(axis=0))):
        raise ValueError("No row has a value for all of these features.")
    codes = coarsen(fine, source.steps[features], source.levels[features]).take(rows, axis=1)
    labels = [
        _code_labels(column, line, source.categories[feature])
        for feature, column, line in zip(
            features, source.floats(rows, features).T, codes, strict=True
        )
    ]
    _, first, cell = np.unique(combine(codes), return_index=True, return_inverse=True)
    cells = (
        Cell(tuple(by_code[code] for by_code, code in zip(labels, values, strict=True)), **fields)
        for values, fields in zip(
            codes[:, first].T.tolist(), outcome.cells(rows, cell), strict=True
        )
    )
    names = tuple(data.names[feature] for feature in members)
    return Grid(names, tuple(tuple(each.values()) for each in labels), tuple(cells)), labels


def _code_labels(
    values: np.ndarray, codes: np.ndarray, categories: tuple[str, ...] | None
) -> dict[int, str]:
    ranges = {
        int(c): (values[codes == c].min(), values[codes == c].max()) for c in np.unique(codes)
    }
    if categories:
        return {
            code: categories[int(low)] if low == high else "(others)"
            for code, (low, high) in ranges.items()
        }
    for digits in range(4, 10):
        labels = {
            code: " to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in ends))
            for code, ends in ranges.items()
        }
        if len(set(labels.values())) == len(labels):
            break
    return labels


def _levels(values: Numbers, categories: tuple[str, ...] | None) -> tuple[Indices, list[str]]:
    distinct, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    labels = [categories[int(each)] if categories else f"{each:g}" for each in distinct]
    is_rare = np.isin(group, np.argsort(-counts, kind="stable")[MOST_CATEGORIES:])
    return np.where(is_rare, len(labels), group), [*labels, "(others)"]


def _quarters(values: Numbers) -> tuple[Indices, list[str]]:
    cuts = quantile_cuts(values, 4)
    if cuts[-1] == values.max():  # as under a ceiling, which would else leave one group
        cuts = np.unique([*cuts[:-1], values[values < cuts[-1]].max()])
    (ends,) = rounded(cuts.tolist())
    inner = (f"{low} to {high}" for low, high in pairwise(ends))
    return cuts.searchsorted(values), [f"≤ {ends[0]}", *inner, f"> {ends[-1]}"]
