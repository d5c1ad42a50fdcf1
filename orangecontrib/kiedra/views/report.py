"""One self-contained page with a study's findings, figures and methods."""

import base64
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import describe_stand_ins, format_p, summarise
from orangecontrib.kiedra.views import tables
from orangecontrib.kiedra.views.figures import Figures, figures_of
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.methods import REFERENCE, describe_methods
from orangecontrib.kiedra.views.network import format_strength, link_name, panel_interactions
from orangecontrib.kiedra.views.provenance import Provenance

_MOST_TABLE_ROWS = 40


def render_report(
    findings: Findings, provenance: Provenance | None = None, figures: Figures | None = None
) -> str:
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
        svg=lambda picture: base64.b64encode(picture.svg).decode(),
    )
    return environment.get_template("report.html.jinja").render(
        findings=findings,
        places={
            one.name: one.variant.place
            for one in findings.features
            if one.confirmed and one.variant and one.variant.place
        },
        summary=summarise(findings),
        cohort=tables.cohort_table(findings),
        effects=tables.effect_table(findings),
        performance=tables.performance_table(findings),
        comparisons=tables.comparison_table(findings),
        interactions=panel_interactions(findings)[:_MOST_TABLE_ROWS],
        pictures=figures or figures_of(findings),
        methods=describe_methods(findings),
        reference=REFERENCE,
        provenance=provenance or Provenance(),
        settings=_flatten({**findings.settings, "seed": findings.seed}),
    )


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
