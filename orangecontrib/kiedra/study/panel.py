"""The default selection: signals by tests, and then as much of the ranking as predicts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.significance import ALPHA
from orangecontrib.kiedra.stopping import Stopped
from orangecontrib.kiedra.study.ancestry import by_ancestry, relatedness
from orangecontrib.kiedra.study.associations import associations
from orangecontrib.kiedra.study.curve import Curve
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import PanelStep, Run
from orangecontrib.kiedra.study.ranking import Ranker, Ranking
from orangecontrib.kiedra.study.runs import SIZES, RankedRun, rank_all_rows, ranked_run
from orangecontrib.kiedra.study.screening import Shares, scan_dataset
from orangecontrib.kiedra.study.selection import SEARCHING, Selection, Study, Vote
from orangecontrib.kiedra.study.signals import named_signals
from orangecontrib.kiedra.study.variants import interacting_groups
from orangecontrib.kiedra.study.workers import Workers
from orangecontrib.kiedra.tasks import Stage, Task, generator_for, seed_for
from orangecontrib.kiedra.wrapper.metrics import Predictions

_FEWEST_FOLDS, _MOST_FOLDS = 5, 10


def select_panel(study: Study, workers: Workers) -> Selection:
    """Scan, rank all rows and each run's, and cut the ranking where the held-out rows say."""
    evaluator, data, monitor = study.evaluator, study.evaluator.data, workers.monitor
    shares = Shares.of(data, study.max_order, study.effort)
    settings = study.max_order, study.effort, study.kinship, study.seed
    with monitor.stoppable():  # all that can be is done before the runs, since a stop keeps those
        scan = scan_dataset(data, evaluator.outcome, *settings, workers, shares)
        evidence = scan.evidence
        signals = named_signals(data, evidence)
        kinship = relatedness(evidence.covariates, workers.spread(0))
        table = associations(data, evidence, workers, shares.reading)
        monitor.begin(SEARCHING)
        every, ancestry = _splits(study), None
        if genome := evidence.null.subjects.genome:
            ancestry = by_ancestry(evaluator, genome, every, study.seed, workers.spread(0))
    sets = evidence.null.subjects, evidence.orders, evidence.proposals
    ranker = Ranker(evaluator, study.optimizer, study.size_penalty, *sets)
    ranking, finished = _rankings(ranker, every, study.seed, workers)
    runs = list(finished.values())

    monitor.begin("Choosing the panel")
    places = _places(ranking, runs) if evidence.p_value < ALPHA else [0]
    held_out = [run.held_out for run in runs]
    by_size = [[run.by_size[place] for place in places] for run in runs]
    sizes = [min(max(SIZES[at], ranking.signals), len(ranking.terms)) if at else 0 for at in places]
    curve = Curve.of(evaluator, sizes, held_out, by_size)
    baseline = Curve.of(evaluator, [1], held_out, [[run.with_all_features] for run in runs])
    size, _, variant = curve.choice()
    unseen, panel = curve.unseen(), ranking.panel(size)
    parts = interacting_groups(ranking.terms if size else (), data.names)
    simpler = {"covariates": [run.by_size[0] for run in runs]} if data.kept else {}
    simpler["lasso"] = [run.by_lasso for run in runs]
    if ancestry:
        simpler["ancestry"] = [ancestry[number] for number in finished]
    baselines = {
        name: Curve.of(evaluator, [1], held_out, [[each] for each in by_run]).unseen()
        for name, by_run in simpler.items()
    }
    return Selection(
        panel=np.sort(panel),
        learner=evaluator.variants(parts)[variant],
        baseline=evaluator.variants()[baseline.choice().variant],
        votes=_votes(evaluator, runs, size, unseen),
        rows=curve.rows,
        predictions=unseen,
        with_all_features=baseline.unseen(),
        calibration=curve.calibration(evaluator.outcome),
        scan=scan,
        signals=signals,
        ranking=tuple(ranking.panel(len(ranking.terms)).tolist()) if size else (),
        curve=_steps(evaluator, curve, ranking, variant) if size else (),
        baselines=baselines,
        kinship=kinship,
        associations=table,
    )


def _rankings(
    ranker: Ranker, every: Sequence[splits.Split], seed: int, workers: Workers
) -> tuple[Ranking, dict[int, RankedRun]]:
    """The ranking on all rows, and by their numbers the runs that end before a stop."""
    monitor, whole = workers.monitor, (Stage.RANKING,)
    tasks = [Task(whole, rank_all_rows, ranker, (seed_for(seed, *whole),))]
    for number, split in enumerate(every):
        key = Stage.RUN, number
        tasks.append(Task(key, ranked_run, ranker, (number, split, seed_for(seed, *key), monitor)))
    results = workers.finished(tasks, 0.95 - monitor.fraction)
    if whole not in results or len(results) < 2:
        raise Stopped
    return results.pop(whole), {key[1]: run for key, run in results.items()}


def _splits(study: Study) -> list[splits.Split]:
    data, rng = study.evaluator.data, generator_for(study.seed, Stage.SPLITS)
    folds, found = int(np.clip(study.runs, _FEWEST_FOLDS, _MOST_FOLDS)), list[splits.Split]()
    while len(found) < study.runs:
        found += splits.folds(data, np.arange(len(data.rows)), folds, rng)
    return found[: study.runs]


def _places(ranking: Ranking, runs: Sequence[RankedRun]) -> list[int]:
    """Where in `SIZES` the panels of `ranking` are: its signals, and as far on as runs can tell."""
    first = max(bisect_right(SIZES, ranking.signals) - 1, 1)
    reach = min(len(ranking.terms), max(len(run.ranking.terms) for run in runs), SIZES[-1])
    last = bisect_left(SIZES, reach) if reach > ranking.signals else first
    return list(range(first, last + 1)) if ranking.terms else [0]


def _votes(
    evaluator: Evaluator, runs: Sequence[RankedRun], size: int, unseen: Predictions
) -> list[Vote]:
    names, votes = evaluator.data.names, []
    for run, end in zip(runs, np.cumsum([len(run.held_out) for run in runs]), strict=True):
        ranking, own = run.ranking, slice(end - len(run.held_out), end)
        weights = zip(ranking.features, ranking.weights, strict=True)
        record = Run(
            weights={names[feature]: float(weight) for feature, weight in weights if weight},
            search_score=float(run.search_score),
            fitness=ranking.history[-1] if ranking.history else 0.0,
            held_out_score=evaluator.score(run.held_out, unseen.take(own)),
            evaluations=ranking.evaluations,
            computed=ranking.computed,
            history=ranking.history,
        )
        panel = ranking.panel(size)
        votes.append(Vote(record, ranking.features, ranking.weights, panel, ranking.links))
    return votes


def _steps(
    evaluator: Evaluator, curve: Curve, ranking: Ranking, variant: int
) -> tuple[PanelStep, ...]:
    steps = []
    for size, predictions in zip(curve.sizes, curve.predictions, strict=True):
        panel, score = ranking.panel(size), evaluator.score(curve.rows, predictions[variant])
        steps.append(PanelStep(evaluator.data.names[panel[-1]], len(panel), score))
    return tuple(steps)
