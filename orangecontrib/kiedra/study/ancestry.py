"""What relatedness and ancestry do to a study's tests, and what ancestry alone predicts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orangecontrib.kiedra.data.source import TableSource
from orangecontrib.kiedra.screen.genome import Genome
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.tails import genomic_inflation
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Relatedness
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions

_MOST_SNPS = 5000  # which give lambda to within 3%


def relatedness(covariates: NullModel) -> Relatedness | None:
    """None where it was not adjusted for."""
    if (genome := covariates.subjects.genome) is None:
        return None
    snps = np.flatnonzero(genome.chromosomes >= 0)
    sample = snps[:: len(snps) // _MOST_SNPS + 1]
    every = np.arange(len(covariates.subjects.testable))
    models = NullModel.of(replace(covariates.subjects, genome=None), every), covariates
    log_ps = (model.test_features(sample, trend_only=True) for model in models)
    return Relatedness(len(snps), *map(genomic_inflation, log_ps))


def by_ancestry(
    evaluator: Evaluator, genome: Genome, held_out: Sequence[Indices], rng: np.random.Generator
) -> list[list[Predictions]]:
    """For each run and variant, from the genome's principal components and the covariates."""
    data, source = evaluator.data, evaluator.data.features
    kept = data.for_learner(np.arange(len(data.rows)), np.array(data.kept, np.intp))
    values = np.asfortranarray(np.hstack([genome.components().T, kept]))
    count = values.shape[1] - len(data.kept)
    features = TableSource(
        values,
        (*(f"PC{number + 1}" for number in range(count)), *(data.names[at] for at in data.kept)),
        (*[None] * count, *(source.categories[at] for at in data.kept)),
    )
    places = tuple(range(count, values.shape[1]))
    alone = replace(
        evaluator, data=replace(data.with_gaps_shown(), features=features, kept=places, left_out={})
    )
    by_run = []
    for rows in held_out:
        split = alone.some_of(np.setdiff1d(np.arange(len(values)), rows), rng), rows
        by_run += alone.predict_prefixes(split, range(count), [count], alone.variants())
    return by_run
