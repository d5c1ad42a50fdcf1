"""One self-contained page with a study's findings, figures and methods."""

import base64
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import jinja2

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import describe_stand_ins, format_p, summarise
from orangecontrib.kiedra.views.dependencies import draw_matrix, draw_network, draw_tree
from orangecontrib.kiedra.views.evidence import draw_evidence
from orangecontrib.kiedra.views.genome import draw_manhattan, draw_quantiles
from orangecontrib.kiedra.views.loci import draw_loci
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.methods import REFERENCE, describe_methods
from orangecontrib.kiedra.views.network import (
    CO_SELECTION,
    TESTED,
    build_network,
    format_strength,
    link_name,
    ranked_interactions,
)
from orangecontrib.kiedra.views.picture import Picture
from orangecontrib.kiedra.views.relevance import Ranking, draw_bars, draw_curve, draw_runs

_MOST_GRIDS, _MOST_LOCI = 4, 8
_MOST_TABLE_ROWS = 40

Drawing = Callable[[Picture], None]


def render_report(findings: Findings) -> str:
    """The text of report.html. It runs no script and loads no other file."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        p_value=format_p,
        link_name=link_name,
        stand_ins=describe_stand_ins,
        strength=lambda link: format_strength(link.kind, link.strength),
        svg=lambda picture: base64.b64encode(picture.encode("svg")).decode(),
    )
    interactions = ranked_interactions(findings)
    return environment.get_template("report.html.jinja").render(
        findings=findings,
        places={
            one.name: one.variant.place
            for one in findings.features
            if one.confirmed and one.variant and one.variant.place
        },
        summary=summarise(findings),
        interactions=interactions[:_MOST_TABLE_ROWS],
        genome=map(Picture, _genome(findings)),
        relevance=map(Picture, _relevance(findings)),
        tested=map(Picture, _tested(findings)),
        co_selection=[*map(Picture, _co_selection(findings))],
        methods=describe_methods(findings),
        reference=REFERENCE,
        settings=_flatten({**findings.settings, "seed": findings.seed}),
    )


def _genome(findings: Findings) -> Iterator[Drawing]:
    if landscape := findings.landscape:
        yield partial(draw_manhattan, findings, landscape)
        yield partial(draw_quantiles, findings, landscape)
        confirmed = findings.confirmed
        if leads := [locus.lead for locus in landscape.loci if locus.lead in confirmed]:
            yield partial(draw_loci, findings, landscape, leads[:_MOST_LOCI])


def _relevance(findings: Findings) -> Iterator[Drawing]:
    ranking = Ranking.of_panel(findings)
    yield partial(draw_bars, ranking)
    if any(run.weights for run in findings.runs):
        yield partial(draw_runs, ranking)
    if findings.panel_curve:
        yield partial(draw_curve, ranking)


def _tested(findings: Findings) -> Iterator[Drawing]:
    network = build_network(findings, TESTED)
    yield partial(draw_network, network)
    if network.links:
        yield partial(draw_matrix, network)
    for link in [link for link in ranked_interactions(findings) if link.cells][:_MOST_GRIDS]:
        yield partial(draw_evidence, link, findings.description, None)


def _co_selection(findings: Findings) -> Iterator[Drawing]:
    network = build_network(findings, CO_SELECTION)
    if network.links:
        yield from (partial(draw, network) for draw in (draw_network, draw_matrix, draw_tree))


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}: ")
        elif isinstance(value, list | tuple):
            yield prefix + name, ", ".join(map(str, value)) or "none"
        else:
            yield prefix + name, "not set" if value is None else str(value)


def _without_controls(value: Any) -> Any:
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value
