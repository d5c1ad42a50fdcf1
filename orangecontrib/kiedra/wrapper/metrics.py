"""Scores of predictions, for many folds or resamples at once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.wrapper.settings import CONCORDANCE, METRICS, R2

Numbers = NDArray[np.float64]


class Predictions(NamedTuple):
    """Per row, a class, a number or a risk; and a margin that speaks for each class, if any."""

    values: NDArray[Any]
    margins: NDArray[np.float32]

    @classmethod
    def of_numbers(cls, values: ArrayLike) -> Predictions:
        values = np.ravel(values).astype(np.float64)
        return cls(values, np.empty((len(values), 0), np.float32))

    def take(self, rows: NDArray | slice) -> Predictions:
        """Those for some of the rows."""
        return Predictions(self.values[rows], self.margins[rows])


def pooled(parts: Sequence[Predictions]) -> Predictions:
    """Several runs' predictions, one after the other."""
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


def check_metric(metric: str) -> None:
    """Refuse a metric that we do not compute."""
    if metric not in (known := (*METRICS, R2, CONCORDANCE)):
        raise ValueError(f"Unknown scoring {metric!r}; choose one of {', '.join(known)}.")


def score_parts(
    metric: str,
    truth: NDArray[Any],
    predictions: Predictions,
    part: NDArray[np.intp],
    weights: Numbers | None = None,
) -> Numbers:
    """The score within each numbered `part` of the rows, as scikit-learn defines the metric."""
    parts, classes = part.max() + 1, predictions.margins.shape[1]
    if metric not in _FROM_CONFUSION:
        weights = np.ones(len(truth)) if weights is None else weights
        if metric == R2:
            return _r2(truth, predictions.values, part, weights)
        measure, inside = _FROM_ORDER[metric], [part == number for number in range(parts)]
        return np.array([measure(truth[at], predictions.take(at), weights[at]) for at in inside])
    cells = (part * classes + truth) * classes + predictions.values
    counts = np.bincount(cells, weights, parts * classes**2).astype(np.float64)
    confusion = counts.reshape(parts, classes, classes)
    return _FROM_CONFUSION[metric](confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1))


def score(
    metric: str, truth: NDArray[Any], predictions: Predictions, weights: Numbers | None = None
) -> float:
    """The score over all rows."""
    return float(score_parts(metric, truth, predictions, np.zeros(len(truth), np.intp), weights)[0])


def _ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Numbers:
    return top / np.maximum(bottom, 1e-300)


def _accuracy(right: Numbers, true: Numbers, _: Numbers) -> Numbers:
    return right.sum(1) / true.sum(1)


def _balanced_accuracy(right: Numbers, true: Numbers, _: Numbers) -> Numbers:
    return _ratio(right, true).sum(1) / (true > 0).sum(1)


def _f1_macro(right: Numbers, true: Numbers, said: Numbers) -> Numbers:
    return _ratio(2 * right, true + said).sum(1) / (true + said > 0).sum(1)


def _matthews(right: Numbers, true: Numbers, said: Numbers) -> Numbers:
    total = true.sum(1)
    spread = (total**2 - (true**2).sum(1)) * (total**2 - (said**2).sum(1))
    covariance = right.sum(1) * total - (true * said).sum(1)
    return np.where(spread > 1e-12 * total**4, _ratio(covariance, np.sqrt(abs(spread))), 0)


_FROM_CONFUSION = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "f1_macro": _f1_macro,
    "matthews_corrcoef": _matthews,
}


def _r2(truth: Numbers, values: Numbers, part: NDArray[np.intp], weights: Numbers) -> Numbers:
    means = _ratio(np.bincount(part, weights * truth), np.bincount(part, weights))
    errors, spread = (np.bincount(part, weights * (truth - x) ** 2) for x in (values, means[part]))
    varies = spread > 1e-20 * means**2
    return np.where(varies, 1 - errors / np.where(varies, spread, 1), errors == 0)


def _auc(truth: NDArray[np.intp], predictions: Predictions, weights: Numbers) -> float:
    """The mean over classes of the area for that class against the rest."""
    areas, margins = [], predictions.margins
    for label in range(margins.shape[1]):
        rank = np.unique(margins[:, label], return_inverse=True)[1]
        inside = np.bincount(rank, weights * (truth == label))
        outside = np.bincount(rank, weights * (truth != label))
        if inside.any() and outside.any():
            beaten = np.cumsum(outside) - outside / 2
            areas.append(inside @ beaten / (inside.sum() * outside.sum()))
    return float(np.mean(areas)) if areas else 0.5


def _concordance(truth: NDArray[np.void], predictions: Predictions, weights: Numbers) -> float:
    """Harrell's (1982) share of the pairs of known order in which the higher risk came first."""
    order = np.lexsort((truth["event"], -truth["time"]))
    rank = np.unique(predictions.values, return_inverse=True)[1]
    right, pairs = _count_pairs(*(x[order] for x in (truth["time"], truth["event"], rank, weights)))
    return right / pairs if pairs else 0.5


@compiled
def _count_pairs(
    time: Numbers, event: NDArray[np.bool_], rank: NDArray[np.intp], weights: Numbers
) -> tuple[float, float]:
    """For rows from the latest down, with a Fenwick tree of the ranks that outlast each."""
    tree, tied = np.zeros(rank.size + 1), np.zeros(rank.size)
    right, pairs, total, added = 0.0, 0.0, 0.0, 0
    for row in np.flatnonzero(event):
        while time[added] > time[row] or not event[added]:
            tied[rank[added]] += weights[added]
            at, total = rank[added] + 1, total + weights[added]
            while at < tree.size:
                tree[at] += weights[added]
                at += at & -at
            added += 1
        at, lower = rank[row], tied[rank[row]] / 2
        while at:
            lower += tree[at]
            at -= at & -at
        right, pairs = right + weights[row] * lower, pairs + weights[row] * total
    return right, pairs


_FROM_ORDER: dict[str, Callable[..., float]] = {"roc_auc": _auc, CONCORDANCE: _concordance}
