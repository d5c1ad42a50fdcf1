"""The interaction scan on a user's table."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.genotypes import chromosomes_of
from orangecontrib.kiedra.data.limits import MIN_ROWS
from orangecontrib.kiedra.data.packed_source import PackedSource
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.wording import listed
from orangecontrib.kiedra.screen.genome import FEWEST_SNPS, Genome
from orangecontrib.kiedra.screen.scanning import Scan, scan_subjects
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.study.evaluator import outcome_of
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.study.progress import Monitor, Progress
from orangecontrib.kiedra.study.workers import Workers, working


class Shares(NamedTuple):
    """Of all progress, for the search for `sets`, and for one `reading` of a genome."""

    sets: float
    reading: float

    @classmethod
    def of(cls, data: Dataset, max_order: int, effort: float) -> Shares:
        """Rough ones within a study, whose runs take the rest."""
        sets = float(np.clip(len(data.rows) * len(data.names) * effort / 1e6, 0.1, 0.75))
        return cls(sets, 0.03) if max_order > 1 else cls(0, 0.12)


def scan(
    X: Any,
    y: Any,
    max_order: int = 5,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    *,
    outcome: str | None = None,
    effort: float = 1.0,
    kinship: bool = True,
    groups: Any = None,
    keep: Iterable[str | int] = (),
    watch: Callable[[Progress], None] | None = None,
    stop: Callable[[], bool] | None = None,
) -> Scan:
    """Find sets of up to `max_order` features that act together on the outcome.

    The parameters are those of `Kiedra` and its `fit`. A stop raises `Stopped`.
    """
    monitor = Monitor(watch, stop)
    with monitor.stoppable(), working(n_jobs, monitor) as workers:
        data, seed = prepare(X, y, groups, keep, outcome=outcome), seed_of(random_state)
        settings = max_order, effort, kinship, seed
        return scan_dataset(data, outcome_of(data, y), *settings, workers, Shares(0.97, 0.03))


def scan_dataset(
    data: Dataset,
    outcome: Outcome,
    max_order: int,
    effort: float,
    kinship: bool,
    seed: int,
    workers: Workers,
    shares: Shares,
) -> Scan:
    """Scan all rows."""
    rows, source, genome = np.arange(len(data.rows)), data.features, None
    chromosomes = chromosomes_of(source, data.candidates, len(rows))
    if kinship and np.count_nonzero(chromosomes >= 0) >= FEWEST_SNPS:
        workers.monitor.begin("Estimating the kinship")
        spread = workers.spread(shares.reading)
        genome = Genome.of(partial(source.floats, rows), len(rows), chromosomes, spread)
    workers.monitor.begin("Scanning for interactions")
    packed = source.genotypes if isinstance(source, PackedSource) else None
    known = chromosomes, data.kept, data.units, genome, packed
    subjects = Subjects(source, outcome.response, data.candidates, *known)
    complete = np.flatnonzero(subjects.testable)
    if len(complete) < MIN_ROWS or not outcome.response.take(complete).deviance:
        gapped = [data.names[each] for each in data.kept if not subjects.complete([each]).all()]
        raise ValueError(
            f"Too few rows of each outcome have a value for {listed(gapped)} to adjust for it; "
            "fill those cells, or keep fewer covariates."
        )
    return scan_subjects(subjects, max_order, effort, seed, workers.spread(shares.sets))


def seed_of(random_state: Any) -> int:
    """A whole number that repeats the work; None or a generator draws one."""
    if isinstance(random_state, int | np.integer):
        if random_state < 0:
            raise ValueError(f"The seed is {random_state}; use a whole number from 0 up.")
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**31))
