"""What either way of selecting takes, and what it hands on."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from orangecontrib.kiedra.screen.scanning import Scan
from orangecontrib.kiedra.search import Optimizer
from orangecontrib.kiedra.study.cohort import Cohort
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import PanelStep, Relatedness, Run, Signal
from orangecontrib.kiedra.study.protocol import PaperProtocol
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.sample import Weights

SEARCHING = "Searching feature weights"


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that decides the findings."""

    evaluator: Evaluator
    optimizer: Optimizer
    runs: int
    size_penalty: float | None
    max_order: int
    effort: float
    kinship: bool
    protocol: PaperProtocol | None
    seed: int
    test: Cohort | None
    input_rows: int


@dataclass(frozen=True, eq=False)
class Vote:
    """A run's record, with its best `weights` for `features`, its own panel and its links."""

    record: Run
    features: Indices
    weights: Weights
    panel: Indices
    links: Indices


@dataclass(frozen=True, eq=False)
class Selection:
    """A panel with its learner, and the runs behind it.

    `predictions`, `with_all_features` and `baselines` are for the held-out `rows`. `baseline` is
    the learner for all features. The paper's protocol has none of the fields from `calibration` on.
    """

    panel: Indices
    learner: Any
    baseline: Any
    votes: list[Vote]
    rows: Indices
    predictions: Predictions
    with_all_features: Predictions
    calibration: tuple[float, ...] = ()
    scan: Scan | None = None
    signals: tuple[Signal, ...] = ()
    ranking: tuple[int, ...] = ()
    curve: tuple[PanelStep, ...] = ()
    baselines: dict[str, Predictions] = field(default_factory=dict)
    kinship: Relatedness | None = None
    associations: pd.DataFrame | None = None
