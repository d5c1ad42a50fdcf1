"""Pictures of dependencies: the network, the heat map and the spanning tree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.kiedra.study.findings import CoSelection, Feature, Interaction
from orangecontrib.kiedra.study.quoting import capitalised, describe_per, quote_effect
from orangecontrib.kiedra.study.summary import in_rank_order
from orangecontrib.kiedra.views.marks import MARGIN, ORANGE, ROW, Box, Point, Spot, around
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

_HUB, _STEP, _WIDE = 8, 24, 620
_CO_SELECTION_NOTE = (
    "Co-selection is how often the optimizer's model linked two features; it is not a test."
)


def draw_network(network: Network, picture: Picture) -> None:
    """A pair is a curve, and a larger set a hub."""
    (_draw_panel if network.layer == TESTED else _draw_ring)(network, picture)


def _draw_panel(network: Network, picture: Picture) -> None:
    """An arc diagram: each member has a row with its effect and its stand-ins."""
    findings, theme = network.findings, picture.theme
    picture.heading("The panel, its stand-ins and its dependencies")
    if not findings.discovered:
        picture.explain_empty(network.why_empty())
        return
    nodes = {node.name: node for node in network.nodes}
    sets = [link.features for link in network.links if kind_of(link) != "redundancy"]
    order = [*dict.fromkeys([*chain(*sets), *in_rank_order(findings, nodes)])]
    labels, label_width = picture.labels(order, min(170, picture.width / 3.5))
    longest = max((np.ptp([*map(order.index, x.features)]) for x in network.links), default=0)
    reach, top = min(30 + 9 * longest, 110) if longest else 0, picture.y + ROW
    left = MARGIN + reach + 8
    effects_at = left + label_width + 22
    pers = [describe_per(x) if (x := nodes[name].effect) else "" for name in order]
    # A narrow view leaves the contrasts to the tooltips.
    pers, per_width = picture.labels(pers, 170, 10) if picture.width >= _WIDE else ([], 0)
    stand_ins_at = effects_at + 78 + per_width
    stand_ins = findings.stand_ins
    picture.widen(stand_ins_at + 110 * any(stand_ins.values()))
    points = {name: np.array([left, top + _STEP * (at + 0.5)]) for at, name in enumerate(order)}

    def bend(link: Link, ends: list[np.ndarray]) -> np.ndarray:
        span = np.ptp([y for _, y in ends]) / (_STEP * longest)
        out = (0.15 + 0.75 * span**0.7) * (0.75 if kind_of(link) == "masking" else 1)
        return np.mean(ends, axis=0) - (reach * (2 * out if len(ends) == 2 else max(out, 0.4)), 0)

    has_sets = _draw_links(network, picture, points, bend)
    kinds = [node.effect.kind for node in network.nodes if node.effect]
    picture.text(
        effects_at, top - ROW / 2, capitalised(kinds[0]) if kinds else "", size=10, bold=True
    )
    picture.text(
        stand_ins_at, top - ROW / 2, "Stand-ins" * any(stand_ins.values()), size=10, bold=True
    )
    for name, label in zip(order, labels, strict=True):
        x, y = points[name]
        _node(network, picture, nodes[name], label, (x, y), leftwards=False)
        if effect := nodes[name].effect:
            sign = "▲" if effect.low > effect.none else "▼" if effect.high < effect.none else "◇"
            picture.text(effects_at, y, f"{sign} {quote_effect(effect).split()[0]}", size=11)
    for name, per in zip(order, pers, strict=False):
        picture.text(effects_at + 64, points[name][1], per, colour=theme.muted, size=10)
    for name in order:  # after all members, whose own rows are the ones to be outlined
        _stand_ins(picture, name, stand_ins.get(name, ()), (stand_ins_at, points[name][1]))
    picture.y = top + _STEP * len(order)
    roles: list[tuple[Sequence[Colour], str]] = [
        ([theme.ink], "Confirmed"),
        ([theme.faint], "Not confirmed"),
        *[([ORANGE], "Covariate")] * bool(findings.kept),
    ]
    notes = [
        "▲ raises and ▼ lowers the outcome, given the other members; ◇ is unclear." * bool(kinds),
        "A hub joins one set, and gives its size." * has_sets,
        "" if network.links else "No dependency within the panel was significant.",
    ]
    _end(network, picture, roles, " ".join(filter(None, notes)))


def _stand_ins(picture: Picture, member: str, names: Sequence[str], at: Point) -> None:
    """As many as fit on the line."""
    (x, y), end = at, picture.width - MARGIN
    for count, name in enumerate(names):
        label = picture.shorten(name, 100, size=10)
        width = picture.measure(label, 10) + 12
        if count and x + width > end - 26:
            picture.text(x, y, f"+{len(names) - count}", colour=picture.theme.muted, size=10)
            return
        picture.dots([(x + 3, y)], 3, picture.theme.paper, outline=picture.theme.muted)
        picture.text(x + 10, y, label, colour=picture.theme.muted, size=10)
        tip = f"{name}\nIt could take the place of {member}"
        picture.spots.append(Spot(((x - 2, y - ROW / 2, width + 2, ROW),), tip, (name,)))
        x += width + 8


def _draw_ring(network: Network, picture: Picture) -> None:
    """The paper's Fig. 7c."""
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
    for index, name in enumerate(network.names):
        # Even steps in height, not in angle, so that no two labels can meet.
        side, step = (1, index) if index < rows else (-1, 2 * rows - 1 - index)
        level = (2 * step + 1) / rows - 1
        points[name] = np.add(centre, (side * reach * math.sqrt(1 - level**2), level * height / 2))
    _draw_links(network, picture, points, lambda _, ends: 0.45 * centre + 0.55 * np.mean(ends, 0))
    for node, label in zip(network.nodes, labels, strict=True):
        x, y = points[node.name]
        _node(network, picture, node, label, (x, y), leftwards=x < centre[0])
    picture.y += height
    _end(network, picture, [([theme.faint], "Not selected")], "Stronger links are wider.")


