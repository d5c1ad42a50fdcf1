"""Pictures of dependencies: the network, the heat map and the spanning tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import ConvexHull

from orangecontrib.kiedra.study.findings import CoSelection, Feature, Interaction
from orangecontrib.kiedra.views.marks import MARGIN, ROW, Box, Point, Spot
from orangecontrib.kiedra.views.network import (
    TESTED,
    Link,
    Network,
    describe_feature,
    describe_link,
    format_strength,
    kind_of,
    strength_of,
)

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Colour, Picture

_HUB = 8
_CO_SELECTION_NOTE = (
    "Co-selection is how often the optimizer's model linked two features; it is not a test."
)


def draw_network(network: Network, picture: Picture) -> None:
    """Features on a ring; a pair is a curve, and a larger set an area with a hub (Fig. 7c)."""
    if not _begin(network, picture, "network"):
        return
    theme = picture.theme
    labels, label_width = picture.labels(network.names, max(90, min(180, picture.width / 4)))
    picture.widen(MARGIN + 2 * (label_width + 14) + 130)
    rows = math.ceil(len(labels) / 2)
    height = max(300, 26 * rows)
    centre = np.array([picture.width / 2, picture.y + height / 2])
    reach = min(picture.width / 2 - MARGIN - label_width - 14, 0.7 * height)
    points = {}
    for index, name in enumerate(_ring_order(network)):
        # Even steps in height, not in angle, so that no two labels can meet.
        side, step = (1, index) if index < rows else (-1, 2 * rows - 1 - index)
        level = (2 * step + 1) / rows - 1
        points[name] = np.add(centre, (side * reach * math.sqrt(1 - level**2), level * height / 2))

    peaks = network.peaks()
    hubs: list[tuple[Point, Link]] = []
    front_to_back = sorted(network.links, key=lambda link: _is_shaded(network, link))
    for link in reversed(front_to_back):
        ends = [point for name, point in points.items() if name in link.features]
        colour, width = _pen(network, picture, link, peaks)
        # A pair that both acts together and masks has two curves.
        middle = centre + (0.25 if kind_of(link) == "masking" else 0.55) * (
            np.mean(ends, axis=0) - centre
        )
        if len(ends) == 2:
            curve = _curve(ends[0], middle, ends[1])
            picture.lines([curve], colour, width, dashed=kind_of(link) == "redundancy")
            _link_spot(picture, link, [_around(point, 5) for point in curve[1:-1]])
            continue
        hub = _free_place(middle, [place for place, _ in hubs])
        hubs.append((hub, link))
        wash = picture.tint(theme.colour_of(kind_of(link)), 0.12)
        picture.lines([_envelope([*ends, np.array(hub)])], "none", fill=wash)
        spokes = [_curve(end, (end + hub) / 2, np.array(hub)) for end in ends]
        picture.lines(spokes, colour, width / 2 + 0.5)
        _link_spot(picture, link, [_around(point, 4) for spoke in spokes for point in spoke[1:]])
    for hub, link in hubs:
        picture.dots([hub], _HUB, theme.colour_of(kind_of(link)), outline=theme.paper)
        picture.text(*hub, str(len(link.features)), "center", "white", 11, bold=True)
        _link_spot(picture, link, [_around(hub, _HUB + 2)])
    for node, label in zip(network.nodes, labels, strict=True):
        x, y = points[node.name]
        _node(network, picture, node, label, (x, y), leftwards=x < centre[0])
    picture.y += height
    sets = "A tinted area is one set; its hub gives the number of features. " if hubs else ""
    _end(network, picture, theme.faint, f"{sets}Stronger links are wider.")


def draw_matrix(network: Network, picture: Picture) -> None:
    """The symmetric heat map of links (Fig. 6), with features outside the panel shaded."""
    if not _begin(network, picture, "heat map"):
        return
    theme, count = picture.theme, len(network.nodes)
    labels, label_width = picture.labels(network.names, 150)
    left, top = MARGIN + label_width + 8, picture.y
    step = max(15.0, min(32.0, (picture.width - MARGIN - left) / count, max(400 / count, 18)))
    side = step * count
    picture.fit(left + side)
    relevant = step * sum(name in network.findings.selected for name in network.names)
    picture.boxes([(left, top, side, side)], theme.shade)
    picture.boxes([(left, top, relevant, relevant)], theme.paper)

    peaks = network.peaks()
    cells: dict[Box, Link] = {}
    for first, second, link in network.pairs():
        for row, column in ((first, second), (second, first)):
            cells.setdefault((left + column * step, top + row * step, step, step), link)
    picture.boxes(list(cells), [_fill(network, picture, link, peaks) for link in cells.values()])
    for box, link in cells.items():
        _link_spot(picture, link, [box])
        if len(link.features) > 2:
            picture.text(
                box[0] + step / 2, box[1] + step / 2, str(len(link.features)), "center", size=10
            )
    rules = [index * step for index in range(count + 1)]
    picture.lines(
        [[(left + at, top), (left + at, top + side)] for at in rules]
        + [[(left, top + at), (left + side, top + at)] for at in rules]
        + [[(left, top), (left + side, top + side)]],
        theme.faint,
        0.4,
    )
    for at, node, label in zip(rules, network.nodes, labels, strict=False):
        colour = _ink(network, picture, node)
        picture.text(left - 6, top + at + step / 2, label, "right", colour)
        picture.text(left + at + step / 2, top + side + 6, label, "right", colour, upright=True)
        boxes = (
            (MARGIN - 2, top + at, label_width + 8, step),
            (left + at, top + side + 2, step, label_width + 8),
        )
        picture.spots.append(Spot(boxes, describe_feature(node), (node.name,)))
    picture.y = top + side + label_width + 10
    has_sets = any(len(link.features) > 2 for link in cells.values())
    note = "A number is the size of the set that the two belong to." if has_sets else ""
    _end(network, picture, theme.shade if network.layer == TESTED else theme.faint, note)


def draw_tree(network: Network, picture: Picture) -> None:
    """The spanning tree of co-selection (Fig. 7d), a row for each feature."""
    import networkx as nx

    branches = [link for link in network.links if isinstance(link, CoSelection) and link.in_tree]
    network = replace(network, links=tuple(branches))
    if not _begin(network, picture, "spanning tree"):
        return
    forest = nx.Graph()
    for link in branches:
        forest.add_edge(*link.features, link=link)
    # Each tree hangs from its most relevant feature.
    rows: dict[str, tuple[int, str | None]] = {}
    for root in network.names:
        if root in forest and root not in rows:
            rows[root] = (0, None)
            for above, name in nx.dfs_edges(forest, root):
                rows[name] = (rows[above][0] + 1, above)
    points = {
        name: (MARGIN + 8 + 32.0 * depth, picture.y + 24.0 * index + 10)
        for index, (name, (depth, _)) in enumerate(rows.items())
    }
    peaks = network.peaks()
    nodes = {node.name: node for node in network.nodes}
    for name, (_, parent) in rows.items():
        if parent is not None:
            (x0, y0), (x1, y1) = points[parent], points[name]
            link = forest.edges[parent, name]["link"]
            picture.lines([[(x0, y0), (x0, y1)]], picture.theme.faint)
            picture.lines([[(x0, y1), (x1, y1)]], *_pen(network, picture, link, peaks))
            _link_spot(picture, link, [(x0, y1 - 6, x1 - x0, 12)])
    picture.fit(0)
    for name, (_, parent) in rows.items():
        label = picture.shorten(name, 220)
        _node(network, picture, nodes[name], label, points[name], leftwards=False)
        x, y = points[name][0] + 20 + picture.measure(label), points[name][1]
        if parent is not None:
            share = f"{strength_of(forest.edges[parent, name]['link']):.0%}"
            picture.text(x, y, share, colour=picture.theme.muted, size=10)
        picture.widen(x + 32)
    picture.y += 24 * len(rows)
    note = "A percentage is the share of runs that linked a feature to the one it hangs from."
    _end(network, picture, picture.theme.faint, note)


def _begin(network: Network, picture: Picture, view: str) -> bool:
    subject = "Tested dependencies" if network.layer == TESTED else "Co-selection"
    picture.heading(f"{subject}: {view}")
    if not network.links:
        picture.explain_empty(network.why_empty())
    return bool(network.links)


def _end(network: Network, picture: Picture, unselected: str, note: str) -> None:
    legend: list[tuple[Sequence[Colour], str]] = []
    for kind, peak in network.peaks().items():
        scale = [_tint(picture, kind, share) for share in (0, 0.33, 0.67, 1)]
        legend.append((scale, f"{kind.capitalize()}, up to {format_strength(kind, peak)}"))
    picture.legend([*legend, ([unselected], "Not selected")])
    caveat = "" if network.layer == TESTED else _CO_SELECTION_NOTE
    picture.caption(" ".join(filter(None, [note, caveat, network.scope()])))


def _ring_order(network: Network) -> list[str]:
    """Members of a tested set sit side by side."""
    linked = [name for link in network.links for name in link.features]
    return list(dict.fromkeys((linked if network.layer == TESTED else []) + network.names))


def _tint(picture: Picture, kind: str, share: float) -> Colour:
    return picture.tint(picture.theme.colour_of(kind), 0.2 + 0.7 * share)


def _is_shaded(network: Network, link: Link) -> bool:
    """Co-selection is read with relevance: outside the panel it is taken for chance."""
    return isinstance(link, CoSelection) and not {*link.features} <= {*network.findings.selected}


def _fill(network: Network, picture: Picture, link: Link, peaks: dict[str, float]) -> Colour:
    share = strength_of(link) / peaks[kind_of(link)]
    if _is_shaded(network, link):
        return picture.tint(picture.theme.muted, 0.08 + 0.5 * share**2)
    return _tint(picture, kind_of(link), share)


def _pen(
    network: Network, picture: Picture, link: Link, peaks: dict[str, float]
) -> tuple[Colour, float]:
    share = strength_of(link) / peaks[kind_of(link)]
    if isinstance(link, Interaction):
        return _tint(picture, link.kind, max(share, 0.5)), 1.5 + 3 * share
    return _fill(network, picture, link, peaks), 0.7 + 3 * share**2


def _ink(network: Network, picture: Picture, node: Feature) -> str:
    return picture.theme.ink if node.name in network.findings.selected else picture.theme.muted


def _node(
    network: Network, picture: Picture, node: Feature, label: str, at: Point, leftwards: bool
) -> None:
    theme, (x, y) = picture.theme, at
    fill = theme.ink if node.name in network.findings.selected else theme.faint
    picture.dots([at], 6, fill, outline=theme.paper)
    ink, width = _ink(network, picture, node), picture.measure(label) + 22
    if leftwards:
        picture.text(x - 11, y, label, "right", ink)
    else:
        picture.text(x + 11, y, label, "left", ink)
    box = (x + 8 - width if leftwards else x - 8, y - ROW / 2, width, ROW)
    picture.spots.append(Spot((box,), describe_feature(node), (node.name,)))


def _link_spot(picture: Picture, link: Link, boxes: list[Box]) -> None:
    tested = link if isinstance(link, Interaction) else None
    picture.spots.append(Spot(tuple(boxes), describe_link(link), link.features, tested))


def _around(point: Point, reach: float) -> Box:
    return (point[0] - reach, point[1] - reach, 2 * reach, 2 * reach)


def _curve(start: np.ndarray, pull: np.ndarray, end: np.ndarray) -> list[Point]:
    """Points about 8 apart on a quadratic Bézier curve."""
    length = math.dist(start, pull) + math.dist(pull, end)
    t = np.linspace(0, 1, max(6, int(length / 8)))[:, None]
    return [
        (x, y) for x, y in ((1 - t) ** 2 * start + 2 * t * (1 - t) * pull + t**2 * end).tolist()
    ]


def _envelope(points: list[np.ndarray]) -> list[Point]:
    """The outline of a band drawn tight around `points`."""
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    circle = (_HUB + 2) * np.column_stack([np.cos(angles), np.sin(angles)])
    rims = np.concatenate([point + circle for point in points])
    return [(x, y) for x, y in rims[ConvexHull(rims).vertices].tolist()]


def _free_place(wanted: np.ndarray, taken: list[Point]) -> Point:
    """The first point of a spiral around `wanted` that is clear of the other hubs."""
    place, turn = (wanted[0], wanted[1]), 0
    while any(math.dist(place, other) < 2.5 * _HUB for other in taken):
        turn += 1
        radius = _HUB * math.sqrt(turn)
        place = (
            wanted[0] + radius * math.cos(2.4 * turn),
            wanted[1] + radius * math.sin(2.4 * turn),
        )
    return place
