"""The one way through a study: screen, runs, consensus, evidence, findings."""

from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from math import log
from typing import Any

import numpy as np

from orangecontrib.kiedra import __version__
from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.evidence import ALPHA, MAIN_SHARE, SETS_SHARE
from orangecontrib.kiedra.screen.likelihood import p_value
from orangecontrib.kiedra.screen.scanning import Scan
from orangecontrib.kiedra.search import Optimizer
from orangecontrib.kiedra.study import notes
from orangecontrib.kiedra.study.bench import Bench
from orangecontrib.kiedra.study.cohort import Cohort
from orangecontrib.kiedra.study.consensus import co_selection, relevance_and_stability
from orangecontrib.kiedra.study.dependencies import tested_dependencies
from orangecontrib.kiedra.study.findings import Feature, Findings, HeldOut
from orangecontrib.kiedra.study.held_out import beats_chance, held_out_score, pooled
from orangecontrib.kiedra.study.model import PanelModel
from orangecontrib.kiedra.study.panel import Panel, best_prefix
from orangecontrib.kiedra.study.protocol import PaperProtocol
from orangecontrib.kiedra.study.runs import Design, Outcome, Proposals, run
from orangecontrib.kiedra.study.screening import scan_dataset
from orangecontrib.kiedra.study.workers import Workers
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.settings import SVM

