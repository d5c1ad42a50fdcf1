"""Scores of predictions, for many folds or resamples at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.wrapper.settings import METRICS

Numbers = NDArray[np.float64]


class Predictions(NamedTuple):
    """Per row, the predicted class and a margin for each class; higher speaks for the class."""

    labels: NDArray[np.intp]
    margins: NDArray[np.float32]

    def take(self, rows: NDArray | slice) -> "Predictions":
        """Those for some of the rows."""
        return Predictions(self.labels[rows], self.margins[rows])


def check_metric(metric: str) -> None:
    """Refuse a metric that we do not compute."""
    if metric not in METRICS:
        raise ValueError(f"Unknown scoring {metric!r}; choose one of {', '.join(METRICS)}.")


def score_parts(
    metric: str,
    truth: NDArray[np.intp],
    predictions: Predictions,
    part: NDArray[np.intp],
    weights: Numbers | None = None,
) -> Numbers:
    """The score within each numbered `part` of the rows, as scikit-learn defines the metric."""
    parts, classes = part.max() + 1, predictions.margins.shape[1]
    if metric == "roc_auc":
        weights = np.ones(len(truth)) if weights is None else weights
        inside = [part == number for number in range(parts)]
        return np.array([_auc(truth[at], predictions.margins[at], weights[at]) for at in inside])
    cells = (part * classes + truth) * classes + predictions.labels
    counts = np.bincount(cells, weights, parts * classes**2).astype(np.float64)
    confusion = counts.reshape(parts, classes, classes)
    return _FROM_CONFUSION[metric](confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1))


def score(
    metric: str, truth: NDArray[np.intp], predictions: Predictions, weights: Numbers | None = None
) -> float:
    """The score over all rows."""
    return float(score_parts(metric, truth, predictions, np.zeros_like(truth), weights)[0])


def _ratio(top: Numbers, bottom: Numbers) -> Numbers:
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


def _auc(truth: NDArray[np.intp], margins: NDArray[np.float32], weights: Numbers) -> float:
    """The mean over classes of the area for that class against the rest."""
    areas = []
    for label in range(margins.shape[1]):
        rank = np.unique(margins[:, label], return_inverse=True)[1]
        inside = np.bincount(rank, weights * (truth == label))
        outside = np.bincount(rank, weights * (truth != label))
        if inside.any() and outside.any():
            beaten = np.cumsum(outside) - outside / 2
            areas.append(inside @ beaten / (inside.sum() * outside.sum()))
    return float(np.mean(areas)) if areas else 0.5
