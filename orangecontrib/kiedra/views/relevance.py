"""Pictures of relevance: bars, the runs by features heat map, and score against panel size."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.summary import format_p, metric_name
from orangecontrib.kiedra.views.marks import GREEN, MARGIN, ORANGE, ROW, VERMILION, Slider, Spot
from orangecontrib.kiedra.views.network import describe_feature
from orangecontrib.kiedra.views.ranking import above, leading

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Colour, Picture

DEFAULT_ROWS = 25
_COLUMN_WIDTHS = {"Stability": 76, "p-value": 76, "ReliefF": 112}


@dataclass(frozen=True)
class Ranking:
    """What the pictures show: the rows, which features are chosen, and the cut-off if any."""

    findings: Findings
    rows: Sequence[Feature]
    chosen: Collection[str]
    cut_off: float | None = None
    relief: Mapping[str, float] | None = None
    sort_key: str | None = None

    @classmethod
    def of_panel(cls, findings: Findings) -> Ranking:
        return cls(findings, leading(findings, DEFAULT_ROWS), findings.selected)

    def scope(self) -> str:
        total = self.findings.feature_count
        return (
            f"Showing {len(self.rows):,} of {total:,} features." if len(self.rows) < total else ""
        )


def draw_bars(ranking: Ranking, picture: Picture) -> None:
    """A bar of relevance for each feature, beside its stability, p-value and ReliefF score."""
    rows, theme = ranking.rows, picture.theme
    picture.heading(f"Relevance to {ranking.findings.target}")
    if not ranking.findings.discovered:
        picture.caption("Nothing was found: this order may be due to chance alone.")
    columns = ["Stability"]
    columns += ["p-value"] if ranking.findings.p_value is not None else []
    columns += ["ReliefF"] if ranking.relief else []
    labels, label_width = picture.labels([row.name for row in rows])
    left = MARGIN + max(label_width, 56) + 10
    beside = 44 + sum(_COLUMN_WIDTHS[column] for column in columns)
    picture.widen(left + 130 + beside)
    span = picture.width - MARGIN - beside - left
    top = picture.y + ROW + 4
    bottom = top + ROW * len(rows)
    middles = [top + ROW * (index + 0.5) for index in range(len(rows))]

    _row_labels(ranking, picture, labels, left, top)
    _header(ranking, picture, "Name", MARGIN, left - 8)
    _header(ranking, picture, "Relevance", left, left + span + 44)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    picture.lines(
        [[(left + span * at, top), (left + span * at, bottom)] for at in ticks], theme.shade
    )
    for at in ticks[::2]:
        picture.text(left + span * at, bottom + 10, f"{at:g}", "center", theme.muted, 11)
    picture.boxes(
        [(left, y - 7, span * row.relevance, 14) for row, y in zip(rows, middles, strict=True)],
        [_colour(ranking, picture, row) for row in rows],
    )
    x = left + span + 44
    for row, y in zip(rows, middles, strict=True):
        picture.text(x, y, f"{row.relevance:.2f}", "right")
    for column in columns:
        start, x = x, x + _COLUMN_WIDTHS[column]
        _header(ranking, picture, column, start, x)
        for row, y in zip(rows, middles, strict=True):
            picture.text(x, y, _cell(ranking, row, column), "right")
    if ranking.relief:
        scores = [max(ranking.relief.get(row.name, 0.0), 0.0) for row in rows]
        unit = 48 / max(*ranking.relief.values(), 1e-12)
        picture.boxes(
            [(x - 98, y - 4, unit * score, 8) for score, y in zip(scores, middles, strict=True)],
            GREEN,
        )

    picture.y = bottom + ROW
    legend = _role_legend(ranking, picture)
    if ranking.cut_off is not None:
        stops = {left + span * step / 100: step / 100 for step in range(101)}
        _slider(picture, Slider(left + span * ranking.cut_off, top - 2, bottom + 2, stops))
        # A panel also asks for evidence, so it need not hold everything beyond its weakest member.
        clean = {*above(ranking.findings, ranking.cut_off)} <= {*ranking.chosen}
        label = "Cut-off" if clean else "Lowest selected"
        legend.append(([VERMILION], f"{label}, {ranking.cut_off:.2f}"))
    picture.legend(legend)
    picture.caption(
        "Relevance: mean weight over the runs. Stability: share of runs that chose the feature. "
        f"{ranking.scope()}"
    )


def draw_runs(ranking: Ranking, picture: Picture) -> None:
    """The weights of each run's best candidate (the paper's Fig. 7b, with runs across)."""
    runs, rows, theme = ranking.findings.runs, ranking.rows, picture.theme
    picture.heading("Features chosen in each run")
    if not runs:
        picture.explain_empty("These findings hold no runs.")
        return
    labels, label_width = picture.labels([row.name for row in rows])
    left, top = MARGIN + label_width + 10, picture.y
    picture.widen(left + 2 * len(runs) + 8)
    step = min(36.0, (picture.width - MARGIN - 8 - left) / len(runs))
    picture.fit(left + step * len(runs) + 8)
    gap = 1 if step > 5 else 0
    bottom = top + ROW * len(rows)
    _row_labels(ranking, picture, labels, left, top)

    cells, colours = [], []
    for index, row in enumerate(rows):
        for number, run in enumerate(runs):
            if weight := run.weights.get(row.name):
                box = (left + number * step, top + index * ROW + 0.5, step - gap, ROW - 1)
                cells.append(box)
                strength = weight if run.counted else 0.3 * weight
                colours.append(picture.tint(_colour(ranking, picture, row), strength))
                tip = (
                    f"{row.name}\nWeight {weight:.2g} in run {number + 1}\n"
                    f"The run's held-out score: {run.held_out_score:.2f}"
                )
                picture.spots.append(Spot((box,), tip, (row.name,)))
    picture.boxes(cells, colours)
    picture.boxes([(left, top, step * len(runs), bottom - top)], "none", outline=theme.faint)
    uncounted = [number for number, run in enumerate(runs) if not run.counted]
    picture.boxes([(left + at * step, bottom + 2, step - gap, 4) for at in uncounted], theme.ink)
    for tick in _whole_ticks(picture, 1, len(runs)):
        picture.text(left + (tick - 0.5) * step, bottom + 15, str(tick), "center", theme.muted, 11)
    picture.text(left + step * len(runs) / 2, bottom + 32, "Run", "center")

    picture.y = bottom + 2 * ROW
    legend = _role_legend(ranking, picture)
    if uncounted:
        legend.append(([theme.ink], "Run not counted: score too low"))
    picture.legend(legend)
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
    scores = [step.score for step in steps]
    levels = [*scores, held_out.chance, held_out.low, held_out.high]
    ticks = picture.ticks(min(levels), max(levels) + 1e-3)
    left, right, top, bottom = MARGIN + 56, picture.width - MARGIN - 8, picture.y, picture.y + 260
    first, last = steps[0].size, steps[-1].size

    def x_of(size: float) -> float:
        return left + (right - left) * (size - first + 0.5) / (last - first + 1)

    def y_of(score: float) -> float:
        return bottom - (bottom - top) * (score - ticks[0]) / (ticks[-1] - ticks[0])

    def across(score: float) -> list[tuple[float, float]]:
        return [(left, y_of(score)), (right, y_of(score))]

    picture.lines([across(tick) for tick in ticks], theme.shade)
    for tick in ticks:
        picture.text(left - 6, y_of(tick), f"{round(tick, 6):g}", "right", theme.muted, 11)
    for size in _whole_ticks(picture, first, last):
        picture.text(x_of(size), bottom + 12, str(size), "center", theme.muted, 11)
    metric = metric_name(held_out.metric)
    picture.text(
        MARGIN + 6, (top + bottom) / 2, metric[0].upper() + metric[1:], "center", upright=True
    )
    picture.text((left + right) / 2, bottom + 30, "Number of features", "center")
    band = picture.tint(ORANGE, 0.25)
    band_top = y_of(held_out.high)
    picture.boxes([(left, band_top, right - left, y_of(held_out.low) - band_top)], band)
    picture.lines([across(held_out.score)], ORANGE, 1.5)
    picture.lines([across(held_out.chance)], theme.muted, dashed=True)
    points = [(x_of(step.size), y_of(step.score)) for step in steps]
    picture.lines([points], theme.accent, 1.5)
    fills = [theme.accent if step.feature in ranking.chosen else theme.paper for step in steps]
    picture.dots(points, 3.5, fills, outline=theme.accent)
    for step, (x, y) in zip(steps, points, strict=True):
        tip = f"Down to {step.feature}\nSize {step.size}, {metric} {step.score:.3f}"
        picture.spots.append(Spot(((x - 6, y - 6, 12, 12),), tip))

    stops = {x_of(step.size): float(step.size) for step in steps}
    chosen = len(set(ranking.chosen) - set(findings.kept))
    picture.y = bottom + 2 * ROW
    legend: list[tuple[Sequence[Colour], str]] = [
        ([theme.accent], "Cross-validated"),
        ([band, ORANGE, band], "Held-out score, 95% interval"),
        ([theme.muted], "Chance"),
    ]
    if ranking.cut_off is not None:
        _slider(picture, Slider(x_of(min(max(chosen, first - 0.5), last)), top, bottom, stops))
        legend.append(([VERMILION], "Cut-off"))
    picture.legend(legend)
    picture.caption(
        "Filled dots are selected. The size was chosen by the likelihood, which is steadier than "
        "this score. The curve's best point is optimistic; quote the held-out score."
    )


def _whole_ticks(picture: Picture, first: int, last: int) -> list[int]:
    if last - first < 12:
        return list(range(first, last + 1))
    return [int(tick) for tick in picture.ticks(first, last, whole=True) if first <= tick <= last]


def _row_labels(
    ranking: Ranking, picture: Picture, labels: list[str], left: float, top: float
) -> None:
    theme = picture.theme
    for index, (row, label) in enumerate(zip(ranking.rows, labels, strict=True)):
        y = top + ROW * index
        colour = theme.ink if row.name in ranking.chosen else theme.muted
        picture.text(left - 8, y + ROW / 2, label, "right", colour)
        box = (MARGIN - 4, y, picture.width - 2 * MARGIN + 8, ROW)
        picture.spots.append(Spot((box,), describe_feature(row), (row.name,)))


def _header(ranking: Ranking, picture: Picture, key: str, left: float, right: float) -> None:
    bold = key == ranking.sort_key
    y = picture.y + ROW / 2
    if key == "Relevance":
        picture.text(left, y, key, bold=bold)
    else:
        picture.text(right, y, key, "right", bold=bold)
    picture.lines([[(left, y + 10), (right, y + 10)]], picture.theme.faint)
    if ranking.sort_key is not None:
        box = (left, picture.y, right - left, ROW)
        picture.spots.append(Spot((box,), f"Sort by {key}", sort_key=key))


def _cell(ranking: Ranking, row: Feature, column: str) -> str:
    if column == "Stability":
        return f"{row.stability:.0%}"
    if column == "p-value":
        return format_p(row.p_value) if row.role == "candidate" else row.role
    score = (ranking.relief or {}).get(row.name)
    return "–" if score is None else f"{score:z.3f}"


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


def _slider(picture: Picture, slider: Slider) -> None:
    picture.slider = slider
    picture.lines([[(slider.x, slider.top), (slider.x, slider.bottom)]], VERMILION, 2)
    picture.dots([(slider.x, slider.top)], 4, VERMILION)
    box = (slider.x - 5, slider.top - 4, 10, slider.bottom - slider.top + 4)
    picture.spots.append(Spot((box,), "Drag to move the cut-off"))
