"""The paper's selection: searches over all features, and a cut-off on their mean weights."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.search import evolve
from orangecontrib.kiedra.stopping import Stopped, checkpoint
from orangecontrib.kiedra.study.consensus import relevance_and_stability
from orangecontrib.kiedra.study.cost import default_size_penalty
from orangecontrib.kiedra.study.findings import Run
from orangecontrib.kiedra.study.progress import Monitor
from orangecontrib.kiedra.study.protocol import PaperProtocol
from orangecontrib.kiedra.study.selection import SEARCHING, Selection, Study, Vote
from orangecontrib.kiedra.study.workers import Workers
from orangecontrib.kiedra.tasks import Stage, Task, generator_for, seed_for
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, pooled


class _PaperRun(NamedTuple):
    vote: Vote
    held_out: Indices
    predictions: Predictions
    with_all_features: Predictions


def select_as_published(study: Study, protocol: PaperProtocol, workers: Workers) -> Selection:
    """Do the runs that end before a stop, and take the features that most of them chose."""
    data, monitor, tasks = study.evaluator.data, workers.monitor, []
    rng = generator_for(study.seed, Stage.SPLITS)
    monitor.begin(SEARCHING)
    for number in range(study.runs):
        key, split = (Stage.RUN, number), splits.by_share(data, protocol.training_share, rng)
        tasks.append(Task(key, _run, study, (number, split, seed_for(study.seed, *key), monitor)))
    if not (runs := list(workers.finished(tasks, 0.95).values())):
        raise Stopped
    votes, rows, predictions, with_all = zip(*runs, strict=True)
    if (least := protocol.least_score) is not None:
        votes = tuple(
            replace(vote, record=replace(vote.record, counted=vote.record.search_score > least))
            for vote in votes
        )
    relevance = relevance_and_stability(votes, len(data.names))[0]
    panel = np.flatnonzero(relevance >= max(protocol.cutoff - 1e-9, 1e-9))
    learner, held_out = study.evaluator.learner, np.concatenate(rows)
    return Selection(
        panel, learner, learner, list(votes), held_out, pooled(predictions), pooled(with_all)
    )


def _run(
    study: Study, number: int, split: splits.Split, seed: np.random.SeedSequence, monitor: Monitor
) -> _PaperRun:
    evaluator, data, (rows, held_out) = study.evaluator, study.evaluator.data, split
    rng, features, penalty = np.random.default_rng(seed), data.candidates, study.size_penalty
    if penalty is None:
        penalty = default_size_penalty(len(rows), len(features))
    fitness = evaluator.fitness(rows, features, rng, penalty)
    for snapshot in evolve(study.optimizer, fitness, len(features), rng):
        monitor.report(run=number, history=snapshot.history)

    best, used = snapshot.best, features[snapshot.best > 0]
    predictions = evaluator.train(rows, features, best).predict_rows(data, held_out)
    checkpoint()
    with_all = evaluator.train(rows, features).predict_rows(data, held_out)
    record = Run(
        weights={data.names[f]: float(w) for f, w in zip(used, best[best > 0], strict=True)},
        search_score=float(fitness.scores(best[None])[0]),
        fitness=snapshot.fitness,
        held_out_score=evaluator.score(held_out, predictions),
        evaluations=snapshot.evaluations,
        computed=fitness.computed,
        history=snapshot.history,
    )
    vote = Vote(record, used, best[best > 0], used, np.sort(features[snapshot.edges], axis=1))
    return _PaperRun(vote, held_out, predictions, with_all)
