"""What every optimizer is made of, and the one loop that runs them all (Algorithm 1)."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import Numbers, check_count, check_rate, checked_scores
from .links import Links, lasting_forest
from .start import Start

Function = Callable[[Numbers], ArrayLike]
Seed = int | np.random.SeedSequence | np.random.Generator | None


class Model(Protocol):
    """An optimizer's whole state: an immutable probability distribution over candidates."""

    def sample(self, count: int, rng: np.random.Generator) -> Numbers:
        """Draw candidates, of shape (count, variables), with values in [0, 1]."""

    @property
    def settled(self) -> bool:
        """Whether it has converged on one candidate."""

    @property
    def links(self) -> Links:
        """The dependencies that it holds."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run after one generation.

    Attributes
    ----------
    best : ndarray of shape (variables,)
        The best candidate so far; of equals, the first seen.
    evaluations : int
        The candidates that the function has been given so far.
    history : tuple of float
        The fitness of `best` after each generation.
    links : tuple of Links
        The dependencies in each generation's model.
    """

    best: Numbers
    evaluations: int
    history: tuple[float, ...]
    links: tuple[Links, ...]

    @property
    def fitness(self) -> float:
        """The score of `best`."""
        return self.history[-1]

    @property
    def generation(self) -> int:
        """The number of generations so far."""
        return len(self.history)

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """The run's dependency forest: sorted pairs of variables, of shape (links, 2).

        A converged model has no links left, and a stalled one has only those of drift. So this
        spans the links of the first generation and of all that raised the fitness.
        """
        raised = [True, *(after > before for before, after in pairwise(self.history))]
        return lasting_forest(list(compress(self.links, raised)), len(self.best))


@dataclass(frozen=True)
class Optimizer[M: Model](ABC):
    """Settings, with pure steps from one model to the next.

    Parameters
    ----------
    pool : int
        The candidates in a generation.
    iterations : int
        The most generations in a run. It ends sooner if the model settles.
    """

    pool: int = 20
    iterations: int = 80

    def __post_init__(self) -> None:
        check_count("pool", self.pool, least=2)
        check_count("iterations", self.iterations, least=1)

    @property
    def name(self) -> str:
        """The algorithm's name."""
        return type(self).__name__

    @property
    def rivals(self) -> int:
        """How many candidates are ranked at a time. A generation has ``pool // rivals`` rounds."""
        return self.pool

    @property
    def survivors(self) -> int:
        """How many of the best enter the next round, with their scores: half, as in Eq. 1."""
        return self.pool // 2

    @abstractmethod
    def begin(self, density: Numbers) -> M:
        """The first model, given each variable's expected value."""

    @abstractmethod
    def learn(self, model: M, ranked: Numbers, best: Numbers, rng: np.random.Generator) -> M:
        """The next model, given a round's candidates, best first, and the run's best so far."""

    def maximize(
        self,
        function: Function,
        n_variables: int,
        random_state: Seed = None,
        *,
        start: Start | None = None,
        budget: int | None = None,
    ) -> Snapshot:
        """Run `evolve` to its end and return the last snapshot."""
        run = evolve(self, function, n_variables, random_state, start=start, budget=budget)
        return deque(run, maxlen=1).pop()


@dataclass(frozen=True)
class Incremental[M: Model](Optimizer[M]):
    """An optimizer that moves its model part of the way to what each generation suggests."""

    learning_rate: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_rate(self.learning_rate)

    def moved(self, current: Numbers, target: Numbers) -> Numbers:
        """One step from `current` towards `target`."""
        return current + self.learning_rate * (target - current)


def evolve(
    optimizer: Optimizer,
    function: Function,
    n_variables: int,
    random_state: Seed = None,
    *,
    start: Start | None = None,
    budget: int | None = None,
) -> Iterator[Snapshot]:
    """Maximize a function, yielding a snapshot per generation. To cancel, stop iterating.

    Parameters
    ----------
    function : callable
        Maps a float array of shape (candidates, variables) to one score each; higher is better.
    random_state : None, int, SeedSequence or Generator
    start : Start, optional
        What is known beforehand.
    budget : int, optional
        The most candidates that `function` is given in all.
    """
    check_count("n_variables", n_variables, least=1)
    if budget is not None:
        check_count("budget", budget, least=1)
    rng = np.random.default_rng(random_state)
    density, waiting = (start or Start()).arrays(n_variables)
    waiting = waiting[: optimizer.pool]
    model = optimizer.begin(density)
    kept, kept_scores = np.empty((0, n_variables)), np.empty(0)
    best, fitness, evaluations = density, -np.inf, 0
    history: tuple[float, ...] = ()
    links: tuple[Links, ...] = ()

    for _generation in range(optimizer.iterations):
        for _round in range(optimizer.pool // optimizer.rivals):
            fresh = model.sample(optimizer.rivals - len(kept), rng)
            if len(waiting):
                fresh[: len(waiting)], waiting = waiting[: len(fresh)], waiting[len(fresh) :]
            if budget is not None:
                fresh = fresh[: budget - evaluations]

            # Survivors come first, so that they win ties.
            pool = np.concatenate([kept, fresh])
            scores = np.concatenate([kept_scores, checked_scores(function(fresh), len(fresh))])
            order = np.argsort(-scores, kind="stable")
            pool, scores = pool[order], scores[order]
            if scores[0] > fitness or not evaluations:
                best, fitness = pool[0].copy(), float(scores[0])
            evaluations += len(fresh)
            if len(pool) == optimizer.rivals:
                model = optimizer.learn(model, pool, best, rng)
            kept, kept_scores = pool[: optimizer.survivors], scores[: optimizer.survivors]
            if evaluations == budget:
                break

        history, links = (*history, fitness), (*links, model.links)
        yield Snapshot(best.copy(), evaluations, history, links)
        if evaluations == budget or model.settled:
            return
