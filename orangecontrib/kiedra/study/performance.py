"""Discrimination and calibration, with intervals that count each unit once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from orangecontrib.kiedra.hazards import RiskSets
from orangecontrib.kiedra.quantiles import quantile_groups
from orangecontrib.kiedra.significance import Z_95
from orangecontrib.kiedra.study.estimates import (
    Bin,
    Comparison,
    Estimate,
    Performance,
    RiskGroup,
    wilson,
)
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.regression import Binomial, Cox, Family, Gaussian, regress

PANEL = "panel"
_ROC_POINTS, _TIMES = 100, 100
_MOST_BINS, _ROWS_PER_BIN = 10, 15


class Scored(NamedTuple):
    """Rows with their outcome, and with the predictions of the `PANEL` and of simpler `models`.

    `expected` is the panel's calibrated chance of a case, its value, or its risk. Where runs held
    a row out again, `once` has each row's first place.
    """

    truth: NDArray[Any]
    units: Indices
    models: Mapping[str, Predictions]
    expected: Numbers
    once: Indices | slice = slice(None)


def of_classes(rows: Scored, case: int) -> Performance:
    """The class `case` against all others."""
    is_case, units, chances = rows.truth == case, rows.units, rows.expected
    if is_case.all() or not is_case.any():
        return Performance()
    margins = {name: each.margins[:, case] for name, each in rows.models.items()}
    areas = {name: _area(is_case, each) for name, each in margins.items()}
    (area, parts), said = areas.pop(PANEL), rows.models[PANEL].values == case
    auc = _around(area, _delong_error(parts, is_case, units), 0, 1)
    if area == 1:  # DeLong's variance is then 0; this is the exact bound for so many rows
        fewer = min(len(np.unique(units[side])) for side in (is_case, ~is_case))
        auc = Estimate(1.0, 0.025 ** (1 / fewer), 1.0)
    odds = special.logit(chances.clip(1e-9, 1 - 1e-9))
    measures = {
        "roc_auc": auc,
        "sensitivity": proportion(said[is_case], units[is_case]),
        "specificity": proportion(~said[~is_case], units[~is_case]),
        "brier_score": _mean((is_case - chances) ** 2, units, 0),
        "calibration_slope": _slope(Binomial(is_case), odds, units),
    }
    comparisons = (
        Comparison(
            name,
            "roc_auc",
            theirs,
            _around(area - theirs, _delong_error(parts - own, is_case, units)),
        )
        for name, (theirs, own) in areas.items()
    )
    bins = (
        Bin(float(chances[at].mean()), proportion(is_case[at], units[at]))
        for at in _bins(chances, _bin_count(rows))
    )
    roc = {name: _roc(is_case, each) for name, each in margins.items()}
    return Performance(measures, tuple(comparisons), roc, tuple(bins))


def of_measurement(rows: Scored) -> Performance:
    truth, units, values = rows.truth, rows.units, rows.expected
    squares = _mean((truth - values) ** 2, units, 0)
    measures = {
        "root_mean_squared_error": Estimate(*(each**0.5 for each in vars(squares).values())),
        "mean_absolute_error": _mean(abs(truth - values), units, 0),
        "calibration_slope": _slope(Gaussian(truth), values, units),
    }
    bins = (
        Bin(float(values[at].mean()), _mean(truth[at], units[at]))
        for at in _bins(values, _bin_count(rows))
    )
    return Performance(measures, calibration=tuple(bins))


def of_survival(rows: Scored) -> Performance:
    truth, units, risks = rows.truth[rows.once], rows.units[rows.once], rows.expected[rows.once]
    if not truth["event"].any():
        return Performance()
    # Late in the follow-up, so few rows are left that the curves say nothing.
    end = np.quantile(truth["time"], 0.97) or 1.0
    # Steps of 1, 2 or 5 in some digit hold every tick of an axis, where the rows at risk are shown.
    steps = 10.0 ** np.floor(np.log10(end / _TIMES)) * np.array([1, 2, 5, 10])
    times = np.arange(0, end, steps[end / steps <= 2.5 * _TIMES][0])
    return Performance(
        {"calibration_slope": _slope(Cox(RiskSets.of(truth)), risks, units)},
        risk_groups=tuple(_risk_group(truth[at], times) for at in _bins(risks, 3)),
    )


def proportion(marks: NDArray[np.bool_], units: Indices) -> Estimate:
    """Wilson's interval, for as many rows as the units are worth (Kish, 1965)."""
    share, rows = float(marks.mean()), float(len(np.unique(units)))
    if rows < len(marks) and (error := _error((marks - share) / len(marks), units)):
        rows = min(share * (1 - share) / error**2, len(marks))
    return wilson(share, rows)


