"""Synergy, masking and redundancy as findings, each with the counts behind it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.loci import are_linked
from orangecontrib.kiedra.screen.masking import Masked, masking_groups
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.redundancy import redundancies
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Cell, Interaction, Kind, Mask
from orangecontrib.kiedra.study.shortlist import Shortlist
from orangecontrib.kiedra.wrapper.machine import Indices

_MOST_REDUNDANCIES = 100


def tested_dependencies(
    evaluator: Evaluator, evidence: Evidence, panel: Indices
) -> tuple[Interaction, ...]:
    """Synergies, masking, and redundancies between the panel and other features with evidence."""
    data, null, synergies = evaluator.data, evidence.null, evidence.interactions
    shortlist = Shortlist.of(evidence)
    others = {*panel.tolist(), *(feature for (feature,) in shortlist.supported)}
    partners = np.array(sorted(others), np.intp)
    ours, theirs = np.nonzero(~are_linked(null, panel, partners))
    couples = zip(panel[ours].tolist(), partners[theirs].tolist(), strict=True)
    pairs = {(min(a, b), max(a, b)) for a, b in couples if a != b}
    pairs.difference_update(found.features for found in synergies)
    redundant = [
        *islice(redundancies(null, sorted(pairs)), _MOST_REDUNDANCIES),
        *_twins(data, null, panel),
    ]
    return (
        *(_interaction(evaluator, null.subjects, found, "synergy") for found in synergies),
        *(
            _interaction(evaluator, null.subjects, found, "masking", tests)
            for found, tests in masking_groups(null)
        ),
        *(_interaction(evaluator, null.subjects, found, "redundancy") for found in redundant),
    )


def _twins(data: Dataset, null: NullModel, panel: Indices) -> list[Found]:
    """Not those of SNPs, which are one locus as all linked SNPs are."""
    members = set(panel[null.subjects.chromosomes[panel] < 0].tolist())
    pairs = [(min(pair), max(pair)) for pair in data.twins.items() if pair[1] in members]
    return [
        replace(next(redundancies(null, [pair]), Found(pair, 1.0)), strength=1.0)
        for pair in pairs[:_MOST_REDUNDANCIES]
    ]


def _interaction(
    evaluator: Evaluator,
    subjects: Subjects,
    found: Found,
    kind: Kind,
    masked: Sequence[Masked] = (),
) -> Interaction:
    data, features = evaluator.data, np.array(found.features)
    rows = np.flatnonzero(subjects.complete(found.features))
    codes, columns = subjects.bins(features, rows), data.features.floats(rows, features).T
    labels = [
        _code_labels(column, line, data.features.categories[feature])
        for feature, column, line in zip(features, columns, codes, strict=True)
    ]
    _, first, cell = np.unique(combine(codes), return_index=True, return_inverse=True)
    summaries = evaluator.outcome.cells(rows, cell)
    cells = (
        Cell(tuple(by_code[code] for by_code, code in zip(labels, values, strict=True)), **fields)
        for values, fields in zip(codes[:, first].T.tolist(), summaries, strict=True)
    )
    names = tuple(data.names[feature] for feature in features)
    levels = tuple(tuple(by_code.values()) for by_code in labels)
    label_of = dict(zip(found.features, labels, strict=True))
    masks = tuple(
        Mask(data.names[each.feature], data.names[each.by], label_of[each.by][each.level])
        for each in masked
        if each.level in label_of[each.by]
    )
    measures = found.strength, found.p_value
    return Interaction(names, kind, *measures, levels, tuple(cells), found.top_order, masks)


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
