"""A locus up close, in the manner of LocusZoom (Pruim et al., 2010)."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.kiedra.study.findings import Findings, Landscape, Locus
from orangecontrib.kiedra.study.summary import state_p
from orangecontrib.kiedra.views.marks import (
    AXIS_ROOM,
    BLUE,
    GREEN,
    MARGIN,
    ORANGE,
    ROW,
    SKY,
    VERMILION,
    Box,
    Spot,
    around,
    printable,
)

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Picture

HEIGHT_LABEL = r"$-\log_{10}\,p$"
_COLOURS = np.array([BLUE, SKY, GREEN, ORANGE, VERMILION])  # for each fifth of r squared
_HEIGHT, _NARROWEST = 140, 300
_MOST_TIPS = 60


def lead_of(locus: Locus) -> int:
    """The lead's place in its track."""
    return locus.track.names.index(locus.lead)


def credible_set(findings: Findings, lead: str) -> tuple[str, ...]:
    """Empty for a peak that is in no signal."""
    signals = (signal for signal in findings.signals if lead in signal.features)
    return next(((lead, *signal.stand_ins.get(lead, ())) for signal in signals), ())


def place_of(locus: Locus, at: int) -> str:
    """Such as ``7:1,074,154``, or what is known of that."""
    track = locus.track
    if track.placed:
        return f"{track.chromosome or '?'}:{track.positions[at]:,}"
    number = f"feature {track.positions[at]:,}"
    return f"chromosome {track.chromosome}, {number}" if track.chromosome else number


def describe_snp(locus: Locus, at: int) -> str:
    name, p = locus.track.names[at], state_p(10 ** -locus.track.heights[at])
    linkage = "" if name == locus.lead else f"\nr² = {locus.r2[at]:.2f} with {locus.lead}"
    return f"{name}\n{place_of(locus, at)}\n{p}, alone and unadjusted{linkage}"


def draw_loci(
    findings: Findings, landscape: Landscape, leads: Sequence[str], picture: Picture
) -> None:
    """The loci of these `leads`, side by side as far as there is room."""
    loci = [locus for locus in landscape.loci if locus.lead in leads]
    picture.heading(f"{'Loci' if len(loci) > 1 else 'Locus'} for {findings.target}")
    across = max(min(len(loci), int((picture.width - MARGIN) // _NARROWEST)), 1)
    step = (picture.width - MARGIN) / across
    for at, locus in enumerate(loci):
        left, top = MARGIN + AXIS_ROOM + at % across * step, picture.y + ROW + 4
        box = left, top, step - AXIS_ROOM - MARGIN, _HEIGHT
        _draw_locus(picture, box, locus, credible_set(findings, locus.lead), landscape.threshold)
        if at % across == across - 1 or at == len(loci) - 1:
            picture.y = top + _HEIGHT + AXIS_ROOM
    picture.y -= 10
    picture.legend([(_COLOURS.tolist(), "r² with the lead (diamond), from 0 to 1")])
    picture.caption(
        "Rings mark a signal's 95% credible set, which allows for the other signals; the p-values "
        "are each SNP's alone."
        if any(credible_set(findings, locus.lead) for locus in loci)
        else "A peak that is in no signal has no credible set."
    )


def _draw_locus(
    picture: Picture, box: Box, locus: Locus, credible: Sequence[str], threshold: float
) -> None:
    track, theme, lead = locus.track, picture.theme, lead_of(locus)
    x, y, r2 = np.array(track.positions, float), np.array(track.heights), np.array(locus.r2)
    label = "Feature number"
    if track.placed:
        x, label = x / 1e6, f"Chromosome {picture.shorten(track.chromosome or '?', 90)} (Mb)"
    axes, is_credible = picture.axes(box), np.isin(track.names, credible)
    order = np.argsort(r2, kind="stable")
    colours = _COLOURS[np.minimum((r2 * len(_COLOURS)).astype(int), len(_COLOURS) - 1)]
    axes.axhline(threshold, color=theme.muted, lw=0.8, ls="--")
    dots = partial(axes.scatter, clip_on=False, zorder=3)
    dots(x[order], y[order], 18, colours[order], edgecolors=theme.paper, linewidths=0.2)
    dots(x[is_credible], y[is_credible], 90, "none", edgecolors=theme.ink, linewidths=0.6)
    dots(x[lead], y[lead], 26, VERMILION, marker="D", edgecolors=theme.ink, linewidths=0.8)
    margin = 0.03 * np.ptp(x) or 1
    axes.set(xlim=(x[0] - margin, x[-1] + margin), ylim=(0, 1.1 * max(y.max(), threshold)))
    axes.set_xlabel(printable(label), parse_math=False)
    axes.set_ylabel(HEIGHT_LABEL)
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=5)

    note = f"credible set of {len(credible):,}" if credible else "no signal"
    name = picture.shorten(locus.lead, box[2] - picture.measure(note, 11))
    picture.text(box[0], box[1] - 12, f"{name}: {note}", size=11)
    for at in [*np.lexsort((y, is_credible))[-_MOST_TIPS:].tolist(), lead]:
        picture.spots.append(
            Spot((around(picture.point(axes, x[at], y[at])),), describe_snp(locus, at))
        )
