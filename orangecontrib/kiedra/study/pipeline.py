"""The one way through a study: a selection, its model, and the findings."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.kiedra.study import notes
from orangecontrib.kiedra.study.conclusion import Conclusion
from orangecontrib.kiedra.study.consensus import co_selection
from orangecontrib.kiedra.study.dependencies import tested_dependencies
from orangecontrib.kiedra.study.effects import PanelRegression
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Findings, HeldOut
from orangecontrib.kiedra.study.identity import VERSIONS, identity_of
from orangecontrib.kiedra.study.landscape import landscape
from orangecontrib.kiedra.study.listing import with_listed_features
from orangecontrib.kiedra.study.markers import marker
from orangecontrib.kiedra.study.model import PanelModel, cross_validated
from orangecontrib.kiedra.study.panel import select_panel
from orangecontrib.kiedra.study.paper import select_as_published
from orangecontrib.kiedra.study.progress import Monitor
from orangecontrib.kiedra.study.selection import Selection, Study
from orangecontrib.kiedra.study.store import Store
from orangecontrib.kiedra.study.validation import Calibrated, on_held_out_rows, on_test_rows
from orangecontrib.kiedra.study.workers import Workers, working
from orangecontrib.kiedra.wrapper.settings import SVM

_METHODS = {"BMDA": "Kiedra", "UMDA": "wKiera"}
_CONCLUSION = "conclusion"


class Results(NamedTuple):
    """The fitted attributes of `Kiedra`."""

    findings: Findings
    model: PanelModel
    associations: pd.DataFrame | None
    held_out: pd.DataFrame


def run_pipeline(
    study: Study, n_jobs: int | None, monitor: Monitor, store: Store | None
) -> Results:
    """Do what is left of the study. A stop keeps the finished runs, or raises `Stopped`."""
    stored = None
    if store and (identity := identity_of(study)):
        monitor.report(note=store.note(identity))
        stored = store.open(identity)
    with working(n_jobs, monitor, stored) as workers:
        if stored and (conclusion := stored.load(_CONCLUSION, Conclusion)):
            return _restored(study, conclusion)
        selection = _select(study, workers)
        results = _results(study, selection)
    if stored and results.findings.finished:
        stored.conclude(_CONCLUSION, Conclusion.of(results.findings, selection))
    return results


def _restored(study: Study, conclusion: Conclusion) -> Results:
    findings, panel, learner, rows, predictions, snps = conclusion
    evaluator = study.evaluator.with_learner(learner)
    model = PanelModel.train(evaluator, panel, findings.calibration, study.seed)
    held_out = Calibrated.of(evaluator, rows, predictions).table
    return Results(findings, model, snps.frame() if snps else None, held_out)


def _select(study: Study, workers: Workers) -> Selection:
    if study.protocol is None:
        return select_panel(study, workers)
    selection = select_as_published(study, study.protocol, workers)
    learner, calibration = cross_validated(study.evaluator, selection.panel, study.seed)
    return replace(selection, learner=learner, calibration=calibration)


def _results(study: Study, selection: Selection) -> Results:
    evaluator = study.evaluator.with_learner(selection.learner)
    model = PanelModel.train(evaluator, selection.panel, selection.calibration, study.seed)
    expected, predictions = Calibrated.of(evaluator, selection.rows, selection.predictions)
    findings = _findings(study, selection, model, on_held_out_rows(study, selection, expected))
    # Through JSON, so that findings equal their saved copy; the long list is plain as it is made.
    findings = Findings.from_dict(_with_effects(findings, evaluator, selection).to_dict())
    findings = with_listed_features(findings, evaluator.data, selection)
    return Results(findings, model, selection.associations, predictions)


def _findings(study: Study, selection: Selection, model: PanelModel, held_out: HeldOut) -> Findings:
    data, scan, name = study.evaluator.data, selection.scan, study.optimizer.name
    records = tuple(vote.record for vote in selection.votes)
    test, test_notes = on_test_rows(study, selection, model)
    return Findings(
        method=_METHODS.get(name, f"Kiedra ({name})"),
        target=data.target.name,
        **data.target.description._asdict(),
        rows=len(data.rows),
        unused_rows=study.input_rows - len(data.rows),
        groups=None if data.units is None else len(np.unique(data.units)),
        seed=study.seed,
        settings=_settings(study),
        selected=tuple(data.names[f] for f in sorted([*selection.panel, *data.kept])),
        signals=selection.signals,
        ranking=tuple(data.names[feature] for feature in selection.ranking),
        features=(),
        held_out=held_out,
        p_value=scan.evidence.p_value if scan else None,
        search_score=float(np.mean([record.search_score for record in records])),
        interactions=tested_dependencies(study.evaluator, scan.evidence, selection.panel)
        if scan
        else (),
        co_selection=co_selection(selection.votes, data.names),
        test=test,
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
            *test_notes,
        ),
        versions=VERSIONS,
    )


def _with_effects(findings: Findings, evaluator: Evaluator, selection: Selection) -> Findings:
    data, null = evaluator.data, selection.scan.evidence.null if selection.scan else None
    regression = PanelRegression(data, evaluator.outcome, selection.panel, null)
    places = {data.names[at]: at for at in sorted([*selection.panel.tolist(), *data.kept])}
    markers = {
        name: marker(data, evaluator.outcome, at, regression.effects.get(at, ()))
        for name, at in places.items()
    }
    sets = [
        each
        for each in findings.interactions
        if each.kind != "redundancy" and places.keys() >= set(each.features)
    ]
    interactions = (
        replace(each, effect=regression.of_set([places[name] for name in each.features], len(sets)))
        if each in sets
        else each
        for each in findings.interactions
    )
    return replace(
        findings,
        interactions=tuple(interactions),
        markers=tuple(markers.values()),
        notes=(*findings.notes, *notes.on_effects(regression.undetermined)),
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
