"""Optimizers tried on problems: measured, stoppable, and on equal terms."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from time import perf_counter, thread_time

import numpy as np
from joblib import cpu_count

from orangecontrib.kiedra.blas import one_blas_thread

from .checks import Numbers, check_count
from .optimizer import Optimizer, Snapshot, evolve
from .problem import Problem, Trial

# Seconds that a function may work before a request to stop is looked for.
PATIENCE = 0.05


@dataclass(frozen=True, eq=False)
class Attempt:
    """One run of an optimizer on a problem.

    Attributes
    ----------
    spent, history : tuple
        The evaluations asked for, and the best fitness, after each generation.
    computed : int
        The evaluations that no cache served.
    seconds : float
        The processor time of the search, which other runs beside it do not add to.
    finished : bool
        False if it was stopped.
    """

    seed: int
    best: Numbers
    spent: tuple[int, ...]
    history: tuple[float, ...]
    computed: int
    held_out: float | None
    seconds: float
    finished: bool

    @property
    def fitness(self) -> float:
        """The score of `best`."""
        return self.history[-1]

    @property
    def evaluations(self) -> int:
        """The evaluations asked for."""
        return self.spent[-1]

    @property
    def size(self) -> int:
        """The number of weights in `best` that are not 0."""
        return int(np.count_nonzero(self.best))


class _Interrupted(Exception):
    """Leaves a generation in the middle."""


class _Stoppable:
    """A trial that takes a batch in pieces, sized so that it sees a request to stop soon."""

    def __init__(self, trial: Trial, stop: Callable[[], bool]) -> None:
        self._trial, self._stop, self._piece = trial, stop, 1

    def __call__(self, batch: Numbers) -> Numbers:
        scores = []
        while len(batch):
            if self._stop():
                raise _Interrupted
            began, (piece, batch) = perf_counter(), np.split(batch, [self._piece])
            scores.append(self._trial(piece))
            if perf_counter() - began > PATIENCE:
                self._piece = max(1, len(piece) // 2)
            elif len(piece) == self._piece:
                self._piece *= 2
        return np.concatenate(scores)


def attempt(
    optimizer: Optimizer,
    problem: Problem,
    seed: int,
    *,
    budget: int | None = None,
    watch: Callable[[Snapshot], None] = lambda snapshot: None,
    stop: Callable[[], bool] = lambda: False,
) -> Attempt | None:
    """Run an optimizer on a new trial of a problem; None if stopped in the first generation."""
    trial = problem.trial(seed)
    # The trial's split of the rows and the search must not draw the same numbers.
    (search_seed,) = np.random.SeedSequence(seed).spawn(1)
    size = len(problem.variables)
    spent, finished, began = [], True, thread_time()
    try:
        for last in evolve(optimizer, _Stoppable(trial, stop), size, search_seed, budget=budget):
            spent.append(last.evaluations)
            watch(last)
    except _Interrupted:
        finished = False
    if not spent:
        return None
    seconds, computed = thread_time() - began, trial.computed
    held_out = trial.held_out(last.best)
    return Attempt(
        seed, last.best, tuple(spent), last.history, computed, held_out, seconds, finished
    )


def repeat(
    entrants: Sequence[tuple[Optimizer, Problem]],
    repetitions: int = 10,
    budget: int = 1000,
    seed: int = 0,
    *,
    n_jobs: int = -1,
    watch: Callable[[list[tuple[Attempt, ...]]], None] = lambda rounds: None,
    progress: Callable[[float], None] = lambda fraction: None,
    stop: Callable[[], bool] = lambda: False,
) -> list[tuple[Attempt, ...]]:
    """Run each entrant on the seeds from `seed` on, in parallel; one tuple of attempts per seed.

    A seed fixes the problem's split of the rows. The budget replaces each optimizer's limit on
    iterations, so a run ends when it has spent that or settled. After a stop, only seeds that
    every entrant finished are returned. `watch` is given the result so far whenever it grows.
    """
    check_count("repetitions", repetitions, least=1)
    check_count("budget", budget, least=1)
    check_count("seed", seed, least=0)
    if not entrants:
        raise ValueError("There is nothing to compare; give at least one optimizer.")
    jobs = [(entrant, seed + offset) for offset in range(repetitions) for entrant in entrants]
    done = np.zeros(len(jobs))
    rounds: list[tuple[Attempt, ...]] = []
    ended = False

    def run(job: int) -> Attempt | None:
        def advance(fraction: float) -> None:
            done[job] = fraction
            progress(float(done.mean()))

        (optimizer, problem), own_seed = jobs[job]
        result = attempt(
            replace(optimizer, iterations=budget),
            problem,
            own_seed,
            budget=budget,
            watch=lambda snapshot: advance(snapshot.evaluations / budget),
            stop=lambda: ended or stop(),
        )
        advance(1)
        return result

    # Whatever a problem compiles or loads on first use must not count against the first entrant.
    for problem in {id(problem): problem for _, problem in entrants}.values():
        problem.trial(seed)(np.eye(1, len(problem.variables)))

    workers = cpu_count() if n_jobs == -1 else n_jobs
    with one_blas_thread(), ThreadPoolExecutor(workers) as executor:
        try:
            results = executor.map(run, range(len(jobs)))
            for _ in range(repetitions):
                attempts = [next(results) for _ in entrants]
                finished = tuple(each for each in attempts if each and each.finished)
                if len(finished) < len(entrants):
                    break
                rounds.append(finished)
                watch(rounds.copy())
        finally:
            ended = True
            executor.shutdown(cancel_futures=True)
    return rounds
