"""The findings as tables of text, for the terminal, the widgets and the report."""

from collections.abc import Iterator
from typing import NamedTuple

from orangecontrib.kiedra.data.description import SURVIVAL
from orangecontrib.kiedra.data.wording import rounded
from orangecontrib.kiedra.study.estimates import Effect, Estimate, Marker
from orangecontrib.kiedra.study.findings import Findings, HeldOut
from orangecontrib.kiedra.study.quoting import (
    capitalised,
    describe_per,
    model_title,
    quote,
    quote_effect,
)
from orangecontrib.kiedra.study.summary import format_p, in_rank_order, join_names, metric_name
from orangecontrib.kiedra.views.network import link_name, panel_interactions, ranked_interactions

MEMBER, INTERACTION, COVARIATE = ROLES = "Panel", "Interactions", "Covariates"
_MOST_CLASSES = 4  # with a column of their own
_BRIEF_FEATURES, _BRIEF_LINKS = 12, 5


class TextTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    caption: str = ""


class EffectRow(NamedTuple):
    """One line of a forest plot. A feature with several categories has several."""

    role: str
    name: str
    effect: Effect
    p_value: float | None
    confirmed: bool
    features: tuple[str, ...]

    @property
    def per(self) -> str:
        return describe_per(self.effect)


def markers_in_order(findings: Findings) -> list[Marker]:
    """The panel as it was ranked, and then the covariates."""
    by_name = {marker.name: marker for marker in findings.markers}
    names = *in_rank_order(findings, findings.discovered), *findings.kept
    return [by_name[name] for name in names if name in by_name]


def effect_rows(findings: Findings) -> list[EffectRow]:
    """In the order of `ROLES`."""
    rows, described = [], {marker.name for marker in findings.markers}
    features = {each.name: each for each in findings.features if each.name in described}
    p_values = _signal_p_values(findings)
    for marker in markers_in_order(findings):
        one = features[marker.name]
        role = COVARIATE if one.role == "kept" else MEMBER
        evidence = p_values.get(one.name, one.p_value), one.confirmed
        rows += [EffectRow(role, one.name, each, *evidence, (one.name,)) for each in marker.effects]
    for link in ranked_interactions(findings):
        if link.effect:
            evidence = link.p_value, True
            rows.append(
                EffectRow(INTERACTION, link_name(link), link.effect, *evidence, link.features)
            )
    return sorted(rows, key=lambda row: ROLES.index(row.role))


def _signal_p_values(findings: Findings) -> dict[str, float]:
    """For each confirmed feature, that of its surest signal."""
    return {name: each.p_value for each in reversed(findings.signals) for name in each.features}


def effect_name(findings: Findings, effect: Effect) -> str:
    """Such as ``Odds ratio for 'ill'``."""
    case = findings.description.case
    return capitalised(effect.kind) + (f" for '{case}'" if case is not None else "")


def effects_caption(findings: Findings) -> str:
    given = "the covariates and " if findings.kept else "ancestry and " if findings.kinship else ""
    return (
        f"Each effect is given {given}the panel's other members, with its 95% interval. Selection "
        "inflates effects; the corrected ones allow for that."
    )


def effect_table(findings: Findings) -> TextTable:
    """With no rows where there is no effect."""
    rows, lines, last = effect_rows(findings), [], ""
    for row in rows:
        evidence = format_p(row.p_value) if row.confirmed else "not confirmed"
        if row.role == COVARIATE or row.p_value is None:
            evidence = "covariate" * (row.role == COVARIATE)
        estimates, is_first = (quote_effect(row.effect, x) for x in (False, True)), row.name != last
        lines.append((row.name * is_first, row.per, *estimates, evidence * is_first))
        last = row.name
    name = effect_name(findings, rows[0].effect) if rows else ""
    return TextTable(
        ("Feature", "Contrast", name, "Corrected", "Adjusted p"), lines, effects_caption(findings)
    )


