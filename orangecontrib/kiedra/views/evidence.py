"""The evidence for an interaction: its genotype-by-class grid, with counts and odds ratios."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.study.findings import Cell, Interaction
from orangecontrib.kiedra.views.marks import MARGIN, ORANGE, ROW, Spot
from orangecontrib.kiedra.views.network import link_measures, link_name

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Colour, Picture

_MOST_ROWS, _MOST_COLUMNS = 40, 12
_CELL_HEIGHT = 34
_FULL_COLOUR_RATIO = 8

Values = tuple[str, ...]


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
    spread = math.exp(1.959964 * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    return ratio, ratio / spread, ratio * spread


def telling_class(interaction: Interaction, classes: Sequence[str]) -> int:
    """Cases, or the rarer of two classes; of more, the one that adds most to the chi-square."""
    labels = [label.casefold() for label in classes]
    if "case" in labels:
        return labels.index("case")
    counts = np.array([cell.counts for cell in interaction.cells], dtype=float)
    totals = counts.sum(axis=0)
    if len(totals) == 2:
        return int(totals[1] <= totals[0])
    expected = np.outer(counts.sum(axis=1), totals) / totals.sum()
    return int(((counts - expected) ** 2 / expected.clip(1e-12)).sum(axis=0).argmax())


def draw_evidence(
    interaction: Interaction, classes: Sequence[str], focus: int | None, picture: Picture
) -> None:
    """A cell for each combination of values, with class `focus` against the other classes."""
    if not interaction.cells:
        picture.heading(link_name(interaction))
        picture.explain_empty(f"{link_measures(interaction)}. No counts were kept for it.")
        return
    focus = telling_class(interaction, classes) if focus is None else focus
    split = len(interaction.features) - len(interaction.features) // 2
    rows = _combinations(interaction, slice(split), _MOST_ROWS)
    columns = _combinations(interaction, slice(split, None), _MOST_COLUMNS)
    cells = {cell.values: cell for cell in interaction.cells}
    totals = [sum(counts) for counts in zip(*(cell.counts for cell in cells.values()), strict=True)]

    stubs = [
        picture.labels([name, *{row[depth] for row in rows}], 110)[1] + 12
        for depth, name in enumerate(interaction.features[:split])
    ]
    stubs[0] += max(0, picture.labels(interaction.features[split:], 110)[1] + 26 - sum(stubs))
    left = MARGIN + sum(stubs)
    longest = max((_counts(cell, focus) for cell in cells.values()), key=len)
    narrowest = max(58, picture.measure(longest, 11) + 10)
    step = max(narrowest, min(120, (picture.width - MARGIN - left) / len(columns)))
    picture.fit(left + step * len(columns))
    picture.heading(link_name(interaction))
    picture.caption(link_measures(interaction))
    picture.y += 6
    _column_headers(picture, interaction.features[split:], columns, left, step)
    _row_headers(picture, interaction.features[:split], rows, stubs)

    top, theme = picture.y, picture.theme
    grid = {
        (*row, *column): (left + across * step, top + down * _CELL_HEIGHT, step, _CELL_HEIGHT)
        for down, row in enumerate(rows)
        for across, column in enumerate(columns)
    }
    odds = {key: odds_ratio(cells[key].counts, totals, focus) for key in grid if key in cells}
    fills = [_colour(picture, odds[key][0]) if key in odds else theme.shade for key in grid]
    picture.boxes(list(grid.values()), fills, outline=theme.faint)
    for key, (ratio, low, high) in odds.items():
        x, y = grid[key][0] + step / 2, grid[key][1]
        picture.text(x, y + 10, _counts(cells[key], focus), "center", size=11)
        picture.text(x, y + 24, _ratio(ratio), "center", size=11, bold=not low <= 1 <= high)
        tip = [f"{name}: {value}" for name, value in zip(interaction.features, key, strict=True)]
        by_class = zip(classes, cells[key].counts, strict=True)
        tip += [f"{counted(count, 'row')} of {label}" for label, count in by_class if count]
        tip.append(f"Odds ratio {_ratio(ratio)} (95% interval {_ratio(low)} to {_ratio(high)})")
        picture.spots.append(Spot((grid[key],), "\n".join(tip)))

    picture.y = top + _CELL_HEIGHT * len(rows)
    full = _FULL_COLOUR_RATIO
    scale = [_colour(picture, full**power) for power in (-1, -0.5, 0, 0.5, 1)]
    empty = [([theme.shade], "No rows")] if len(odds) < len(grid) else []
    picture.legend([(scale, f"Odds ratio, 1/{full} to {full}"), *empty])
    rest = f"class “{classes[1 - focus]}”" if len(classes) == 2 else "other classes"
    scope = f" Showing {len(odds)} of {len(cells)} combinations." if len(odds) < len(cells) else ""
    picture.caption(
        f"In each cell: rows of class “{classes[focus]}” / rows of {rest}, and below them the odds "
        "ratio against all other cells, in bold where its unadjusted 95% interval excludes "
        f"1.{scope}"
    )


def _combinations(interaction: Interaction, part: slice, most: int) -> list[Values]:
    """The commonest combinations of some of the features, in the order of their levels."""
    sizes: Counter[Values] = Counter()
    for cell in interaction.cells:
        sizes[cell.values[part]] += sum(cell.counts)
    levels = interaction.levels[part]
    return sorted(
        (values for values, _ in sizes.most_common(most)),
        key=lambda values: [
            order.index(value) for order, value in zip(levels, values, strict=True)
        ],
    )


def _spans(combinations: list[Values], depth: int) -> list[tuple[str, int, int]]:
    """Each run of one value at `depth`, with its first position and its length."""
    spans, start = [], 0
    for prefix, group in groupby(combinations, key=lambda values: values[: depth + 1]):
        length = len(list(group))
        spans.append((prefix[-1], start, length))
        start += length
    return spans


def _column_headers(
    picture: Picture, names: Sequence[str], columns: list[Values], left: float, step: float
) -> None:
    for depth, name in enumerate(names):
        y = picture.y + ROW / 2
        picture.text(left - 8, y, f"{picture.shorten(name, 110)} →", "right", picture.theme.muted)
        for value, start, length in _spans(columns, depth):
            x, width = left + start * step, length * step
            picture.text(x + width / 2, y, picture.shorten(value, width - 6), "center")
            picture.lines([[(x + 3, y + 9), (x + width - 3, y + 9)]], picture.theme.faint)
        picture.y += ROW


def _row_headers(
    picture: Picture, names: Sequence[str], rows: list[Values], widths: list[float]
) -> None:
    x, top = float(MARGIN), picture.y + ROW
    for depth, (name, width) in enumerate(zip(names, widths, strict=True)):
        x += width
        picture.text(x - 8, top - ROW / 2, picture.shorten(name, 110), "right", picture.theme.muted)
        for value, start, length in _spans(rows, depth):
            y, height = top + start * _CELL_HEIGHT, length * _CELL_HEIGHT
            picture.text(x - 8, y + height / 2, picture.shorten(value, 110), "right")
            picture.lines([[(x - 3, y + 3), (x - 3, y + height - 3)]], picture.theme.faint)
    picture.y = top


def _counts(cell: Cell, focus: int) -> str:
    return f"{cell.counts[focus]} / {sum(cell.counts) - cell.counts[focus]}"


def _ratio(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:#.2g}"


def _colour(picture: Picture, ratio: float) -> Colour:
    share = min(1.0, abs(math.log(ratio, _FULL_COLOUR_RATIO)))
    return picture.tint(ORANGE if ratio > 1 else picture.theme.accent, 0.6 * share)
