"""The interaction scan on a user's table."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.screen.binning import Bins
from orangecontrib.kiedra.screen.evidence import Table
from orangecontrib.kiedra.screen.scanning import Scan, scan_table
from orangecontrib.kiedra.study.progress import Progress
from orangecontrib.kiedra.study.workers import Monitor, Workers, working


def scan(
    X: Any,
    y: Any,
    max_order: int = 5,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    *,
    effort: float = 1.0,
    groups: Any = None,
    keep: Iterable[str | int] = (),
    watch: Callable[[Progress], None] | None = None,
    stop: Callable[[], bool] | None = None,
) -> Scan:
    """Find sets of up to `max_order` features that act together on the class.

    The parameters are those of `Kiedra` and its `fit`. A stop raises `Stopped`.
    """
    data = prepare(X, y, groups, keep)
    with working(n_jobs, Monitor(watch, stop)) as workers:
        return scan_dataset(data, max_order, effort, seed_of(random_state), workers, 1.0)


def scan_dataset(
    data: Dataset, max_order: int, effort: float, seed: int, workers: Workers, share: float
) -> Scan:
    """Scan all rows, as `share` of the work that is being watched."""
    workers.monitor.begin("Scanning for interactions")
    table = Table(
        Bins.of(data.values, data.levels), data.labels, data.candidates, data.kept, data.units
    )
    return scan_table(
        table,
        max_order,
        effort,
        np.random.SeedSequence([seed, 1]),
        lambda function, tasks, part: workers.all(function, tasks, part * share),
    )


def seed_of(random_state: Any) -> int:
    """A whole number that repeats the work; None or a generator draws one."""
    if isinstance(random_state, int | np.integer):
        if random_state < 0:
            raise ValueError(f"The seed is {random_state}; use a whole number from 0 up.")
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**31))
