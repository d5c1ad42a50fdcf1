"""A study's figures, by the part of the report that shows them, and with names for their files."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.views.curves import curves
from orangecontrib.kiedra.views.dependencies import draw_matrix, draw_network, draw_tree
from orangecontrib.kiedra.views.evidence import draw_evidence
from orangecontrib.kiedra.views.forest import draw_forest
from orangecontrib.kiedra.views.genome import draw_manhattan, draw_quantiles
from orangecontrib.kiedra.views.loci import draw_loci
from orangecontrib.kiedra.views.network import (
    CO_SELECTION,
    TESTED,
    build_network,
    ranked_interactions,
)
from orangecontrib.kiedra.views.picture import Picture
from orangecontrib.kiedra.views.profiles import draw_markers
from orangecontrib.kiedra.views.relevance import Ranking, draw_bars, draw_curve, draw_runs
from orangecontrib.kiedra.views.tables import effect_rows, markers_in_order

_MOST_GRIDS, _MOST_LOCI, _MOST_MARKERS = 4, 8, 12
FIGURE_FILE = re.compile(
    r"(effects|(markers|grid)-\d|(test-)?(roc|calibration|kaplan-meier)|network|manhattan|qq|loci"
    r"|relevance|runs|panel-size|co-selection(-matrix|-tree)?)\.(svg|png)"
)

type Named = Iterator[tuple[str, Callable[[Picture], None]]]
type Figures = dict[str, dict[str, Picture]]


def figures_of(findings: Findings) -> Figures:
    parts = {
        "effects": _effects,
        "markers": _markers,
        "performance": curves,
        "interactions": _interactions,
        "genome": _genome,
        "search": _search,
    }
    return {
        part: {name: Picture(drawing) for name, drawing in drawings(findings)}
        for part, drawings in parts.items()
    }


def _effects(findings: Findings) -> Named:
    if effect_rows(findings):
        yield "effects", partial(draw_forest, findings)


def _markers(findings: Findings) -> Named:
    markers = [each for each in markers_in_order(findings) if each.name not in findings.kept]
    for page, start in enumerate(range(0, min(len(markers), 3 * _MOST_MARKERS), _MOST_MARKERS), 1):
        yield f"markers-{page}", partial(draw_markers, findings, markers[start:][:_MOST_MARKERS])


def _interactions(findings: Findings) -> Named:
    network = build_network(findings, TESTED)
    if network.links or any(findings.stand_ins.values()):
        yield "network", partial(draw_network, network)
    sets = [x for x in ranked_interactions(findings) if x.cells and x.kind != "redundancy"]
    for number, link in enumerate(sets[:_MOST_GRIDS], 1):
        yield f"grid-{number}", partial(draw_evidence, link, findings.description, None)


def _genome(findings: Findings) -> Named:
    if landscape := findings.landscape:
        yield "manhattan", partial(draw_manhattan, findings, landscape)
        yield "qq", partial(draw_quantiles, findings, landscape)
        confirmed = findings.confirmed
        if leads := [locus.lead for locus in landscape.loci if locus.lead in confirmed]:
            yield "loci", partial(draw_loci, findings, landscape, leads[:_MOST_LOCI])


def _search(findings: Findings) -> Named:
    ranking = Ranking.of_panel(findings)
    yield "relevance", partial(draw_bars, ranking)
    if any(run.weights for run in findings.runs):
        yield "runs", partial(draw_runs, ranking)
    if len(findings.panel_curve) > 1:
        yield "panel-size", partial(draw_curve, ranking)
    if (network := build_network(findings, CO_SELECTION)).links:
        yield "co-selection", partial(draw_network, network)
        if findings.p_value is None:  # the paper's own figures
            yield "co-selection-matrix", partial(draw_matrix, network)
            yield "co-selection-tree", partial(draw_tree, network)
