"""The one way through a study: a selection, its model, and the findings."""

from dataclasses import asdict, replace
from typing import Any

import numba
import numpy as np
import pandas as pd
import scipy
import sklearn

from orangecontrib.kiedra import __version__
from orangecontrib.kiedra.study import notes
from orangecontrib.kiedra.study.consensus import co_selection
from orangecontrib.kiedra.study.dependencies import tested_dependencies
from orangecontrib.kiedra.study.findings import Findings, HeldOut
from orangecontrib.kiedra.study.held_out import held_out_score
from orangecontrib.kiedra.study.landscape import landscape
from orangecontrib.kiedra.study.listing import with_listed_features
from orangecontrib.kiedra.study.model import PanelModel, cross_validated, training_rows
from orangecontrib.kiedra.study.panel import select_panel
from orangecontrib.kiedra.study.paper import select_as_published
from orangecontrib.kiedra.study.selection import Selection, Study
from orangecontrib.kiedra.study.workers import Workers
from orangecontrib.kiedra.wrapper.settings import SVM

_METHODS = {"BMDA": "Kiedra", "UMDA": "wKiera"}
_VERSIONS = {
    "orange3-kiedra": __version__,
    "numpy": np.__version__,
    "scipy": scipy.__version__,
    "scikit-learn": sklearn.__version__,
    "numba": numba.__version__,
}


def run_pipeline(
    study: Study, workers: Workers
) -> tuple[Findings, PanelModel, pd.DataFrame | None]:
    """Do the study, for its findings, its model and its table of SNPs.

    A stop keeps the finished runs; without any, it raises `Stopped`.
    """
    if study.protocol is None:
        selection = select_panel(study, workers)
    else:
        selection = select_as_published(study, study.protocol, workers)
        learner, calibration = cross_validated(study.evaluator, selection.panel, study.seed)
        selection = replace(selection, learner=learner, calibration=calibration)
    evaluator = study.evaluator.with_learner(selection.learner)
    model = PanelModel.train(evaluator, selection.panel, selection.calibration, study.seed)
    findings = with_listed_features(_findings(study, selection, model), evaluator.data, selection)
    # Through JSON, so that findings equal their saved copy.
    return Findings.from_dict(findings.to_dict()), model, selection.associations


def _findings(study: Study, selection: Selection, model: PanelModel) -> Findings:
    data, scan, name = study.evaluator.data, selection.scan, study.optimizer.name
    records = tuple(vote.record for vote in selection.votes)
    return Findings(
        method=_METHODS.get(name, f"Kiedra ({name})"),
        target=data.target.name,
        **data.target.description._asdict(),
        rows=len(data.rows),
        seed=study.seed,
        settings=_settings(study),
        selected=tuple(data.names[f] for f in sorted([*selection.panel, *data.kept])),
        signals=selection.signals,
        ranking=tuple(data.names[feature] for feature in selection.ranking),
        features=(),
        held_out=_held_out(study, selection),
        p_value=scan.evidence.p_value if scan else None,
        search_score=float(np.mean([record.search_score for record in records])),
        interactions=tested_dependencies(study.evaluator, scan.evidence, selection.panel)
        if scan
        else (),
        co_selection=co_selection(selection.votes, data.names),
        test=_test_score(study, selection, model),
        coverage=scan.coverage if scan else {},
        power=scan.power if scan else {},
        searched=scan.searched if scan and scan.is_pruned else None,
        kinship=selection.kinship,
        landscape=landscape(selection.associations, selection.signals, scan.evidence.covariates)
        if scan and selection.associations is not None
        else None,
        runs=records,
        panel_curve=selection.curve,
        model=asdict(selection.learner) if isinstance(selection.learner, SVM) else {},
        calibration=selection.calibration,
        notes=(
            *data.notes,
            *notes.on_runs(study.runs, records),
            *(notes.on_scan(data, scan) if scan else ()),
            *(study.test.notes if study.test else ()),
        ),
        versions=_VERSIONS,
    )


def _held_out(study: Study, selection: Selection) -> HeldOut:
    evaluator, rows = study.evaluator, selection.rows
    held_out = held_out_score(
        evaluator.outcome,
        evaluator.scoring,
        evaluator.outcome.truth[rows],
        evaluator.data.units_of(rows),
        selection.predictions,
        selection.with_all_features,
    )
    return replace(held_out, rows=len(np.unique(rows)), baselines=selection.baselines)


def _test_score(study: Study, selection: Selection, model: PanelModel) -> HeldOut | None:
    if (test := study.test) is None:
        return None
    evaluator = study.evaluator.with_learner(selection.baseline)
    baseline = evaluator.train(training_rows(evaluator, study.seed), evaluator.data.at_once)
    predictions = map(test.predicted_by, (model.predictor, baseline))
    return held_out_score(
        evaluator.outcome, evaluator.scoring, test.truth, test.units, *predictions
    )


def _settings(study: Study) -> dict[str, Any]:
    evaluator, data = study.evaluator, study.evaluator.data
    return {
        "optimizer": {"name": study.optimizer.name, **asdict(study.optimizer)},
        "learner": str(evaluator.learner),
        "runs": study.runs,
        "cv": evaluator.cv,
        "scoring": evaluator.scoring,
        "scaling": evaluator.scaling,
        "size_penalty": study.size_penalty,
        "max_order": study.max_order,
        "effort": study.effort,
        "kinship": study.kinship,
        "keep": [data.names[feature] for feature in data.kept],
        "grouped": data.units is not None,
        "protocol": "paper" if study.protocol else "default",
        **(asdict(study.protocol) if study.protocol else {}),
    }
