"""Features in order, and the ways to cut that order."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.summary import in_rank_order

DEFAULT_ROWS = 25
_ROLES = "kept", "candidate", "left out"


def ranked(findings: Findings, among: Sequence[Feature] | None = None) -> list[Feature]:
    """Kept covariates, then candidates from the most relevant down, then those left out."""
    features, panel = findings.features if among is None else among, set(findings.selected)
    # numpy frees the GIL while it sorts, and so the window stays alive.
    order = np.lexsort(
        [
            np.fromiter(map(_p_or_last, features), float),
            np.fromiter((each.name not in panel for each in features), bool),
            np.fromiter((-each.relevance for each in features), float),
            np.fromiter((_ROLES.index(each.role) for each in features), int),
        ]
    )
    return [features[at] for at in order.tolist()]


def candidates(findings: Findings) -> list[Feature]:
    """The order in which panels grow: the study's own, which asks for evidence, then the rest."""
    features = {one.name: one for one in ranked(findings) if one.role == "candidate"}
    return [features[name] for name in in_rank_order(findings, features)]


def leading(findings: Findings, count: int) -> list[Feature]:
    """The first `count` of the `ranked` features."""
    features: Sequence[Feature] = findings.features
    if len(features) > DEFAULT_ROWS:
        # Of a wide table, a few arbitrary features that have nothing to show would only distract.
        telling = [f for f in features if f.relevance or f.stability or _p_or_last(f) < 1]
        features = telling or features
    return ranked(findings, features)[:count]


def above(findings: Findings, cut_off: float) -> list[str]:
    """The candidates whose relevance reaches `cut_off`."""
    # A mean of weights can fall a rounding error short of the number that it prints as.
    least = cut_off - 1e-9
    return [f.name for f in findings.features if f.relevance >= least and f.role == "candidate"]


def as_panel(findings: Findings, names: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that the study knows, with its kept covariates, in input order."""
    wanted = {*names, *findings.kept}
    return tuple(feature.name for feature in findings.features if feature.name in wanted)


def _p_or_last(feature: Feature) -> float:
    return math.inf if feature.p_value is None else feature.p_value
