"""Pictures of relevance: bars, the runs by features heat map, and score against panel size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.quoting import capitalised
from orangecontrib.kiedra.study.summary import metric_name
from orangecontrib.kiedra.views.marks import (
    AXIS_ROOM,
    MARGIN,
    ORANGE,
    ROW,
    VERMILION,
    Slider,
    Spot,
    around,
)
from orangecontrib.kiedra.views.network import describe_feature
from orangecontrib.kiedra.views.ranking import DEFAULT_ROWS, leading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from orangecontrib.kiedra.views.picture import Colour, Picture


@dataclass(frozen=True)
class Ranking:
    """The rows to show, the chosen features, and whether a drag can change those."""

    findings: Findings
    rows: Sequence[Feature]
    chosen: Collection[str]
    adjustable: bool = False

    @classmethod
    def of_panel(cls, findings: Findings) -> Ranking:
        return cls(findings, leading(findings, DEFAULT_ROWS), findings.selected)

    def scope(self) -> str:
        total = self.findings.feature_count
        return (
            f"Showing {len(self.rows):,} of {total:,} features." if len(self.rows) < total else ""
        )


def draw_bars(ranking: Ranking, picture: Picture) -> None:
    """A bar of relevance for each feature, with a dot for its stability."""
    rows, places = ranking.rows, range(len(ranking.rows))
    picture.heading(f"Relevance to {ranking.findings.target}")
    if not ranking.findings.discovered:
        picture.caption("Nothing was found: this order may be due to chance alone.")
    axes = _by_feature(ranking, picture, 420)
    colours = [_colour(ranking, picture, row) for row in rows]
    axes.barh(places, [row.relevance for row in rows], 0.7, color=colours)
    stability = [row.stability for row in rows]
    (dots,) = axes.plot(stability, places, "o", ms=4, color=picture.theme.ink, clip_on=False)
    axes.set(xlim=(0, 1), xlabel="Relevance")
    picture.legend(_role_legend(ranking, picture), {"Stability": dots})
    picture.caption(
        "Relevance: mean weight over the runs. Stability: share of runs that chose the feature. "
        f"{ranking.scope()}"
    )


def draw_runs(ranking: Ranking, picture: Picture) -> None:
    """The weights of each run's best candidate (the paper's Fig. 7b, with runs across)."""
    runs = ranking.findings.runs
    picture.heading("Features chosen in each run")
    if not runs:
        picture.explain_empty("These findings hold no runs.")
        return
    axes = _by_feature(ranking, picture, max(36 * len(runs), 72))
    axes.set(xlim=(0.5, len(runs) + 0.5), xlabel="Run")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    cells, colours = [], []
    for index, row in enumerate(ranking.rows):
        for number, run in enumerate(runs, 1):
            if weight := run.weights.get(row.name):
                left, top = picture.point(axes, number - 0.47, index - 0.47)
                right, bottom = picture.point(axes, number + 0.47, index + 0.47)
                cells.append(box := (left, top, right - left, bottom - top))
                strength = weight if run.counted else 0.3 * weight
                colours.append(picture.tint(_colour(ranking, picture, row), strength))
                tip = (
                    f"{row.name}\nWeight {weight:.2g} in run {number}\n"
                    f"The run's held-out score: {run.held_out_score:.2f}"
                )
                picture.spots.append(Spot((box,), tip, (row.name,)))
    picture.boxes(cells, colours)
    others = {}
    if uncounted := [number for number, run in enumerate(runs, 1) if not run.counted]:
        edge, ink = [-0.7] * len(uncounted), picture.theme.ink
        (others["Run not counted: score too low"],) = axes.plot(
            uncounted, edge, "x", ms=4, color=ink, clip_on=False
        )
    picture.legend(_role_legend(ranking, picture), others)
    picture.caption(
        "A filled cell: the run's best candidate holds the feature; the fuller the colour, the "
        f"greater its weight. {ranking.scope()}"
    )


def draw_curve(ranking: Ranking, picture: Picture) -> None:
    """The score of ever longer prefixes of the ranking. Its slider gives a number of features."""
    findings, theme = ranking.findings, picture.theme
    steps, held_out = findings.panel_curve, findings.held_out
    picture.heading("Score against panel size")
    if not steps:
        picture.explain_empty(
            "The paper's protocol cuts the ranking at a fixed relevance, and scores no other size."
            if findings.p_value is None
            else "No panel sizes were compared: the study found nothing."
        )
        return
    sizes, scores = [step.size for step in steps], [step.score for step in steps]
    left, top, metric = MARGIN + AXIS_ROOM + 8, picture.y + 4, metric_name(held_out.metric)
    axes = picture.axes((left, top, picture.width - MARGIN - 8 - left, 240))
    axes.plot(sizes, scores, color=theme.accent, lw=1.5, label="Cross-validated")
    fills = [theme.accent if step.feature in ranking.chosen else theme.paper for step in steps]
    axes.scatter(sizes, scores, 40, fills, edgecolors=theme.accent, zorder=3)
    axes.axhspan(held_out.low, held_out.high, color=ORANGE, alpha=0.2, lw=0)
    axes.axhline(held_out.score, color=ORANGE, lw=1.5, label="Held-out score, 95% interval")
    axes.axhline(held_out.chance, color=theme.muted, lw=1, ls="--", label="Chance")
    axes.set(xlim=(sizes[0] - 0.5, sizes[-1] + 0.5), ylim=axes.get_ylim())
    axes.set(xlabel="Number of features", ylabel=capitalised(metric))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    for step in steps:
        tip = f"Down to {step.feature}\nSize {step.size}, {metric} {step.score:.3f}"
        picture.spots.append(Spot((around(picture.point(axes, step.size, step.score)),), tip))
    if ranking.adjustable:
        stops = {picture.point(axes, size, 0)[0]: float(size) for size in sizes}
        chosen = min(max(len(set(ranking.chosen) - set(findings.kept)), sizes[0] - 0.5), sizes[-1])
        axes.axvline(chosen, color=VERMILION, lw=2, label="Cut-off")
        picture.slider = Slider(x := picture.point(axes, chosen, 0)[0], top, top + 240, stops)
        picture.spots.append(Spot(((x - 5, top, 10, 240),), "Drag to move the cut-off"))
    picture.y = top + 240 + AXIS_ROOM - 8
    picture.key(*axes.get_legend_handles_labels())
    picture.caption(
        "Filled dots are selected. The size was chosen by the likelihood, which is steadier than "
        "this score. The curve's best point is optimistic; quote the held-out score."
    )


def _by_feature(ranking: Ranking, picture: Picture, widest: float) -> Axes:
    """Axes with a row for each feature, from the top down."""
    rows, top, theme = ranking.rows, picture.y + 6, picture.theme
    labels, label_width = picture.labels([row.name for row in rows], size=10)
    left, height = MARGIN + label_width + 12, ROW * max(len(rows), 1)
    width = max(min(widest, picture.width - MARGIN - 8 - left), 72)
    picture.fit(left + width + 8)
    axes = picture.axes((left, top, width, height))
    axes.set_yticks(range(len(rows)), [*map(picture.literal, labels)])
    axes.set_ylim(height / ROW - 0.5, -0.5)
    for index, (row, label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
        label.set_color(theme.ink if row.name in ranking.chosen else theme.muted)
        box = (MARGIN - 4, top + ROW * index, left + width - MARGIN + 8, ROW)
        picture.spots.append(Spot((box,), describe_feature(row), (row.name,)))
    picture.y = top + height + AXIS_ROOM - 8
    return axes


def _colour(ranking: Ranking, picture: Picture, row: Feature) -> Colour:
    if row.role == "kept":
        return ORANGE
    if row.name not in ranking.chosen:
        return picture.theme.faint
    unconfirmed = ranking.findings.tells_signals and not row.confirmed
    return _pale(picture) if unconfirmed else picture.theme.accent


def _pale(picture: Picture) -> Colour:
    return picture.tint(picture.theme.accent, 0.5)


def _role_legend(ranking: Ranking, picture: Picture) -> list[tuple[Sequence[Colour], str]]:
    legend: list[tuple[Sequence[Colour], str]] = [
        ([picture.theme.accent], "Selected"),
        ([picture.theme.faint], "Not selected"),
    ]
    if ranking.findings.tells_signals:
        legend[:1] = [
            ([picture.theme.accent], "Confirmed"),
            ([_pale(picture)], "Selected, not confirmed"),
        ]
    if ranking.findings.kept:
        legend.append(([ORANGE], "Kept covariate"))
    return legend
