"""The findings' list of features: all of them, or in a very wide study those that matter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.study.consensus import relevance_and_stability
from orangecontrib.kiedra.study.effects import clearest
from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.selection import Selection

MOST_LISTED = 200_000
_BEST = 1000


def with_listed_features(findings: Findings, data: Dataset, selection: Selection) -> Findings:
    """Fill in `features`, in input order, and count the `unlisted`."""
    names, scan = data.names, selection.scan
    relevance, stability = relevance_and_stability(selection.votes, len(names))
    listed: Sequence[int] = range(len(names))
    if len(names) > MOST_LISTED:
        mentioned = _mentioned(findings)
        matters = np.fromiter(map(mentioned.__contains__, names), bool) | (stability > 0)
        if scan:
            order = np.argsort(scan.evidence.log_p[data.candidates], kind="stable")
            matters[data.candidates[order[:_BEST]]] = True
        listed = np.flatnonzero(matters).tolist()

    confirmed = {name for signal in findings.signals for name in signal.features}
    effects = {marker.name: clearest(marker.effects) for marker in findings.markers}
    features = []
    for at in listed:
        name, variant = names[at], data.features.variants.get(at)
        if at in data.kept:
            features.append(Feature(name, 1.0, None, 1.0, "kept", False, variant, effects[name]))
        else:
            role: Any = "left out" if at in data.left_out else "candidate"
            p = float(scan.p_values[data.twins.get(at, at)]) if scan else None
            votes = float(relevance[at]), p, float(stability[at])
            features.append(
                Feature(name, *votes, role, name in confirmed, variant, effects.get(name))
            )
    return replace(findings, features=tuple(features), unlisted=len(names) - len(features))


def _mentioned(findings: Findings) -> set[str]:
    """The features that a view may look up."""
    signals, loci = findings.signals, findings.landscape.loci if findings.landscape else ()
    return {*findings.selected, *findings.ranking}.union(
        *(run.weights for run in findings.runs),
        *(signal.features for signal in signals),
        *(others for signal in signals for others in signal.stand_ins.values()),
        *(link.features for link in findings.interactions),
        *(link.features for link in findings.co_selection),
        (locus.lead for locus in loci),
    )
