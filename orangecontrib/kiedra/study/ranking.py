"""The selection procedure: the optimizer and the weighted kernel order the terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from orangecontrib.kiedra.screen.evidence import single_features, with_sets
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.subjects import Subjects, Term
from orangecontrib.kiedra.search import Optimizer, Snapshot, Start, evolve
from orangecontrib.kiedra.search.marginals import BinaryOptimizer
from orangecontrib.kiedra.stopping import checkpoint
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.shortlist import Shortlist
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.marginal import MarginalLikelihood
from orangecontrib.kiedra.wrapper.sample import Weights

STUDY_POOL = 100
MOST_SEARCH_ROWS = 192
PENALTY = 1.0  # nats for each feature, as in Akaike's criterion


def with_study_pool(optimizer: Optimizer) -> Optimizer:
    """`STUDY_POOL` in place of the default pool, whose ten survivors show no links but by luck."""
    return replace(optimizer, pool=STUDY_POOL) if optimizer.pool == Optimizer.pool else optimizer


@dataclass(frozen=True, eq=False)
class Ranking:
    """Terms in order, of which the first `signals` are signals, and the search behind it.

    `weights` has the best candidate's weight for each of `features`, and `links` the pairs of
    features that the optimizer's model linked.
    """

    terms: Sequence[Term]
    signals: int
    features: Indices
    weights: Weights
    links: Indices
    history: tuple[float, ...] = ()
    evaluations: int = 0
    computed: int = 0

    def panel(self, size: int) -> Indices:
        """The features of all signals and of further terms up to `size`; none for a size of 0."""
        terms = self.terms[: max(size, self.signals) if size else 0]
        members = dict.fromkeys(feature for term in terms for feature in term)
        searched = set(self.features.tolist())  # which leaves a set's kept covariates out
        return np.array([each for each in members if each in searched], np.intp)


@dataclass(frozen=True, eq=False)
class Ranker:
    """All that ranks besides the rows.

    The scan is too costly to repeat, so `proposals` has its sets. Each is tested anew on the rows
    at hand, among sets of the same `orders`.
    """

    evaluator: Evaluator
    optimizer: Optimizer
    size_penalty: float | None
    subjects: Subjects
    orders: tuple[int, ...]
    proposals: tuple[Term, ...]

    def rank(
        self, rows: Indices, rng: np.random.Generator, watch: Callable[[tuple[float, ...]], None]
    ) -> Ranking:
        """Test, search and order, with no look at the outcome of any other row."""
        evidence = single_features(NullModel.of(self.subjects, rows), self.orders)
        shortlist = Shortlist.of(with_sets(evidence, self.proposals))
        if not shortlist.terms:
            return Ranking((), 0, np.empty(0, np.intp), np.empty(0), np.empty((0, 2), np.intp))
        fitness = TermFitness(self, shortlist, evidence.covariates, rng)
        graded = not isinstance(self.optimizer, BinaryOptimizer)
        snapshot = self._search(fitness, shortlist.chances(graded), rng, watch)
        first_members = fitness.features[fitness.members.argmax(axis=1)]
        links = np.sort(first_members[snapshot.edges], axis=1)
        return Ranking(
            shortlist.ordered(fitness.gains()),
            len(shortlist.signals),
            fitness.features,
            fitness.weights(snapshot.best[None])[0],
            np.unique(links[links[:, 0] != links[:, 1]], axis=0),
            snapshot.history,
            snapshot.evaluations,
            fitness.computed,
        )

    def _search(
        self,
        fitness: TermFitness,
        chances: Weights,
        rng: np.random.Generator,
        watch: Callable[[tuple[float, ...]], None],
    ) -> Snapshot:
        for snapshot in evolve(self.optimizer, fitness, len(chances), rng, start=Start(chances)):
            watch(history := snapshot.history)
            checkpoint()
            if len(history) > 2 and history[-1] - history[-2] < PENALTY:
                break
        return snapshot


class TermFitness:
    """The kernel's marginal likelihood less a penalty, in nats, for weights of terms.

    It is that of what the covariates and kinship leave, so that a mirror of them gains nothing.
    """

    def __init__(
        self,
        ranker: Ranker,
        shortlist: Shortlist,
        covariates: NullModel,
        rng: np.random.Generator,
    ) -> None:
        self._evaluator = evaluator = replace(ranker.evaluator, scaling="standard")
        terms, self._signals = shortlist.terms, len(shortlist.signals)
        members = [feature for term in terms for feature in term]
        self.features = np.setdiff1d(members, evaluator.data.kept).astype(np.intp)
        features = self.features.tolist()
        self.members = np.array([[f in term for f in features] for term in terms], float)

        rows = rng.permutation(evaluator.some_of(covariates.rows, rng, MOST_SEARCH_ROWS))
        rows = rows[np.argsort(evaluator.outcome.response.strata[rows], kind="stable")]
        sample = evaluator.sample(rows, self.features)[1]
        places = covariates.rows.searchsorted(rows)
        targets = covariates.response.unexplained(covariates.polygenic_fit)[:, places]
        likelihood = MarginalLikelihood.of(sample.columns, sample.encoding.feature, targets)
        start = evaluator.with_kept(self.weights(shortlist.chances()))
        self._likelihood = likelihood.suited_to(start)
        self._penalty = PENALTY
        if (share := ranker.size_penalty) is not None:  # of the fitness per row
            self._penalty = share / (1 - share) * len(rows) / len(self.features)
        self._known: dict[bytes, float] = {}
        self._total, self._count = np.zeros(len(terms)), 0

    @property
    def computed(self) -> int:
        """The candidates that the cache could not answer."""
        return len(self._known)

    def weights(self, batch: Weights) -> Weights:
        """From weights of terms to weights of features."""
        return np.minimum(batch @ self.members, 1)

    def __call__(self, batch: Weights) -> Weights:
        self._total, self._count = self._total + batch.sum(axis=0), self._count + len(batch)
        keys = [candidate.tobytes() for candidate in batch]
        new = {key: at for at, key in enumerate(keys) if key not in self._known}
        weights = self.weights(batch[list(new.values())])
        values = self._likelihood(self._evaluator.with_kept(weights))
        values -= self._penalty * weights.sum(axis=1)
        self._known.update(zip(new, values, strict=True))
        return np.array([self._known[key] for key in keys])

    def gains(self) -> Weights:
        """Log Bayes factors of all terms but the signals, with the others at their mean weight."""
        on, off = np.tile(self._total / self._count, (2, len(self._total), 1))
        np.fill_diagonal(on, 1)
        np.fill_diagonal(off, 0)
        likelihood = self._likelihood.undivided()
        with_it, without = (
            likelihood(self._evaluator.with_kept(self.weights(each[self._signals :])))
            for each in (on, off)
        )
        return with_it - without
