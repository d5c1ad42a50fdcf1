"""Scores on rows that the search never saw, with their intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.significance import Z_95
from orangecontrib.kiedra.study.estimates import Comparison, Estimate
from orangecontrib.kiedra.study.findings import HeldOut
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.study.performance import PANEL, Scored
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions, pooled, score

_JACKKNIFE_GROUPS = 100
_TRAINING_ALLOWANCE = 1.3  # on the variance, as rows that score one run train the others


def unit_groups(units: Indices, most: int) -> Indices:
    """Number each row's group, for up to `most` arbitrary groups of whole units."""
    unit = np.unique(units, return_inverse=True)[1]
    return np.random.default_rng(0).permutation(unit.max() + 1)[unit] % most


def held_out_score(
    outcome: Outcome,
    metric: str,
    truth: NDArray[Any],
    units: Indices,
    panel: Predictions,
    all_features: Predictions,
) -> HeldOut:
    """Score predictions, with a 95% interval by a jackknife over the independent `units`.

    The outcome's padding joins the jackknife with the weight of four mean units in all, so that a
    small class which happens to be all right or all wrong still leaves doubt.
    """
    extra_truth, extra = outcome.padding(truth, panel)
    padded = np.concatenate([truth, extra_truth]), pooled([panel, extra])
    group = unit_groups(units, _JACKKNIFE_GROUPS)
    group = np.r_[group, group.max() + 1 + np.arange(len(extra_truth))]
    unit_size = len(units) / len(np.unique(units))
    extra_weight = 4 * unit_size / max(len(extra_truth), 1)
    weights = np.r_[np.ones(len(truth)), np.full(len(extra_truth), extra_weight)]
    margin = _margin(_jackknife(metric, *padded, group, weights))
    value, centre = score(metric, truth, panel), score(metric, *padded, weights)
    return HeldOut(
        metric=metric,
        score=value,
        low=float(np.clip(centre - margin, outcome.least(metric), value)),
        high=float(np.clip(centre + margin, value, 1)),
        all_features=score(metric, truth, all_features),
        chance=outcome.chance(metric, truth),
        rows=len(truth),
    )


def comparisons(metric: str, rows: Scored) -> Iterator[Comparison]:
    """What the panel adds to each simpler model, by a jackknife of the difference."""
    group, scores = unit_groups(rows.units, _JACKKNIFE_GROUPS), {}
    for name, predictions in rows.models.items() if len(rows.models) > 1 else ():
        without = _jackknife(metric, rows.truth, predictions, group, np.ones(len(group)))
        scores[name] = score(metric, rows.truth, predictions), without
    for name in [name for name in scores if name != PANEL]:
        (ours, our_parts), (theirs, their_parts) = scores[PANEL], scores[name]
        gain, margin = ours - theirs, _margin(our_parts - their_parts)
        yield Comparison(name, metric, theirs, Estimate(gain, gain - margin, gain + margin))


def _jackknife(
    metric: str, truth: NDArray[Any], predictions: Predictions, group: Indices, weights: Numbers
) -> Numbers:
    """The score without each group."""
    groups = range(group.max() + 1)
    return np.array([score(metric, truth, predictions, weights * (group != g)) for g in groups])


def _margin(without: Numbers) -> float:
    return float(Z_95 * np.sqrt(_TRAINING_ALLOWANCE * (len(without) - 1) * without.var()))
