"""Each marker against the outcome."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from orangecontrib.kiedra.data.description import CLASSES, MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.study.estimates import Cell, Marker
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.views.cells import cell_estimate
from orangecontrib.kiedra.views.marks import MARGIN, ROW, VERMILION, Spot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from orangecontrib.kiedra.views.picture import Picture

_PANEL_WIDTH, _HEIGHT, _LEFT, _BELOW = 210, 118, 54, 58
_MOST_BOXES = 8
_CAPTIONS = {
    CLASSES: "Dots: the share of cases, with Wilson's 95% interval.",
    MEASUREMENT: "Dots: the mean, with its 95% interval.",
    SURVIVAL: "Dots: observed over expected events, with an exact 95% interval.",
}


def draw_markers(findings: Findings, markers: Sequence[Marker], picture: Picture) -> None:
    """Boxes by class for a measured marker; else the outcome in each of its groups."""
    subject = markers[0].name if len(markers) == 1 else "Each marker"
    picture.heading(f"{subject} against {findings.target}")
    if not markers:
        picture.explain_empty("Nothing was found, so there are no markers to show.")
        return
    across = min(max(int((picture.width - 2 * MARGIN) // _PANEL_WIDTH), 1), len(markers))
    step = min(
        (picture.width - 2 * MARGIN) / across, (2.2 if len(markers) == 1 else 1.3) * _PANEL_WIDTH
    )
    picture.fit(MARGIN + across * step)
    is_alone, is_boxed = len(markers) == 1, [_has_boxes(marker) for marker in markers]
    height, title = (1.5 * _HEIGHT, 0) if is_alone else (_HEIGHT, ROW)
    first: Axes | None = None
    for at, marker in enumerate(markers):
        x, y = MARGIN + at % across * step, picture.y + at // across * (title + height + _BELOW)
        width = step - _LEFT - 8
        if not is_alone:
            name = picture.shorten(marker.name, step - 12, True, 11)
            picture.text(
                x + step - 8 - max(width, picture.measure(name, 11, True)) / 2,
                y + 8,
                name,
                "center",
                size=11,
                bold=True,
            )
        axes = picture.axes((x + _LEFT, y + title, width, height))
        if not is_boxed[at]:
            if first is not None:
                axes.sharey(first)
            first = first or axes
        labels = (_boxes if is_boxed[at] else _dots)(picture, axes, findings, marker)
        _name_groups(picture, axes, labels, width)
        tip = f"{marker.name}\nMissing in {marker.gaps:,} of {findings.rows:,} rows"
        picture.spots.append(Spot(((x, y, step, title + height),), tip, (marker.name,)))
    picture.y += math.ceil(len(markers) / across) * (title + height + _BELOW)
    parts = ["Boxes: the median and quartiles, with whiskers to the 10th and 90th percentiles."]
    parts = parts * any(is_boxed) + [_CAPTIONS[findings.outcome]] * (not all(is_boxed))
    related = " or related rows" * bool(findings.groups or findings.kinship)
    picture.caption(" ".join([*parts, f"Nothing here allows for other features{related}."]))


def _has_boxes(marker: Marker) -> bool:
    return 1 < len(marker.boxes) <= _MOST_BOXES + 1


def _boxes(picture: Picture, axes: Axes, findings: Findings, marker: Marker) -> list[str]:
    theme, keys = picture.theme, ("whislo", "q1", "med", "q3", "whishi")
    for at, (label, box) in enumerate(zip(findings.classes, marker.boxes[1:], strict=True)):
        if box:
            colour = VERMILION if label == findings.description.case else theme.accent
            line = {"color": colour, "linewidth": 1.2}
            axes.bxp(
                [dict(zip(keys, box, strict=True))],
                [at],
                widths=0.5,
                showfliers=False,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": picture.tint(colour, 0.25), "edgecolor": colour},
                medianprops=line | {"linewidth": 2},
                whiskerprops=line,
                capprops=line,
            )
    axes.locator_params(axis="y", nbins=5)
    for axis, name in (axes.xaxis, findings.target), (axes.yaxis, marker.name):
        axis.set_label_text(picture.literal(picture.shorten(name, _HEIGHT, size=10)), size=10)
    return list(findings.classes)


def _dots(picture: Picture, axes: Axes, findings: Findings, marker: Marker) -> list[str]:
    outcome = findings.description
    if cells := marker.cells:
        middles, lows, highs = np.transpose([cell_estimate(cell, outcome) for cell in cells])
        spans = (middles - lows).clip(0), (highs - middles).clip(0)
        axes.errorbar(range(len(cells)), middles, spans, fmt="o", color=picture.theme.accent, ms=5)
    label = {CLASSES: f"Share of '{outcome.case}'", MEASUREMENT: f"Mean {findings.target}"}
    axes.set_ylabel(
        picture.literal(
            picture.shorten(label.get(outcome.outcome, "Relative hazard"), 130, size=10)
        ),
        size=10,
    )
    axes.locator_params(axis="y", nbins=5)
    if outcome.outcome == SURVIVAL:
        axes.axhline(1, color=picture.theme.faint, lw=0.8, zorder=0)
    if outcome.outcome != MEASUREMENT:
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
    return [_label(cell) for cell in cells]


def _label(cell: Cell) -> str:
    return f"{cell.values[0]}\n({sum(cell.counts):,})"


def _name_groups(picture: Picture, axes: Axes, labels: list[str], width: float) -> None:
    """A label's last line may have its count. Labels that cannot be wrapped to fit are slanted."""
    room, parts = width / max(len(labels), 1), [label.rsplit("\n", 1) for label in labels]
    wrapped = [textwrap.wrap(name, int(room / 5) + 1, break_long_words=False) for name, *_ in parts]
    texts = [[*lines, *part[1:]] for lines, part in zip(wrapped, parts, strict=True)]
    slant: dict[str, Any] = {}
    if any(len(x) > 3 or any(picture.measure(line, 9) > room + 2 for line in x) for x in texts):
        texts = [[picture.shorten(name, 76, size=9)] for name, *_ in parts]
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    shown = ["\n".join(map(picture.literal, lines)) for lines in texts]
    axes.set_xticks(range(len(labels)), shown, size=9, **slant)
    axes.set_xlim(-0.5, max(len(labels), 1) - 0.5)
