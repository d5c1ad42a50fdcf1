"""How well the panel predicts: ROC, calibration and Kaplan-Meier curves."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.kiedra.study.estimates import Performance
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.quoting import model_title, quote
from orangecontrib.kiedra.views.marks import AXIS_ROOM, GREEN, MARGIN, ORANGE, PURPLE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from orangecontrib.kiedra.views.picture import Picture

_SIDE, _LEFT = 270, MARGIN + AXIS_ROOM + 8
_COLOURS = {"covariates": ORANGE, "lasso": GREEN, "ancestry": PURPLE}
_THIRDS = {1: ["All rows"], 2: ["Lower risk", "Higher risk"], 3: ["Low", "Middle", "High"]}


def curves(findings: Findings) -> Iterator[tuple[str, Callable[[Picture], None]]]:
    """Those that the findings have, each with a name for its file."""
    for prefix, where, scored in (
        ("", "held-out rows", findings.held_out),
        ("test-", "the test cohort", findings.test),
    ):
        performance = scored.performance if scored else Performance()
        for name, draw, has_it in (
            ("roc", draw_roc, performance.roc),
            ("calibration", draw_calibration, performance.calibration),
            ("kaplan-meier", draw_risk_groups, performance.risk_groups),
        ):
            if has_it:
                yield prefix + name, partial(draw, findings, performance, where)


def draw_curves(findings: Findings, picture: Picture) -> None:
    """All `curves`, one below the other."""
    drawings = [drawing for _, drawing in curves(findings)]
    for drawing in drawings:
        drawing(picture)
        picture.y += MARGIN
    if not drawings:
        picture.explain_empty("Nothing was found, so there is no model to score.")


def draw_roc(findings: Findings, performance: Performance, where: str, picture: Picture) -> None:
    axes = _square(picture, f"ROC curve on {where}")
    areas = {c.model: f"{c.value:.2f}" for c in performance.comparisons if c.measure == "roc_auc"}
    areas.update(
        (name, quote(performance.measures["roc_auc"]))
        for name in performance.roc
        if name not in _COLOURS
    )
    for name, points in performance.roc.items():
        label = f"{model_title(name)}: {areas.get(name, '')}"
        style = (_COLOURS[name], 1.1, 2) if name in _COLOURS else (picture.theme.accent, 2, 3)
        axes.plot(
            *np.transpose(points),
            color=style[0],
            lw=style[1],
            zorder=style[2],
            label=label,
            clip_on=False,
        )
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 − specificity", ylabel="Sensitivity")
    picture.key(*axes.get_legend_handles_labels())
    picture.caption(
        f"For '{findings.description.case}'. The numbers are the areas under the curves, the "
        "panel's with DeLong's 95% interval."
    )


def draw_calibration(
    findings: Findings, performance: Performance, where: str, picture: Picture
) -> None:
    axes, bins = _square(picture, f"Calibration on {where}"), performance.calibration
    middles, lows, highs = np.transpose([[*vars(each.observed).values()] for each in bins])
    predicted, spans = [each.predicted for each in bins], (middles - lows, highs - middles)
    axes.errorbar(
        predicted, middles, spans, fmt="o", color=picture.theme.accent, ms=5, clip_on=False
    )
    low, high = min(*predicted, *lows), max(*predicted, *highs)
    low, high = low - (high - low) / 20 - 1e-9, high + (high - low) / 20 + 1e-9
    across, up = f"Predicted {findings.target}", f"Observed {findings.target}"
    if (case := findings.description.case) is not None:
        low, high, across, up = 0, min(high, 1), f"Predicted chance of '{case}'", "Observed share"
    across, up = (picture.literal(picture.shorten(each, _SIDE)) for each in (across, up))
    axes.set(xlim=(low, high), ylim=(low, high), xlabel=across, ylabel=up)
    picture.caption(
        f"{len(bins)} groups of like prediction, with 95% intervals. The calibration slope is "
        f"{quote(performance.measures['calibration_slope'])}; 1 is ideal."
    )


def draw_risk_groups(
    findings: Findings, performance: Performance, where: str, picture: Picture
) -> None:
    groups, theme, left = performance.risk_groups, picture.theme, _LEFT + 20
    width = min(420, picture.width - MARGIN - left - 16)
    picture.fit(left + width + 16)
    picture.heading(f"Survival by predicted risk, on {where}")
    axes, names = picture.axes((left, picture.y + 4, width, 230)), _THIRDS[len(groups)]
    colours = (theme.accent, ORANGE, VERMILION)[:: 1 + (len(groups) == 2)]
    for group, name, colour in zip(groups, names, colours, strict=False):
        times, survival, low, high = np.array([group.times, group.survival, group.low, group.high])[
            :, np.array(group.at_risk) > 0
        ]
        axes.step(times, survival, where="post", color=colour, lw=1.6, label=name)
        axes.fill_between(times, low, high, step="post", color=colour, alpha=0.15, lw=0)
    axes.set(xlim=(0, groups[0].times[-1] or 1), ylim=(0, 1.02), ylabel="Share without the event")
    axes.set_xlabel(picture.literal(picture.shorten(str(findings.time), width)))
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    picture.y += 234 + AXIS_ROOM
    picture.text(MARGIN, picture.y, "At risk", size=10, bold=True)
    for group, name, colour in zip(groups, names, colours, strict=False):
        picture.y += 14
        picture.text(MARGIN, picture.y, name.split()[0], colour=colour, size=10)
        for time, count in zip(group.times, group.at_risk, strict=True):
            if np.isclose(time, axes.get_xticks()).any():
                x = picture.point(axes, time, 0)[0]
                picture.text(x, picture.y, f"{count:,}", "center", size=10)
    picture.y += 10
    picture.key(*axes.get_legend_handles_labels())
    picture.caption("Kaplan-Meier curves for thirds of the predicted risk, with 95% bands.")


def _square(picture: Picture, title: str) -> Axes:
    """With its diagonal."""
    side = min(_SIDE, picture.width - MARGIN - _LEFT - 8)
    picture.fit(_LEFT + side)
    picture.heading(title)
    axes = picture.axes((_LEFT, picture.y + 4, side, side))
    axes.plot([0, 1], [0, 1], transform=axes.transAxes, color=picture.theme.faint, lw=0.8, ls="--")
    picture.y += 4 + side + AXIS_ROOM - 6
    return axes