_FEWEST_FOLDS, _MOST_FOLDS = 5, 10


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that decides the findings."""

    bench: Bench
    optimizer: Optimizer
    runs: int
    size_penalty: float | None
    max_order: int
    effort: float
    protocol: PaperProtocol | None
    seed: int
    test: Cohort | None

    def conduct(self, workers: Workers) -> tuple[Findings, PanelModel]:
        """Do the study. A stop keeps the finished runs; without any, it raises `Stopped`."""
        data, rng = self.bench.data, np.random.default_rng([self.seed, 2])
        scan = None
        if self.protocol is None:
            share = float(np.clip(data.values.size * self.effort / 1e6, 0.1, 0.8))
            scan = scan_dataset(data, self.max_order, self.effort, self.seed, workers, share)
        outcomes = self._outcomes(scan, rng, workers)
        counted = [outcome for outcome in outcomes if outcome.record.counted]
        relevance, stability = relevance_and_stability(counted, len(data.names))

        workers.monitor.begin("Choosing the panel")
        study_p = self._study_p(scan, outcomes) if scan else None
        panel = self._panel(scan, study_p, relevance, stability, rng, workers)
        bench = self.bench.with_learner(panel.learner)
        model = PanelModel.train(bench, panel.features, self.seed)
        significant = study_p is not None and study_p < ALPHA
        findings = Findings(
            method={"BMDA": "Kiedra", "UMDA": "wKiera"}.get(
                self.optimizer.name, f"Kiedra ({self.optimizer.name})"
            ),
            target=data.target,
            classes=data.classes,
            counts=data.counts,
            rows=len(data.labels),
            seed=self.seed,
            settings=self._settings(),
            selected=tuple(data.names[f] for f in sorted([*panel.features, *data.kept])),
            features=_features(data, relevance, stability, scan, panel),
            held_out=self._held_out(outcomes),
            p_value=study_p,
            search_score=float(np.mean([outcome.record.search_score for outcome in outcomes])),
            interactions=tested_dependencies(data, scan.evidence, relevance, significant)
            if scan
            else (),
            co_selection=co_selection(counted, data.names),
            test=self._test_score(bench, panel, rng),
            coverage=scan.coverage if scan else {},
            runs=tuple(outcome.record for outcome in outcomes),
            panel_curve=panel.curve,
            model=_svm_fields(panel.learner),
            notes=(
                *data.notes,
                *notes.on_runs(self.runs, len(outcomes), len(counted)),
                *(notes.on_scan(data, scan) if scan else ()),
                *(self.test.notes if self.test else ()),
            ),
            versions={"orange3-kiedra": __version__}
            | {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")},
        )
        # Through JSON, so that findings equal their saved copy.
        return Findings.from_dict(findings.to_dict()), model

    def _splits(self, rng: np.random.Generator) -> list[splits.Split]:
        data = self.bench.data
        found: list[splits.Split] = []
        folds = int(np.clip(self.runs, _FEWEST_FOLDS, _MOST_FOLDS))
        while len(found) < self.runs:
            if self.protocol:
                found.append(splits.by_share(data, self.protocol.training_share, rng))
            else:
                found += splits.folds(data, np.arange(len(data.labels)), folds, rng)
        return found[: self.runs]

    def _outcomes(
        self, scan: Scan | None, rng: np.random.Generator, workers: Workers
    ) -> list[Outcome]:
        proposals = None
        if scan:
            evidence = scan.evidence
            proposals = Proposals(evidence.table, list(evidence.orders), evidence.proposals)
        design, monitor = (
            Design(self.bench, self.optimizer, self.size_penalty, proposals),
            workers.monitor,
        )
        monitor.begin("Searching feature weights")
        tasks = [
            (design, number, split, np.random.SeedSequence([self.seed, 3, number]), monitor)
            for number, split in enumerate(self._splits(rng))
        ]
        outcomes = workers.finished(run, tasks, 0.95 - monitor.fraction)
        if not outcomes:
            monitor.checkpoint()
        if self.protocol is None or self.protocol.least_score is None:
            return outcomes
        least = self.protocol.least_score
        return [
            replace(each, record=replace(each.record, counted=each.record.search_score > least))
            for each in outcomes
        ]

    def _study_p(self, scan: Scan, outcomes: list[Outcome]) -> float:
        """The screen's best p-value, or the held-out test's with its share of the level."""
        data, evidence = self.bench.data, scan.evidence
        best = evidence.log_p[data.candidates].min()
        if not data.kept:  # covariates beat chance on their own
            rows = np.concatenate([outcome.held_out for outcome in outcomes])
            predictions = pooled([outcome.predictions for outcome in outcomes])
            held_out_p = beats_chance(data.labels[rows], data.units_of(rows), predictions)
            best = min(best, log(held_out_p / (1 - MAIN_SHARE - SETS_SHARE) + 1e-300))
        return float(p_value(best))

    def _panel(
        self,
        scan: Scan | None,
        study_p: float | None,
        relevance: Weights,
        stability: Weights,
        rng: np.random.Generator,
        workers: Workers,
    ) -> Panel:
        if scan and study_p is not None and study_p < ALPHA:
            return best_prefix(self.bench, scan.evidence, relevance, stability, rng, workers)
        cutoff = max(self.protocol.cutoff - 1e-9, 1e-9) if self.protocol else np.inf
        return Panel(np.flatnonzero(relevance >= cutoff), self.bench.learner)

    def _held_out(self, outcomes: list[Outcome]) -> HeldOut:
        data, rows = self.bench.data, np.concatenate([outcome.held_out for outcome in outcomes])
        held_out = held_out_score(
            self.bench.scoring,
            data.labels[rows],
            data.units_of(rows),
            pooled([outcome.predictions for outcome in outcomes]),
            pooled([outcome.with_all_features for outcome in outcomes]),
        )
        return replace(held_out, rows=len(np.unique(rows)))

    def _test_score(self, bench: Bench, panel: Panel, rng: np.random.Generator) -> HeldOut | None:
        if self.test is None:
            return None
        rows = bench.some_of(np.arange(len(bench.data.labels)), rng)
        trained = (
            bench.train(rows, panel.features),
            bench.unaided().train(rows, bench.data.candidates),
        )
        predictions = map(self.test.predicted_by, trained)
        return held_out_score(bench.scoring, self.test.truth, self.test.units, *predictions)

    def _settings(self) -> dict[str, Any]:
        bench, data = self.bench, self.bench.data
        return {
            "optimizer": {"name": self.optimizer.name, **asdict(self.optimizer)},
            "learner": str(bench.learner),
            "runs": self.runs,
            "cv": bench.cv,
            "scoring": bench.scoring,
            "scaling": bench.scaling,
            "size_penalty": self.size_penalty,
            "max_order": self.max_order,
            "effort": self.effort,
            "keep": [data.names[feature] for feature in data.kept],
            "grouped": data.units is not None,
            "protocol": "paper" if self.protocol else "default",
            **(asdict(self.protocol) if self.protocol else {}),
        }


def _svm_fields(learner: Any) -> dict[str, Any]:
    return asdict(learner) if isinstance(learner, SVM) else {}


def _features(
    data: Dataset, relevance: Weights, stability: Weights, scan: Scan | None, panel: Panel
) -> tuple[Feature, ...]:
    features = []
    for at, name in enumerate(data.names):
        p = None
        if scan:
            p = min(panel.earned.get(at, 1.0), float(scan.p_values[data.twins.get(at, at)]))
        if at in data.kept:
            features.append(Feature(name, 1.0, None, 1.0, "kept"))
        else:
            role: Any = "left out" if at in data.left_out else "candidate"
            features.append(Feature(name, float(relevance[at]), p, float(stability[at]), role))
    return tuple(features)
