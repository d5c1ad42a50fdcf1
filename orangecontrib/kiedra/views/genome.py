"""The whole genome's p-values: the Manhattan plot and the quantile-quantile plot."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from orangecontrib.kiedra.study.findings import Findings, Interaction, Landscape
from orangecontrib.kiedra.study.summary import join_names
from orangecontrib.kiedra.views.loci import HEIGHT_LABEL, describe_snp, lead_of
from orangecontrib.kiedra.views.marks import (
    AXIS_ROOM,
    MARGIN,
    ORANGE,
    Box,
    Point,
    Spot,
    around,
    printable,
)
from orangecontrib.kiedra.views.network import describe_link, ranked_interactions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from orangecontrib.kiedra.views.picture import Picture

_HEIGHT, _ARC_ROOM = 210, 44
_MOST_ARCS = 20
_LABEL_SIZE = 9


def why_no_landscape(findings: Findings) -> str:
    """Empty if there is one."""
    if findings.landscape:
        return ""
    if findings.p_value is None:
        return "The paper's protocol tests no SNP; choose the Default preset in Kiedra."
    return "This study has no SNPs to plot; open a genotype file in Study Data."


def draw_manhattan(findings: Findings, landscape: Landscape, picture: Picture) -> None:
    """Every SNP's own p-value along the genome, with the signals and their interactions."""
    theme, tracks = picture.theme, landscape.tracks
    leads = {locus.lead: (locus, lead_of(locus)) for locus in landscape.loci}
    links = [
        link
        for link in ranked_interactions(findings)
        if link.kind != "redundancy" and len(leads.keys() & set(link.features)) > 1
    ]
    picture.heading(f"Association with {findings.target}")
    top, left = picture.y + (_ARC_ROOM if links else 4), MARGIN + AXIS_ROOM
    axes = picture.axes((left, top, picture.width - MARGIN - left, _HEIGHT))
    alongs = [np.add(track.positions, track.offset) for track in tracks]
    for at, (track, along) in enumerate(zip(tracks, alongs, strict=True)):
        colour = theme.faint if at % 2 else theme.accent
        axes.plot(along, track.heights, "o", ms=3.2, mew=0, color=colour)
    windows = {
        name: np.add(each.track.positions, each.track.offset) for name, (each, _) in leads.items()
    }
    end = max(along[-1] for along in [*alongs, *windows.values()]) + 1
    highest = max(landscape.threshold, landscape.quantiles[0])
    axes.axhline(landscape.threshold, color=theme.muted, lw=0.8, ls="--")
    axes.set(xlim=(-0.01 * end, 1.01 * end), ylim=(0, 1.15 * highest), ylabel=HEIGHT_LABEL)
    _name_chromosomes(picture, axes, landscape, alongs)

    points = {
        name: picture.point(axes, windows[name][at], locus.track.heights[at])
        for name, (locus, at) in leads.items()
    }
    # A click anywhere over a window means the nearest lead.
    for name, (x, y) in points.items():
        low, high = (picture.point(axes, windows[name][at], 0)[0] for at in (0, -1))
        middles = [(x + other) / 2 for other, _ in points.values()]
        low = max([min(low, x - 6), *(each for each in middles if each < x)])
        high = min([max(high, x + 6), *(each for each in middles if each > x)])
        # A lead's first spot is the one that is outlined when it is picked.
        for box in (x - 6, y - 6, 12, 12), (low, top, high - low, _HEIGHT):
            picture.spots.append(Spot((box,), describe_snp(*leads[name]), (name,)))
    _draw_arcs(picture, links[:_MOST_ARCS], points, top)
    confirmed = set(findings.confirmed)
    members = {name: point for name, point in points.items() if name in confirmed}
    floor = picture.point(axes, 0, landscape.threshold)[1]
    dots = [
        picture.point(axes, x, y)
        for track, along in zip(tracks, alongs, strict=True)
        for x, y in zip(along, track.heights, strict=True)
        if y > landscape.threshold
    ]
    labels = _label(picture, members, dots, (left, top, picture.width - MARGIN - left, floor - top))
    picture.dots(list(members.values()), 3.4, ORANGE, theme.ink)
    for name, point in members.items():
        boxes = around(point), *labels.get(name, ())
        picture.spots.append(Spot(boxes, describe_snp(*leads[name]), (name,)))

    picture.y = top + _HEIGHT + AXIS_ROOM - 10
    kinds = dict.fromkeys(link.kind for link in links[:_MOST_ARCS])
    if members:
        arcs = [([theme.colour_of(kind)], kind.capitalize()) for kind in kinds]
        picture.legend([([ORANGE], "Lead SNP of a signal"), *arcs])
    else:
        picture.y += 12
    picture.caption(
        f"Each SNP's additive effect{_given(findings)}. The dashed line is Bonferroni's "
        f"threshold for {landscape.snps:,} SNPs. A signal can lie below it: it may act with other "
        "SNPs, or show only beside them."
        + (f" The arcs are {_MOST_ARCS} of {len(links)}." if len(links) > _MOST_ARCS else "")
    )


