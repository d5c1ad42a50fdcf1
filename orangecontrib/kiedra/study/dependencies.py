"""Synergy, masking and redundancy as findings, each with the counts behind it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.loci import are_linked
from orangecontrib.kiedra.screen.masking import Masked, masking_groups
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.redundancy import redundancies
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Interaction, Kind, Mask
from orangecontrib.kiedra.study.markers import grid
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
        *(_interaction(evaluator, found, "synergy") for found in synergies),
        *(
            _interaction(evaluator, found, "masking", tests)
            for found, tests in masking_groups(null)
        ),
        *(_interaction(evaluator, found, "redundancy") for found in redundant),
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
    found: Found,
    kind: Kind,
    masked: Sequence[Masked] = (),
) -> Interaction:
    data = evaluator.data
    (names, levels, cells), labels = grid(data, evaluator.outcome, found.features)
    label_of = dict(zip(found.features, labels, strict=True))
    masks = tuple(
        Mask(data.names[each.feature], data.names[each.by], label_of[each.by][each.level])
        for each in masked
        if each.level in label_of[each.by]
    )
    measures = found.strength, found.p_value
    return Interaction(names, kind, *measures, levels, cells, found.top_order, masks)
