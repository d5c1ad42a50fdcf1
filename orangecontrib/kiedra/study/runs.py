"""One run: the selection procedure on some rows, and its predictions for the others."""

from dataclasses import dataclass

import numpy as np

from orangecontrib.kiedra.data.splits import Split
from orangecontrib.kiedra.study.progress import Monitor
from orangecontrib.kiedra.study.ranking import Ranker, Ranking
from orangecontrib.kiedra.study.variants import interacting_groups
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions

SIZES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # of a panel, in terms


@dataclass(frozen=True, eq=False)
class RankedRun:
    """`by_size` has the predictions for `held_out`, by panel size and by the learner's variant."""

    ranking: Ranking
    search_score: float
    held_out: Indices
    by_size: list[list[Predictions]]
    with_all_features: list[Predictions]
    by_lasso: list[Predictions]


def rank_all_rows(ranker: Ranker, seed: np.random.SeedSequence) -> Ranking:
    """The ranking that the study's panel is cut from."""
    rows = np.arange(len(ranker.evaluator.data.rows))
    return ranker.rank(rows, np.random.default_rng(seed), lambda _: None)


def ranked_run(
    ranker: Ranker, number: int, split: Split, seed: np.random.SeedSequence, monitor: Monitor
) -> RankedRun:
    """Rank on the training rows, and predict the held-out rows from panels of all `SIZES`."""
    evaluator, data, rng = ranker.evaluator, ranker.evaluator.data, np.random.default_rng(seed)
    ranking = ranker.rank(
        split[0], rng, lambda history: monitor.report(run=number, history=history)
    )
    rows, held_out = split = evaluator.some_of(split[0], rng), split[1]
    learners = evaluator.variants(interacting_groups(ranking.terms, data.names))
    lengths = [len(ranking.panel(size)) for size in SIZES]
    by_size = evaluator.predict_prefixes(split, ranking.panel(SIZES[-1]), lengths, learners)
    every = data.at_once
    (with_all,) = evaluator.predict_prefixes(split, every, [len(every)], evaluator.variants())
    # Of SNPs on disk, the lasso sees a sample, and so it must see the run's best too.
    seen = np.union1d(every, ranking.features)
    by_lasso = evaluator.predict_by_lasso(split, seen)
    best = ranking.weights > 0
    fitness = evaluator.with_learner(learners[-1]).fitness(rows, ranking.features[best], rng)
    score = fitness.score(ranking.weights[best])
    return RankedRun(ranking, score, held_out, by_size, with_all, by_lasso)
