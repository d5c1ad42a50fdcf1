"""The evidence for an interaction: a grid of its values, with the outcome in each cell."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from orangecontrib.kiedra.data.description import Description
from orangecontrib.kiedra.study.estimates import Grid
from orangecontrib.kiedra.study.findings import Interaction
from orangecontrib.kiedra.views.cells import cell_readings
from orangecontrib.kiedra.views.marks import MARGIN, ORANGE, ROW, Spot
from orangecontrib.kiedra.views.network import explain_link, link_measures, link_name

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Colour, Picture

_MOST_ROWS, _MOST_COLUMNS = 40, 12
_CELL_HEIGHT = 34

Values = tuple[str, ...]


def draw_evidence(
    interaction: Interaction | Grid, outcome: Description, focus: int | None, picture: Picture
) -> None:
    """A cell for each combination of values, with class `focus`, if any, against the others."""
    if isinstance(interaction, Interaction) and not interaction.cells:
        picture.heading(link_name(interaction))
        picture.explain_empty(f"{link_measures(interaction)}. No counts were kept for it.")
        return
    split = len(interaction.features) - len(interaction.features) // 2
    rows = _combinations(interaction, slice(split), _MOST_ROWS)
    columns = _combinations(interaction, slice(split, None), _MOST_COLUMNS)
    readings = cell_readings(interaction, outcome, focus)
    cells = dict(zip((cell.values for cell in interaction.cells), readings.cells, strict=True))

    stubs = [
        picture.labels([name, *{row[depth] for row in rows}], 110)[1] + 12
        for depth, name in enumerate(interaction.features[:split])
    ]
    stubs[0] += max(0, picture.labels(interaction.features[split:], 110)[1] + 26 - sum(stubs))
    left = MARGIN + sum(stubs)
    longest = max((text for cell in readings.cells for text in cell[:2]), key=len)
    narrowest = max(58, picture.measure(longest, 11) + 10)
    step = max(narrowest, min(120, (picture.width - MARGIN - left) / len(columns)))
    picture.fit(left + step * len(columns))
    if isinstance(interaction, Interaction):
        picture.heading(link_name(interaction))
        picture.caption(link_measures(interaction))
        picture.caption(explain_link(interaction))
    else:
        picture.heading(", ".join(interaction.features))
        picture.caption("Your own choice of features, which is no test.")
    picture.y += 6
    _column_headers(picture, interaction.features[split:], columns, left, step)
    _row_headers(picture, interaction.features[:split], rows, stubs)

    top, theme = picture.y, picture.theme
    grid = {
        (*row, *column): (left + across * step, top + down * _CELL_HEIGHT, step, _CELL_HEIGHT)
        for down, row in enumerate(rows)
        for across, column in enumerate(columns)
    }
    shown = {key: cells[key] for key in grid if key in cells}
    fills = [_colour(picture, shown[key].colour) if key in shown else theme.shade for key in grid]
    picture.boxes(list(grid.values()), fills, outline=theme.faint)
    for key, cell in shown.items():
        x, y = grid[key][0] + step / 2, grid[key][1]
        picture.text(x, y + 10, cell.counts, "center", size=11)
        picture.text(x, y + 24, cell.estimate, "center", size=11, bold=cell.stands_out)
        tip = [f"{name}: {value}" for name, value in zip(interaction.features, key, strict=True)]
        picture.spots.append(Spot((grid[key],), "\n".join([*tip, *cell.details])))

    picture.y = top + _CELL_HEIGHT * len(rows)
    scale = [_colour(picture, share) for share in (-1, -0.5, 0, 0.5, 1)]
    empty = [([theme.shade], "No rows")] if len(shown) < len(grid) else []
    picture.legend([(scale, readings.scale), *empty])
    scope = (
        f" Showing {len(shown)} of {len(cells)} combinations." if len(shown) < len(cells) else ""
    )
    picture.caption(readings.caption + scope)


def _combinations(interaction: Interaction | Grid, part: slice, most: int) -> list[Values]:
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


def _colour(picture: Picture, share: float) -> Colour:
    return picture.tint(ORANGE if share > 0 else picture.theme.accent, 0.6 * min(1.0, abs(share)))
