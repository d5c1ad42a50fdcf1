"""Synergy and redundancy as findings, each with the counts behind it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.binning import Bins, combine
from orangecontrib.kiedra.screen.evidence import Evidence, Found
from orangecontrib.kiedra.screen.redundancy import redundancies
from orangecontrib.kiedra.study.findings import Cell, Interaction
from orangecontrib.kiedra.wrapper.learners import Weights

_MOST_COMPARED, _MOST_REDUNDANCIES = 60, 100


def tested_dependencies(
    data: Dataset, evidence: Evidence, relevance: Weights, significant: bool
) -> tuple[Interaction, ...]:
    """Synergies, then redundancies among the most relevant features that have evidence."""
    synergies = evidence.interactions
    ranking = np.lexsort((evidence.log_p, -relevance))
    compared = ranking[evidence.supported[ranking] & significant][:_MOST_COMPARED].tolist()
    together = {found.features for found in synergies}
    pairs = [found for found in redundancies(evidence, compared) if found.features not in together]
    bins = evidence.table.bins
    return (
        *(_interaction(data, bins, found, "synergy") for found in synergies),
        *(_interaction(data, bins, found, "redundancy") for found in pairs[:_MOST_REDUNDANCIES]),
        *_twins(data, evidence, ranking),
    )


def _twins(data: Dataset, evidence: Evidence, ranking: np.ndarray) -> list[Interaction]:
    place = np.argsort(ranking)
    twins = sorted(data.twins.items(), key=lambda pair: place[pair[1]])[:_MOST_REDUNDANCIES]
    found = []
    for pair in twins:
        tested = redundancies(evidence, pair) or [Found(tuple(sorted(pair)), 1.0, 1.0)]
        found.append(replace(tested[0], strength=1.0))
    return [_interaction(data, evidence.table.bins, each, "redundancy") for each in found]


def _interaction(
    data: Dataset, bins: Bins, found: Found, kind: Literal["synergy", "redundancy"]
) -> Interaction:
    features = list(found.features)
    rows = np.flatnonzero(bins.complete(found.features, np.arange(len(data.labels))))
    codes = bins.coarse[features][:, rows]
    labels = [
        _code_labels(data.values[rows, feature], line, data.categories[feature])
        for feature, line in zip(features, codes, strict=True)
    ]
    _, first, cell = np.unique(combine(codes), return_index=True, return_inverse=True)
    counts = np.zeros((len(first), len(data.classes)), int)
    np.add.at(counts, (cell, data.labels[rows]), 1)
    cells = (
        Cell(tuple(by_code[code] for by_code, code in zip(labels, values, strict=True)), tuple(n))
        for values, n in zip(codes[:, first].T.tolist(), counts.tolist(), strict=True)
    )
    names = tuple(data.names[feature] for feature in features)
    levels = tuple(tuple(by_code.values()) for by_code in labels)
    return Interaction(names, kind, found.strength, found.p_value, levels, tuple(cells))


def _code_labels(
    values: np.ndarray, codes: np.ndarray, categories: tuple[str, ...] | None
) -> dict[int, str]:
    ranges = {
        int(c): (values[codes == c].min(), values[codes == c].max()) for c in np.unique(codes)
    }
    if categories:
        return {
            code: categories[int(low)] if low == high else "(others)"
            for code, (low, high) in ranges.items()
        }
    for digits in range(4, 10):
        labels = {
            code: " to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in ends))
            for code, ends in ranges.items()
        }
        if len(set(labels.values())) == len(labels):
            break
    return labels
