"""Scores on rows that the search never saw: their intervals, and their test against chance."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from orangecontrib.kiedra.study.findings import HeldOut
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, score

_Z = 1.96
_JACKKNIFE_GROUPS = 100
# Rows that score one run train the others, which can double the variance of a pooled score.
_POOLING_INFLATION = 2
_TRAINING_ALLOWANCE = 1.3  # the same for an interval, where the effect is real and the models agree


def pooled(parts: Sequence[Predictions]) -> Predictions:
    """Several runs' predictions, one after the other."""
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


def held_out_score(
    metric: str, truth: Indices, units: Indices, panel: Predictions, all_features: Predictions
) -> HeldOut:
    """Score predictions, with a 95% interval by a jackknife over the independent `units`."""
    unit = np.unique(units, return_inverse=True)[1]
    count, classes = unit.max() + 1, np.bincount(truth)
    group = np.random.default_rng(0).permutation(count)[unit] % _JACKKNIFE_GROUPS
    value, variance = score(metric, truth, panel), 0.0
    if group.any():
        without = [score(metric, truth, panel, 1.0 * (group != g)) for g in range(group.max() + 1)]
        variance = _TRAINING_ALLOWANCE * (len(without) - 1) * float(np.var(without))
    # As in Wilson's interval, a perfect score on few rows still leaves doubt.
    margin = _Z * float(np.sqrt(variance + (_Z / (count + _Z**2)) ** 2))
    chance = {"accuracy": classes.max() / len(truth), "roc_auc": 0.5, "matthews_corrcoef": 0.0}
    return HeldOut(
        metric=metric,
        score=value,
        low=max(value - margin, -1.0 if metric == "matthews_corrcoef" else 0.0),
        high=min(value + margin, 1.0),
        all_features=score(metric, truth, all_features),
        chance=float(chance.get(metric, 1 / np.count_nonzero(classes))),
        rows=len(truth),
    )


def beats_chance(truth: Indices, units: Indices, predictions: Predictions) -> float:
    """The p-value of pooled cross-validation predictions, by their balanced accuracy.

    The rows of a unit are taken to be right or wrong together.
    """
    present, sizes = np.unique(truth, return_counts=True)
    if len(present) < 2:  # a few runs on a tiny table may hold out one class only
        return 1.0
    worth = sizes**2 / [(np.bincount(units[truth == label]) ** 2).sum() for label in present]
    said = (predictions.labels == present[:, None]).mean(axis=1)
    spread = np.maximum(said * (1 - said), (len(present) - 1) / len(present) ** 2)
    variance = _POOLING_INFLATION * (spread / worth).sum() / len(present) ** 2
    excess = score("balanced_accuracy", truth, predictions) - 1 / len(present)
    return float(ndtr(-excess / np.sqrt(variance)))
