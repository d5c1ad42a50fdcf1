"""The forest plot of a panel's effects."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.quoting import quote_effect
from orangecontrib.kiedra.views.marks import AXIS_ROOM, MARGIN, ROW, Spot
from orangecontrib.kiedra.views.tables import (
    EffectRow,
    effect_name,
    effect_rows,
    effects_caption,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from orangecontrib.kiedra.views.picture import Picture

_MOST_ROWS = 60
_NARROWEST = 140


def draw_forest(findings: Findings, picture: Picture) -> None:
    """A line for each effect with its interval, and below it the corrected one."""
    every, theme = effect_rows(findings), picture.theme
    picture.heading(f"Effects on {findings.target}")
    if not (rows := every[:_MOST_ROWS]):
        picture.explain_empty("There are no effects: the panel is empty, or too long for the rows.")
        return
    names, name_width = picture.labels([row.name for row in rows], 170, 11)
    contrasts, contrast_width = picture.labels([row.per for row in rows], 170, 10)
    quotes, quote_width = picture.labels([quote_effect(r.effect) for r in rows], 200, 11)
    left = MARGIN + name_width + contrast_width + 20
    picture.widen(left + _NARROWEST + quote_width + 10)
    right, top = picture.width - MARGIN - quote_width - 10, picture.y
    has_sections, places = rows[0].role != rows[-1].role, list[float]()
    for role, section in groupby(rows, lambda row: row.role):
        if has_sections:
            picture.text(MARGIN, picture.y + ROW / 2 + 2, role, size=11, bold=True)
            picture.y += ROW
        for _ in section:
            places.append(picture.y + ROW / 2)
            picture.y += ROW
    for at, (row, y) in enumerate(zip(rows, places, strict=True)):
        if not at or row.name != rows[at - 1].name:
            picture.text(MARGIN, y, names[at], size=11)
        picture.text(MARGIN + name_width + 10, y, contrasts[at], colour=theme.muted, size=10)
        picture.text(picture.width - MARGIN, y, quotes[at], "right", size=11)
        box = (MARGIN, y - ROW / 2, picture.width - 2 * MARGIN, ROW)
        picture.spots.append(Spot((box,), _tip(findings, row), row.features))

    axes = picture.axes((left, top, right - left, picture.y - top))
    axes.set(ylim=(picture.y, top), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(picture.literal(picture.shorten(effect_name(findings, rows[0].effect), 280)))
    _draw_intervals(picture, axes, rows, places, findings.tells_signals)
    picture.y += AXIS_ROOM - 8
    picture.key(*axes.get_legend_handles_labels())
    more = f" These are the first {len(rows)} of {len(every)}." * (len(rows) < len(every))
    picture.caption(effects_caption(findings) + more)


def _draw_intervals(
    picture: Picture, axes: Axes, rows: list[EffectRow], places: list[float], tested: bool
) -> None:
    theme, none = picture.theme, rows[0].effect.none
    groups: dict[tuple[str, str, str, float], list[tuple[float, ...]]] = {}
    for row, y in zip(rows, places, strict=True):
        effect, style = row.effect, ("Estimate", theme.accent, theme.accent, 5.5)
        if effect.corrected is None:
            style = "Covariate", theme.ink, theme.ink, 5.5
        elif tested:
            fill = theme.accent if row.confirmed else theme.paper
            style = "Confirmed" if row.confirmed else "Not confirmed", theme.accent, fill, 5.5
        groups.setdefault(style, []).append((y - 2, effect.estimate, effect.low, effect.high))
    for row, y in zip(rows, places, strict=True):
        if fairer := row.effect.corrected:
            style = "Corrected for selection", theme.muted, theme.muted, 3.0
            groups.setdefault(style, []).append((y + 4, fairer.estimate, fairer.low, fairer.high))
    axes.axvline(none, color=theme.faint, lw=0.8)
    for (label, colour, fill, size), lines in groups.items():
        ys, middles, lows, highs = np.transpose(lines)
        spans = (middles - lows).clip(0), (highs - middles).clip(0)
        marks: dict[str, Any] = {"color": colour, "mfc": fill, "ms": size, "elinewidth": size / 4.2}
        axes.errorbar(middles, ys, xerr=spans, fmt="s", label=label, **marks)
    if none:
        picture.ratio_scale(axes, "x")
    else:
        axes.locator_params(axis="x", nbins=5)


def _tip(findings: Findings, row: EffectRow) -> str:
    effect = row.effect
    lines = [row.name, f"{effect_name(findings, effect)}, {row.per}: {quote_effect(effect)}"]
    if effect.corrected:
        lines.append(f"Corrected for selection: {quote_effect(effect, corrected=True)}")
    return "\n".join(lines)