def _draw_links(
    network: Network,
    picture: Picture,
    points: dict[str, np.ndarray],
    bend: Callable[[Link, list[np.ndarray]], np.ndarray],
) -> bool:
    """`bend` gives the point that pulls a link; tells whether there were hubs."""
    theme, peaks = picture.theme, network.peaks()
    hubs: list[tuple[Point, Link]] = []
    front_to_back = sorted(network.links, key=lambda link: _is_shaded(network, link))
    for link in reversed(front_to_back):
        ends = [point for name, point in points.items() if name in link.features]
        colour, width = _pen(network, picture, link, peaks)
        middle = bend(link, ends)
        if len(ends) == 2:
            curve = _curve(ends[0], middle, ends[1])
            picture.lines([curve], colour, width, dashed=kind_of(link) == "redundancy")
            _link_spot(picture, link, [around(point, 5) for point in curve[1:-1]])
            continue
        hub = _free_place(middle, [place for place, _ in hubs])
        hubs.append((hub, link))
        spokes = [_curve(end, np.array([hub[0], end[1]]), np.array(hub)) for end in ends]
        picture.lines(spokes, colour, width)
        _link_spot(picture, link, [around(point) for spoke in spokes for point in spoke[1:]])
    for hub, link in hubs:
        picture.dots([hub], _HUB, theme.colour_of(kind_of(link)), outline=theme.paper)
        picture.text(*hub, str(len(link.features)), "center", "white", 11, bold=True)
        _link_spot(picture, link, [around(hub, _HUB + 2)])
    return bool(hubs)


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
    others = [([theme.faint], "Not selected")] * (network.layer != TESTED)
    _end(network, picture, others, note)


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
    _end(network, picture, [([picture.theme.faint], "Not selected")], note)


def _begin(network: Network, picture: Picture, view: str) -> bool:
    subject = "Tested dependencies" if network.layer == TESTED else "Co-selection"
    picture.heading(f"{subject}: {view}")
    if not network.links:
        picture.explain_empty(network.why_empty())
    return bool(network.links)


def _end(
    network: Network, picture: Picture, others: Sequence[tuple[Sequence[Colour], str]], note: str
) -> None:
    legend: list[tuple[Sequence[Colour], str]] = []
    for kind, peak in network.peaks().items():
        scale = [_tint(picture, kind, share) for share in (0, 0.33, 0.67, 1)]
        legend.append((scale, f"{kind.capitalize()}, up to {format_strength(kind, peak)}"))
    picture.legend([*others, *legend])
    caveat = "" if network.layer == TESTED else _CO_SELECTION_NOTE
    picture.caption(" ".join(filter(None, [note, caveat, network.scope()])))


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
        return _tint(
            picture, link.kind, max(share, 0.5)
        ), 1.0 if link.kind == "redundancy" else 1.5 + share
    return _fill(network, picture, link, peaks), 0.7 + 3 * share**2


def _ink(network: Network, picture: Picture, node: Feature) -> str:
    return picture.theme.ink if node.name in network.findings.selected else picture.theme.muted


def _node(
    network: Network, picture: Picture, node: Feature, label: str, at: Point, leftwards: bool
) -> None:
    theme, (x, y) = picture.theme, at
    fill = theme.ink if node.name in network.findings.selected else theme.faint
    if network.layer == TESTED and network.findings.tells_signals:
        fill = ORANGE if node.role == "kept" else theme.ink if node.confirmed else theme.faint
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


def _curve(start: np.ndarray, pull: np.ndarray, end: np.ndarray) -> list[Point]:
    """Points about 8 apart on a quadratic Bézier curve."""
    length = math.dist(start, pull) + math.dist(pull, end)
    t = np.linspace(0, 1, max(6, int(length / 8)))[:, None]
    return [
        (x, y) for x, y in ((1 - t) ** 2 * start + 2 * t * (1 - t) * pull + t**2 * end).tolist()
    ]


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
