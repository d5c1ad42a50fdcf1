"""The final panel: the best prefix of the relevance ranking."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from orangecontrib.kiedra.screen.evidence import ALPHA, Evidence
from orangecontrib.kiedra.screen.redundancy import redundancies
from orangecontrib.kiedra.study.bench import Bench
from orangecontrib.kiedra.study.findings import PanelStep
from orangecontrib.kiedra.study.prices import FIRM_P, rebates, standard_error, usual_price
from orangecontrib.kiedra.study.progress import Stopped
from orangecontrib.kiedra.study.shortlist import largest_panel
from orangecontrib.kiedra.study.tuning import separate_effects, tuned
from orangecontrib.kiedra.study.workers import Workers
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.machine import Indices

_MAJORITY = 0.5
_NEAR_COPY = 0.55  # shared information, at a correlation of about 0.96
_STEADY_ROWS = 1000  # fewer rows are cross-validated several times over


@dataclass(frozen=True, eq=False)
class Panel:
    """The chosen features and their learner.

    `earned` holds the adjusted p-values of features that only the learner found evidence for.
    """

    features: Indices
    learner: Any
    curve: tuple[PanelStep, ...] = ()
    earned: dict[int, float] = field(default_factory=dict)


def best_prefix(
    bench: Bench,
    evidence: Evidence,
    relevance: Weights,
    stability: Weights,
    rng: np.random.Generator,
    workers: Workers,
) -> Panel:
    """Choose among the features with evidence, for a study that is significant as a whole.

    A fixed cut-off would lose interchangeable features, which share their votes.
    """
    data, supported = bench.data, evidence.supported
    favoured = relevance >= min(_MAJORITY, relevance.max() or 1)
    if not supported.any():  # the held-out score alone was significant
        supported = favoured
    ranking = np.lexsort((evidence.log_p, -relevance))
    largest = largest_panel(len(data.labels))
    backed = _without_copies(ranking[supported[ranking]][: 2 * largest], evidence)[:largest]
    unbacked = ranking[favoured[ranking] & ~np.isin(ranking, backed)]
    features = np.concatenate([backed, unbacked])
    if not features.size:
        return Panel(features, bench.learner)

    rows = bench.some_of(np.arange(len(data.labels)), rng)
    repeats = int(np.clip(_STEADY_ROWS // len(rows), 1, 5))
    fitness = bench.fitness(rows, features, rng, 0, workers.monitor.checkpoint, repeats)
    guess = favoured[features] | np.isin(features, evidence.core)
    try:
        fitness.learner = tuned(fitness, 1.0 * guess, separate_effects(evidence, data.names))
        tests = len(data.candidates)
        earned = _earned(fitness, 1.0 * favoured[features], len(backed), data.units_of(rows))
        earned = {int(features[at]): p * tests for at, p in earned.items() if p * tests < ALPHA}
        ranking = ranking[np.isin(ranking, [*backed, *earned])]
        prefixes = [1.0 * np.isin(features, ranking[: size + 1]) for size in range(len(ranking))]
        fitness.n_jobs = workers.n_jobs
        scores = fitness.scores(np.array(prefixes))
    except Stopped:
        return Panel(backed[favoured[backed]], fitness.learner)

    size = _best_size(scores, ranking, evidence, stability, len(rows))
    curve = (PanelStep(data.names[f], at + 1, float(scores[at])) for at, f in enumerate(ranking))
    chosen = set(ranking[:size])
    for found in evidence.interactions:
        if chosen.intersection(found.features).difference(evidence.leading):
            # A part of a pure interaction predicts nothing.
            chosen.update(set(found.features).difference(data.kept))
    return Panel(np.array(sorted(chosen)), fitness.learner, tuple(curve), earned)


def _without_copies(ranking: Indices, evidence: Evidence) -> Indices:
    """Of near copies, keep those that add to the background model, or else the first."""
    pairs = redundancies(evidence, ranking.tolist())
    copies = {frozenset(pair.features) for pair in pairs if pair.strength >= _NEAR_COPY}
    chosen = set(evidence.core)
    for feature in ranking:
        if not any({feature, other} in copies for other in chosen):
            chosen.add(feature)
    return ranking[np.isin(ranking, list(chosen))]


def _best_size(
    scores: Weights, ranking: Indices, evidence: Evidence, stability: Weights, rows: int
) -> int:
    """The length of the prefix whose score is best for the price of its features."""
    weak = evidence.log_p[ranking] >= np.log(FIRM_P)
    # One or two weak results are what chance gives now and then; more of them mean many effects.
    doubtful = weak & (weak.sum() <= 2)
    price = np.where(doubtful, standard_error(rows) / 2, usual_price(rows))
    price -= rebates(evidence, ranking, rows)
    # The scores flatter short prefixes most, whose features won on the same rows. So the panel is
    # no shorter than the runs' own.
    least = max(1, round(stability[ranking[~doubtful]].sum()))
    return least + int(np.argmax((scores - np.cumsum(price))[least - 1 :]))


def _earned(fitness: Fitness, candidate: Weights, first: int, units: Indices) -> dict[int, float]:
    """For each feature from `first` on, McNemar's p-value for the rows lost without it."""
    validation = fitness.validation
    class_weight = 1 / np.bincount(validation.truth)[validation.truth]

    def right(weights: Weights) -> Weights:
        fitness.checkpoint()
        predictions = validation.predict(fitness.learner, fitness.with_kept(weights))
        return class_weight * (predictions.labels == validation.truth)

    if first == len(candidate):
        return {}
    p_values, with_all = {}, right(candidate)
    for at in range(first, len(candidate)):
        gain = with_all - right(candidate * (np.arange(len(candidate)) != at))
        by_unit = np.bincount(units[validation.rows], gain)
        # Twice the variance, because the folds train each other.
        p_values[at] = float(ndtr(-gain.sum() / np.sqrt(2 * (by_unit @ by_unit) + 1e-12)))
    return p_values
