"""What each cell of an interaction's grid says of the outcome."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, stdtrit

from orangecontrib.kiedra.data.description import (
    CLASSES,
    MEASUREMENT,
    SURVIVAL,
    Description,
    usual_case,
)
from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.significance import Z_95
from orangecontrib.kiedra.study.estimates import Cell, Grid, wilson
from orangecontrib.kiedra.study.findings import Interaction

_FULL_COLOUR_RATIO = 8


class Reading(NamedTuple):
    """A cell's two lines, whether it stands out, its colour from -1 to 1, and its tooltip."""

    counts: str
    estimate: str
    stands_out: bool
    colour: float
    details: list[str]


class Readings(NamedTuple):
    """One `Reading` for each of an interaction's cells, with the legend's and caption's words."""

    cells: list[Reading]
    scale: str
    caption: str


def cell_readings(
    interaction: Interaction | Grid, outcome: Description, focus: int | None
) -> Readings:
    """`focus` is the class whose odds are shown; None is the study's cases."""
    if focus is None:
        case = outcome.case or usual_case(outcome.classes)
        focus = 0 if case is None else outcome.classes.index(case)
    return _READERS[outcome.outcome](interaction, outcome.classes, focus)


def cell_estimate(cell: Cell, outcome: Description) -> tuple[float, float, float]:
    """The share of cases, the mean, or observed over expected events, with a 95% interval."""
    size = sum(cell.counts)
    if outcome.case is not None:
        share = wilson(cell.counts[outcome.classes.index(outcome.case)] / size, size)
        return share.estimate, share.low, share.high
    if cell.mean is not None:
        # Two values give a margin that would flatten all other cells.
        margin = stdtrit(size - 1, 0.975) * (cell.deviation or 0) / size**0.5 if size > 2 else 0
        return cell.mean, cell.mean - margin, cell.mean + margin
    events, expected = cell.counts[0], cell.expected or math.nan
    low, high = gammaincinv(events, 0.025) if events else 0, gammaincinv(events + 1, 0.975)
    return events / expected, low / expected, high / expected


def odds_ratio(inside: Sequence[int], totals: Sequence[int], focus: int) -> tuple[float, ...]:
    """The odds of class `focus` in a cell against all other cells, with Woolf's 95% interval.

    Where one of the four counts is zero, both sides gain one row, split as the classes are. The
    usual half for each count would make a rare class look common in a small cell that lacks it.
    """
    hits, others = inside[focus], sum(inside) - inside[focus]
    counts = [hits, others, totals[focus] - hits, sum(totals) - totals[focus] - others]
    if 0 in counts:
        share = (totals[focus] + 0.5) / (sum(totals) + 1)
        counts = np.add(counts, [share, 1 - share] * 2).tolist()
    a, b, c, d = counts
    ratio = a * d / (b * c)
    spread = math.exp(Z_95 * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    return ratio, ratio / spread, ratio * spread


def _odds(interaction: Interaction | Grid, classes: Sequence[str], focus: int) -> Readings:
    totals, readings = np.sum([cell.counts for cell in interaction.cells], axis=0).tolist(), []
    for cell in interaction.cells:
        by_class = zip(classes, cell.counts, strict=True)
        details = [f"{counted(count, 'row')} of {label}" for label, count in by_class if count]
        ratios = odds_ratio(cell.counts, totals, focus)
        readings.append(_ratio_reading(cell, focus, "Odds ratio", ratios, details))
    rest = f"class “{classes[1 - focus]}”" if len(classes) == 2 else "other classes"
    return _ratio_readings(readings, f"rows of class “{classes[focus]}” / rows of {rest}", "odds")


def hazard_ratio(cell: Cell, events: int) -> tuple[float, ...]:
    """The log-rank estimate for a cell against all others, with its 95% interval.

    Where a side has no events, both gain one, split as the events were expected.
    """
    expected = np.maximum([cell.expected or 0, events - (cell.expected or 0)], 1e-9)
    seen = np.array([cell.counts[0], events - cell.counts[0]], float)
    if not seen.all():
        seen += expected / expected.sum()
    ratio = seen[0] / expected[0] / (seen[1] / expected[1])
    spread = math.exp(min(Z_95 * math.sqrt((1 / seen).sum()), 700))
    return float(ratio), float(ratio) / spread, float(ratio) * spread


def _hazards(interaction: Interaction | Grid, _: Sequence[str], __: int) -> Readings:
    events, readings = sum(cell.counts[0] for cell in interaction.cells), []
    for cell in interaction.cells:
        details = [f"{counted(cell.counts[0], 'event')}, {cell.counts[1]:,} censored"]
        readings.append(
            _ratio_reading(cell, 0, "Hazard ratio", hazard_ratio(cell, events), details)
        )
    return _ratio_readings(readings, "events / censored rows", "hazard")


def _ratio_reading(
    cell: Cell, focus: int, name: str, ratios: Sequence[float], details: list[str]
) -> Reading:
    ratio, low, high = ratios
    counts = f"{cell.counts[focus]} / {sum(cell.counts) - cell.counts[focus]}"
    interval = f"{name} {_ratio(ratio)} (95% interval {_ratio(low)} to {_ratio(high)})"
    colour = math.log(ratio, _FULL_COLOUR_RATIO)
    return Reading(counts, _ratio(ratio), not low <= 1 <= high, colour, [*details, interval])


def _ratio_readings(readings: list[Reading], counts: str, name: str) -> Readings:
    return Readings(
        readings,
        f"{name.capitalize()} ratio, 1/{_FULL_COLOUR_RATIO} to {_FULL_COLOUR_RATIO}",
        f"In each cell: {counts}, and below them the {name} ratio against all other cells, in bold "
        "where its unadjusted 95% interval excludes 1.",
    )


def _ratio(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:#.2g}"


def _means(interaction: Interaction | Grid, _: Sequence[str], __: int) -> Readings:
    fields = [(cell.counts[0], cell.mean, cell.deviation) for cell in interaction.cells]
    sizes, means, deviations = np.array(fields, float).T
    overall = sizes @ means / sizes.sum()
    spread = math.sqrt(((sizes - 1) @ deviations**2 + sizes @ (means - overall) ** 2) / sizes.sum())
    digits, readings = max(2 - math.floor(math.log10(spread or 1)), 0), []
    for size, mean, deviation in zip(sizes, means, deviations, strict=True):
        details = [counted(int(size), "row"), f"Mean {mean:.{digits}f}"]
        margin = stdtrit(size - 1, 0.975) * deviation / math.sqrt(size) if size > 1 else math.inf
        if size > 1:
            details[1] += (
                f" (95% interval {mean - margin:.{digits}f} to {mean + margin:.{digits}f})"
            )
        shift, lines = mean - overall, (f"n = {size:.0f}", f"{mean:.{digits}f}")
        readings.append(Reading(*lines, abs(shift) > margin, shift / (spread or 1), details))
    return Readings(
        readings,
        f"Mean, {overall - spread:.{digits}f} to {overall + spread:.{digits}f}",
        "In each cell: the number of rows, and below it their mean, in bold where its unadjusted "
        f"95% interval excludes the overall mean of {overall:.{digits}f}.",
    )


_READERS: dict[str, Callable[[Interaction | Grid, Sequence[str], int], Readings]] = {
    CLASSES: _odds,
    MEASUREMENT: _means,
    SURVIVAL: _hazards,
}
