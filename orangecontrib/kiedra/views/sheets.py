"""Findings as tables, for files and for wires."""

from collections.abc import Iterable
from itertools import combinations

import pandas as pd

from orangecontrib.kiedra.data.variants import Variant
from orangecontrib.kiedra.study.estimates import Effect, Estimate
from orangecontrib.kiedra.study.findings import CoSelection, Findings, Interaction
from orangecontrib.kiedra.study.summary import describe_masks
from orangecontrib.kiedra.views.network import (
    Link,
    kind_of,
    link_name,
    ranked_interactions,
    strength_of,
)
from orangecontrib.kiedra.views.ranking import ranked


def feature_sheet(findings: Findings) -> pd.DataFrame:
    """Every feature, from the most relevant down; SNPs have their place and alleles."""
    panel, stand_ins, features = set(findings.selected), findings.stand_ins, ranked(findings)
    rows = [
        (
            *(one.name, one.name in panel, one.relevance, one.stability, one.p_value, one.role),
            *(one.confirmed, "; ".join(stand_ins.get(one.name, ()))),
        )
        for one in features
    ]
    sheet = _sheet(
        rows,
        feature=str,
        selected=bool,
        relevance=float,
        stability=float,
        p_value=float,
        role=str,
        confirmed=bool,
        stand_ins=str,
    )
    effects = _effect_sheet(one.effect for one in features)
    if not any(one.variant for one in features):
        return sheet.join(effects)
    variants = [vars(one.variant or Variant()) for one in features]
    places = pd.DataFrame(variants).rename(columns={"other": "other_allele"})
    places["position"] = places["position"].where(places["position"] > 0)
    return sheet.join([places, effects])


def interaction_sheet(findings: Findings) -> pd.DataFrame:
    """A row for each tested dependency."""
    rows = [
        (
            *(link_name(link), link.kind, len(link.features), link.strength, link.p_value),
            *(link.top_order, describe_masks(link)),
        )
        for link in ranked_interactions(findings)
    ]
    sheet = _sheet(
        rows,
        features=str,
        kind=str,
        order=int,
        strength=float,
        p_value=float,
        top_order=float,
        masks=str,
    )
    return sheet.join(_effect_sheet(link.effect for link in ranked_interactions(findings)))


def _effect_sheet(effects: Iterable[Effect | None]) -> pd.DataFrame:
    def numbers(estimate: Estimate | None) -> tuple[float | None, ...]:
        return (estimate.estimate, estimate.low, estimate.high) if estimate else (None,) * 3

    blank = "", "", *[None] * 7
    rows = [
        (each.kind, each.per, each.unit, *numbers(each), *numbers(each.corrected))
        if each
        else blank
        for each in effects
    ]
    names = [name + end for name in ("effect", "corrected") for end in ("", "_low", "_high")]
    return _sheet(rows, effect_kind=str, per=str, sd=float, **dict.fromkeys(names, float))


def edge_sheet(links: Iterable[Link]) -> pd.DataFrame:
    """A row for every two features of each link; `set` names the whole link."""
    rows = [
        (
            *pair,
            link_name(link),
            kind_of(link),
            len(link.features),
            strength_of(link),
            link.p_value if isinstance(link, Interaction) else None,
            isinstance(link, CoSelection) and link.in_tree,
        )
        for link in links
        for pair in combinations(link.features, 2)
    ]
    return _sheet(
        rows,
        source=str,
        target=str,
        set=str,
        kind=str,
        order=int,
        strength=float,
        p_value=float,
        in_tree=bool,
    )


def _sheet(rows: list, **columns: type) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