def _around(value: float, error: float, least: float = -np.inf, most: float = np.inf) -> Estimate:
    margin = Z_95 * error
    return Estimate(
        float(value), float(max(value - margin, least)), float(min(value + margin, most))
    )


def _error(parts: Numbers, units: Indices) -> float:
    """Of a statistic that is off by the sum of the rows' `parts`."""
    sums = np.bincount(np.unique(units, return_inverse=True)[1], parts)
    return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)))


def _mean(values: Numbers, units: Indices, least: float = -np.inf) -> Estimate:
    return _around(values.mean(), _error((values - values.mean()) / len(values), units), least)


def _area(is_case: NDArray[np.bool_], margins: NDArray[Any]) -> tuple[float, Numbers]:
    """The AUC, and each row's part in its error: DeLong et al.'s (1988) placement values."""
    beaten = stats.rankdata(margins := margins.astype(np.float64))
    for side in is_case, ~is_case:
        beaten[side] = (beaten[side] - stats.rankdata(margins[side])) / (~side).sum()
    area, sizes = float(beaten[is_case].mean()), np.where(is_case, is_case.sum(), (~is_case).sum())
    return area, (np.where(is_case, beaten, 1 - beaten) - area) / sizes


def _delong_error(parts: Numbers, is_case: NDArray[np.bool_], units: Indices) -> float:
    """With Obuchowski's (1997) sums over units, which may hold both cases and controls."""
    counts = np.where(is_case, *(len(np.unique(units[side])) for side in (is_case, ~is_case)))
    sums = np.bincount(units, parts * np.sqrt(counts / np.maximum(counts - 1, 1)))
    return float(np.sqrt(sums @ sums))


def _roc(is_case: NDArray[np.bool_], margins: NDArray[Any]) -> tuple[tuple[float, float], ...]:
    rank = np.unique(-margins, return_inverse=True)[1]
    sums = (np.bincount(rank, side).cumsum() / side.sum() for side in (~is_case, is_case))
    points = np.vstack([[0, 0], np.column_stack(list(sums))]).round(4)
    first = np.unique(np.ceil(points.sum(axis=1) * _ROC_POINTS), return_index=True)[1]
    return tuple(map(tuple, points[np.union1d(first, len(points) - 1)].tolist()))


def _slope(family: Family, predictor: Numbers, units: Indices) -> Estimate:
    """Cox's (1958) calibration slope: below 1, predictions are too extreme."""
    spread = float(predictor.std()) or 1.0
    design = np.vstack([np.ones(len(predictor)), (predictor - predictor.mean()) / spread])
    fit = regress(family, design, units)
    return _around(fit.slopes[1] / spread, fit.errors[1] / spread)


def _bin_count(rows: Scored) -> int:
    return int(np.clip(len(rows.truth[rows.once]) // _ROWS_PER_BIN, 2, _MOST_BINS))


def _bins(values: Numbers, count: int) -> list[NDArray[np.bool_]]:
    group = quantile_groups(values, count)
    return [group == each for each in range(group.max() + 1)]


def _risk_group(truth: NDArray[np.void], times: Numbers) -> RiskGroup:
    """With Greenwood's variance, on the log scale."""
    followed, events = np.sort(truth["time"]), truth["time"][truth["event"]]
    moments, deaths = np.unique(events, return_counts=True)
    at_risk, at = (
        len(followed) - followed.searchsorted(moments),
        moments.searchsorted(times, "right"),
    )
    survival = np.r_[1, np.cumprod(1 - deaths / at_risk)][at]
    variance = np.r_[0, np.cumsum(deaths / at_risk / np.maximum(at_risk - deaths, 1))][at]
    factor = np.exp(Z_95 * np.sqrt(variance))
    lines = survival, survival / factor, np.minimum(survival * factor, 1)
    left = len(followed) - followed.searchsorted(times)
    return RiskGroup(*(tuple(x.tolist()) for x in (times, left, *(x.round(4) for x in lines))))
