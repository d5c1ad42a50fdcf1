"""What relatedness and ancestry do to a study's tests, and what ancestry alone predicts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orangecontrib.kiedra.data.source import TableSource
from orangecontrib.kiedra.data.splits import Split
from orangecontrib.kiedra.ranks import Indices
from orangecontrib.kiedra.screen.genome import Genome
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.tails import genomic_inflation
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Relatedness
from orangecontrib.kiedra.tasks import Spread, Stage, Task, seed_for
from orangecontrib.kiedra.wrapper.metrics import Predictions

_MOST_SNPS = 5000  # which give lambda to within 3%


def relatedness(covariates: NullModel, spread: Spread) -> Relatedness | None:
    """None where it was not adjusted for."""
    if (genome := covariates.subjects.genome) is None:
        return None
    snps = np.flatnonzero(genome.chromosomes >= 0)
    sample = snps[:: len(snps) // _MOST_SNPS + 1]
    every = np.arange(len(covariates.subjects.testable))
    models = NullModel.of(replace(covariates.subjects, genome=None), every), covariates
    tasks = [
        Task((Stage.INFLATION, at), _inflation, each, (sample,)) for at, each in enumerate(models)
    ]
    return Relatedness(len(snps), *spread(tasks, 0).values())


def _inflation(null: NullModel, snps: Indices) -> float:
    return genomic_inflation(null.test_features(snps, trend_only=True))


def by_ancestry(
    evaluator: Evaluator, genome: Genome, splits: Sequence[Split], seed: int, spread: Spread
) -> list[list[Predictions]]:
    """For each split and variant, from the genome's principal components and the covariates."""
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
    keys = ((Stage.ANCESTRY, number) for number in range(len(splits)))
    tasks = [
        Task(key, _predicted, alone, (count, split, seed_for(seed, *key)))
        for key, split in zip(keys, splits, strict=True)
    ]
    return list(spread(tasks, 1).values())


def _predicted(
    evaluator: Evaluator, components: int, split: Split, seed: np.random.SeedSequence
) -> list[Predictions]:
    split = evaluator.some_of(split[0], np.random.default_rng(seed)), split[1]
    return evaluator.predict_prefixes(split, range(components), [components], evaluator.variants())[
        0
    ]
