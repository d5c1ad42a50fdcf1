"""One run: a search on some rows, scored on the others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.data.splits import Split
from orangecontrib.kiedra.screen.evidence import Evidence, Set, Table
from orangecontrib.kiedra.search import Optimizer, Start, evolve
from orangecontrib.kiedra.search.marginals import BinaryOptimizer
from orangecontrib.kiedra.study.bench import Bench
from orangecontrib.kiedra.study.findings import Run
from orangecontrib.kiedra.study.prices import default_size_penalty, rebates, standard_error
from orangecontrib.kiedra.study.shortlist import Shortlist
from orangecontrib.kiedra.study.tuning import Parts, separate_effects, tuned
from orangecontrib.kiedra.study.workers import Monitor
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, score


class Proposals(NamedTuple):
    """Sets from the scan of all rows. A run uses one only if its own rows bear it out."""

    table: Table
    orders: list[int]
    sets: list[Set]


@dataclass(frozen=True, eq=False)
class Design:
    """What all runs share. Without `proposals`, they search every feature, as the paper does."""

    bench: Bench
    optimizer: Optimizer
    size_penalty: float | None
    proposals: Proposals | None


@dataclass(frozen=True, eq=False)
class Outcome:
    """A run's record, with what the consensus and the held-out score need from it."""

    record: Run
    features: Indices
    weights: Weights
    panel: Indices
    edges: Indices
    held_out: Indices
    predictions: Predictions
    with_all_features: Predictions


def run(
    design: Design, number: int, split: Split, seed: np.random.SeedSequence, monitor: Monitor
) -> Outcome:
    """Screen, tune and search on the training rows alone, then predict the held-out rows."""
    bench, data, (rows, held_out) = design.bench, design.bench.data, split
    rng = np.random.default_rng(seed)
    features, start, guess = data.candidates, Start(), np.ones(len(data.candidates))
    backed = guess > 0
    parts: Parts = ()
    if design.proposals:
        evidence = Evidence(design.proposals.table, rows, design.proposals.orders, rng)
        evidence.consider(design.proposals.sets)
        shortlist = Shortlist.of(evidence, not isinstance(design.optimizer, BinaryOptimizer))
        features, start, guess = shortlist.features, shortlist.start, shortlist.guess
        rows, backed = bench.some_of(rows, rng), evidence.supported[features]
        parts = separate_effects(evidence, data.names)

    penalty, rebate = design.size_penalty, np.zeros(len(features))
    if penalty is None:
        penalty = default_size_penalty(len(rows), len(features))
        if design.proposals:
            rebate = (1 - penalty) * rebates(evidence, features, len(rows))
    fitness = bench.fitness(rows, features, rng, penalty, monitor.checkpoint)
    fitness.learner = tuned(fitness, guess, parts)
    search = evolve(
        design.optimizer, lambda w: fitness(w) + (w > 0) @ rebate, len(features), rng, start=start
    )
    for snapshot in search:
        monitor.report(number, snapshot.history)

    bench, best = bench.with_learner(fitness.learner), snapshot.best
    panel = _pruned(fitness, best, backed)
    predictions = bench.train(rows, features, panel).predict_rows(data, held_out)
    monitor.checkpoint()
    with_all = bench.unaided().train(rows, data.candidates).predict_rows(data, held_out)
    features_used, weights = features[best > 0], best[best > 0]
    record = Run(
        weights={
            data.names[f]: float(w) for f, w in sorted(zip(features_used, weights, strict=True))
        },
        search_score=float(fitness.scores(best[None])[0]),
        fitness=snapshot.fitness,
        held_out_score=score(bench.scoring, data.labels[held_out], predictions),
        evaluations=snapshot.evaluations,
        computed=fitness.computed,
        history=snapshot.history,
    )
    edges = np.sort(features[snapshot.edges], axis=1)
    in_panel = features[panel > 0]
    return Outcome(record, features_used, weights, in_panel, edges, held_out, predictions, with_all)


def _pruned(fitness: Fitness, best: Weights, backed: NDArray[np.bool_]) -> Weights:
    """`best` without the features that lack evidence, unless they add more than luck would."""
    if not (best * backed).any():
        return best
    with_them, without = fitness.scores(np.array([best, best * backed]))
    luck = 2 * standard_error(len(fitness.validation.rows))
    return best if with_them - without > luck else best * backed