def draw_quantiles(findings: Findings, landscape: Landscape, picture: Picture) -> None:
    """The p-values in order against those of chance, whose kth of n is Beta(k, n + 1 - k)."""
    theme, ranks, left = picture.theme, np.array(landscape.ranks), MARGIN + AXIS_ROOM
    side = min(300, picture.width - MARGIN - left)
    picture.fit(left + side)
    picture.heading(f"Quantiles of the p-values for {findings.target}")
    top = picture.y + 4
    axes = picture.axes((left, top, side, 0.8 * side))
    low, expected, high = (
        -np.log10(betaincinv(ranks, landscape.snps + 1 - ranks, share))
        for share in (0.975, 0.5, 0.025)
    )
    axes.fill_between(expected, low, high, color=theme.faint, alpha=0.5, lw=0)
    axes.plot(expected, expected, color=theme.muted, lw=0.8)
    axes.plot(expected, landscape.quantiles, "o", ms=3.2, mew=0, color=theme.accent)
    axes.set(xlabel=f"Expected {HEIGHT_LABEL}", ylabel=f"Observed {HEIGHT_LABEL}")
    axes.set(xlim=(0, 1.04 * expected[0]), ylim=(0, 1.05 * max(high[0], landscape.quantiles[0])))
    picture.text(left + 12, top + 10, f"λ = {landscape.inflation:.2f}")
    picture.y = top + 0.8 * side + AXIS_ROOM
    picture.caption(
        f"{landscape.snps:,} SNPs{_given(findings)}. The band is the 95% range for "
        "independent SNPs with no effect. Real effects raise the inflation factor, λ, too."
    )


def _given(findings: Findings) -> str:
    parts = ["the covariates"] * bool(findings.kept)
    parts += ["relatedness", "ancestry"] * bool(findings.kinship)
    return f", given {join_names(parts)}" if parts else ""


def _name_chromosomes(
    picture: Picture, axes: Axes, landscape: Landscape, alongs: list[np.ndarray]
) -> None:
    """As many as there is room for. A table with no map has its columns' numbers instead."""
    if [(track.chromosome, track.placed) for track in landscape.tracks] == [("", False)]:
        offset, last = landscape.tracks[0].offset, landscape.tracks[0].positions[-1]
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10], integer=True)
        round_numbers = axes.xaxis.get_major_locator().tick_values(1, last)
        numbers = [tick for tick in round_numbers if -offset <= tick <= last]
        axes.set_xticks(np.add(numbers, offset), [f"{number:,.0f}" for number in numbers])
        axes.set_xlabel("Feature number")
        return
    ticks, taken = {}, 0.0
    for track, along in zip(landscape.tracks, alongs, strict=True):
        name, middle = picture.shorten(track.chromosome or "?", 70), (along[0] + along[-1]) / 2
        x, half = picture.point(axes, middle, 0)[0], picture.measure(name, 10) / 2
        if x - half > taken + 2:
            ticks[middle], taken = printable(name), x + half
    axes.set_xticks(list(ticks), list(ticks.values()), parse_math=False)
    axes.set_xlabel("Chromosome")


def _draw_arcs(
    picture: Picture, links: list[Interaction], points: Mapping[str, Point], top: float
) -> None:
    """Above the plot, from each member of a set to the next, with a line down to each."""
    turn = np.linspace(0, np.pi, 41)
    for link in reversed(links):
        members = [name for name in link.features if name in points]
        feet, arcs = sorted(points[name] for name in members), []
        for (start, _), (stop, _) in pairwise(feet):
            # A pair that is of both kinds has two arcs, one within the other.
            rise = (0.4 + 0.6 * (stop - start) / picture.width) * (_ARC_ROOM - 4)
            rise *= 1 if link.kind == "synergy" else 0.7
            xs = (start + stop) / 2 - (stop - start) / 2 * np.cos(turn)
            arcs.append(list(zip(xs.tolist(), (top - rise * np.sin(turn)).tolist(), strict=True)))
        colour = picture.theme.colour_of(link.kind)
        picture.lines([[(x, top), (x, y)] for x, y in feet], picture.tint(colour, 0.45), 0.6)
        picture.lines(arcs, colour, 1.4)
        boxes = tuple(
            (x0 - 2, min(y0, y1) - 2, x1 - x0 + 4, abs(y1 - y0) + 4)
            for arc in arcs
            for (x0, y0), (x1, y1) in pairwise(arc[::2])
        )
        picture.spots.append(Spot(boxes, describe_link(link), tuple(members), link))


def _label(
    picture: Picture, points: Mapping[str, Point], dots: list[Point], room: Box
) -> dict[str, tuple[Box]]:
    """Name each point at the nearest free place above it within `room`, if there is one."""
    taken, labels = np.reshape([*map(around, [*points.values(), *dots])], (-1, 4)), {}
    left, top, width, height = room
    for name, (x, y) in points.items():
        text = picture.shorten(name, 130)
        wide, high = picture.measure(text, _LABEL_SIZE) + 2, _LABEL_SIZE + 2.0
        places = (
            (start, float(level), wide, high)
            for level in np.arange(min(y - 6, top + height - 2) - high, top - 4, -high / 2)
            for start in (x - wide / 2, x + 5, x - wide - 5, x + 20, x - wide - 20)
            if left + 2 <= start <= left + width - wide
        )
        box = next((box for box in places if not _overlaps(box, taken)), None)
        if box is None:
            continue
        taken = np.vstack([taken, box])
        labels[name] = (box,)
        foot = min(max(x, box[0]), box[0] + wide), box[1] + high
        if math.dist((x, y), foot) > 9:
            picture.lines([[(x, y), foot]], picture.theme.muted, 0.5)
    picture.boxes([box for (box,) in labels.values()], picture.tint(picture.theme.paper, 0.8))
    for name, ((x, y, wide, high),) in labels.items():
        picture.text(
            x + wide / 2, y + high / 2, picture.shorten(name, 130), "center", size=_LABEL_SIZE
        )
    return labels


def _overlaps(box: Box, others: np.ndarray) -> bool:
    corner, size = np.array(box[:2]), np.array(box[2:])
    meet = (corner < others[:, :2] + others[:, 2:]) & (others[:, :2] < corner + size)
    return bool(meet.all(axis=1).any())
