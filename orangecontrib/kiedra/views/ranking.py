"""Features in order, and the ways to cut that order."""

import math
from collections.abc import Iterable

from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.summary import in_rank_order

DEFAULT_ROWS = 25


def ranked(findings: Findings) -> list[Feature]:
    """Kept covariates, then candidates from the most relevant down, then those left out."""
    panel = set(findings.selected)
    return sorted(
        findings.features,
        key=lambda feature: (
            ("kept", "candidate", "left out").index(feature.role),
            -feature.relevance,
            feature.name not in panel,
            _p_or_last(feature),
        ),
    )


def candidates(findings: Findings) -> list[Feature]:
    """The order in which panels grow: the study's own, which asks for evidence, then the rest."""
    features = {one.name: one for one in ranked(findings) if one.role == "candidate"}
    return [features[name] for name in in_rank_order(findings, features)]


def leading(findings: Findings, count: int) -> list[Feature]:
    """The first `count` of the `ranked` features."""
    features = ranked(findings)
    if len(features) > DEFAULT_ROWS:
        # Of a wide table, a few arbitrary features that have nothing to show would only distract.
        telling = [f for f in features if f.relevance or f.stability or _p_or_last(f) < 1]
        features = telling or features
    return features[:count]


def above(findings: Findings, cut_off: float) -> list[str]:
    """The candidates whose relevance reaches `cut_off`."""
    # A mean of weights can fall a rounding error short of the number that it prints as.
    return [one.name for one in candidates(findings) if one.relevance >= cut_off - 1e-9]


def as_panel(findings: Findings, names: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that the study knows, with its kept covariates, in input order."""
    wanted = {*names, *findings.kept}
    return tuple(feature.name for feature in findings.features if feature.name in wanted)


def _p_or_last(feature: Feature) -> float:
    return math.inf if feature.p_value is None else feature.p_value