def brief_table(findings: Findings) -> TextTable:
    """The first of the panel and of the dependencies, each on one line."""
    features, stand_ins = {each.name: each for each in findings.features}, findings.stand_ins
    panel, links = in_rank_order(findings, findings.discovered), panel_interactions(findings)
    lines, p_values = [], _signal_p_values(findings)
    for one in map(features.__getitem__, panel[:_BRIEF_FEATURES]):
        swaps = join_names(stand_ins.get(one.name, ()), 1, "or")
        if one.confirmed:
            lines.append((one.name, one.effect, p_values.get(one.name), swaps and f"or {swaps}"))
        else:
            lines.append((one.name, one.effect, None, "not confirmed" * findings.tells_signals))
    lines += [(link_name(x), x.effect, x.p_value, x.kind) for x in links[:_BRIEF_LINKS]]
    effects = [effect for _, effect, _, _ in lines if effect]
    rows: list[tuple[str, ...]] = [
        (name, quote_effect(x) if x else "", describe_per(x) if x else "", format_p(p), status)
        for name, x, p, status in lines
    ]
    more = max(len(panel) - _BRIEF_FEATURES, 0) + max(len(links) - _BRIEF_LINKS, 0)
    caption = [
        "Effects are given the other members, with 95% intervals; selection inflates them."
        * bool(effects),
        f"--out saves {f'{more} more rows, ' * bool(more)}corrected effects and figures.",
    ]
    name = effect_name(findings, effects[0]) if effects else ""
    return TextTable(
        ("Selected", name, "", "Adjusted p", ""), rows, " ".join(filter(None, caption))
    )


def performance_table(findings: Findings) -> TextTable:
    """The panel's measures, with a column for the held-out rows and one for any test cohort."""
    cohorts = {"Held-out rows": findings.held_out, "Test cohort": findings.test}
    columns = {f"{name} ({each.rows:,})": _measures(each) for name, each in cohorts.items() if each}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [
        (capitalised(metric_name(name)), *(column.get(name, "") for column in columns.values()))
        for name in names
    ]
    caption = "With 95% intervals."
    if "sensitivity" in names:
        caption += (
            f" The cases are '{findings.description.case}'; "
            "sensitivity and specificity are those of the model's predicted class."
        )
    return TextTable(("Measure", *columns), rows, caption)


def _measures(scored: HeldOut) -> dict[str, str]:
    measures = {scored.metric: Estimate(scored.score, scored.low, scored.high)}
    return {name: quote(each) for name, each in (measures | scored.performance.measures).items()}


def comparison_table(findings: Findings) -> TextTable:
    rows = [
        (
            model_title(each.model),
            capitalised(metric_name(each.measure)),
            f"{each.value:z.2f}",
            quote(each.gain),
        )
        for each in sorted(findings.held_out.performance.comparisons, key=lambda each: each.model)
    ]
    caption = "On the same held-out rows. A gain whose 95% interval holds 0 is not shown to be one."
    return TextTable(
        ("Simpler model", "Measure", "Its value", "The panel's gain"), [*rows], caption
    )


def cohort_table(findings: Findings) -> TextTable:
    """The rows that were studied, as a paper's first table has them."""
    classes = findings.classes if len(findings.classes) <= _MOST_CLASSES else ()
    sizes = [findings.rows, *(findings.counts.get(name, 0) for name in classes)]
    rows, blank = [("Rows", *(f"{size:,}" for size in sizes), "")], [""] * (len(classes) + 1)
    if findings.groups:
        rows.append(("Patients or groups", f"{findings.groups:,}", *blank))
    if not classes:
        rows += [
            (capitalised(name), _count(n, findings.rows), "") for name, n in findings.counts.items()
        ]
    if findings.quartiles:
        name = findings.time if findings.outcome == SURVIVAL else findings.target
        rows.append((str(name), _spread(*rounded(findings.quartiles)), *blank))
    for marker in markers_in_order(findings):
        rows += _marker_rows(marker, len(classes))
    caption = "Counts with their share of the known values, or medians with quartiles. "
    caption = f"By the classes of {findings.target}. " * bool(classes) + caption
    if findings.unused_rows:
        whole = findings.rows + findings.unused_rows
        caption += f"{findings.unused_rows:,} of {whole:,} rows were left out; the notes say why."
    else:
        caption += "No row was left out."
    return TextTable(("", "All", *classes, "Missing"), rows, caption)


def _marker_rows(marker: Marker, classes: int) -> Iterator[tuple[str, ...]]:
    if marker.boxes:
        quartiles = rounded(*(box[1:4] for box in marker.boxes[: classes + 1]))
        spreads = (_spread(texts) if texts else "" for texts in quartiles)
        yield marker.name, *spreads, f"{marker.gaps:,}"
        return
    yield marker.name, *[""] * (classes + 1), f"{marker.gaps:,}"
    counts = [(sum(cell.counts), *cell.counts[:classes]) for cell in marker.cells]
    totals = [sum(column) for column in zip(*counts, strict=True)]
    for cell, line in zip(marker.cells, counts, strict=True):
        yield f"    {cell.values[0]}", *map(_count, line, totals, strict=True), ""


def _count(count: int, total: int) -> str:
    return f"{count:,} ({count / max(total, 1):.0%})"


def _spread(quartiles: list[str]) -> str:
    low, middle, high = quartiles
    return f"{middle} ({low} to {high})"
