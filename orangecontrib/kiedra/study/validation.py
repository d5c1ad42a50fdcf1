"""A selection's record on its held-out rows, and its model's on a second cohort."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import HeldOut
from orangecontrib.kiedra.study.held_out import comparisons, held_out_score, unit_groups
from orangecontrib.kiedra.study.model import PanelModel, tabulated, training_rows
from orangecontrib.kiedra.study.performance import PANEL, Scored
from orangecontrib.kiedra.study.selection import Selection, Study
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions

_GROUPS = 10


class Calibrated(NamedTuple):
    """What each held-out row is `expected` to be, and a `table` of each row's first prediction."""

    expected: Numbers
    table: pd.DataFrame

    @classmethod
    def of(cls, evaluator: Evaluator, rows: Indices, predictions: Predictions) -> Calibrated:
        """Each group of `rows` is calibrated on the other groups."""
        outcome, truth = evaluator.outcome, evaluator.outcome.truth[rows]
        group = unit_groups(evaluator.data.units_of(rows), _GROUPS)
        expected, parts = np.empty(len(rows)), []
        for own in (group == each for each in range(group.max() + 1)):
            others = ~own if group.any() else own
            decoder = outcome.decoder(outcome.calibration(truth[others], predictions.take(others)))
            expected[own] = outcome.expected(decoder, predictions.take(own))
            parts.append(tabulated(decoder, predictions.take(own)).set_axis(np.flatnonzero(own)))
        first = np.unique(rows, True)[1]
        return cls(expected, pd.concat(parts).loc[first].set_axis(evaluator.data.rows[rows[first]]))


def on_held_out_rows(study: Study, selection: Selection, expected: Numbers) -> HeldOut:
    """The scores of the selection's own predictions."""
    evaluator, rows, predictions = study.evaluator, selection.rows, selection.predictions
    outcome, metric = evaluator.outcome, evaluator.scoring
    truth, units = outcome.truth[rows], evaluator.data.units_of(rows)
    models, first = {PANEL: predictions, **selection.baselines}, np.unique(rows, True)[1]
    scored = Scored(truth, units, models, expected, first)
    gains = tuple(comparisons(metric, scored))
    held_out = replace(
        held_out_score(outcome, metric, truth, units, predictions, selection.with_all_features),
        rows=len(first),
        baselines={each.model: each.value for each in gains},
    )
    performance = held_out.performance
    if len(selection.panel) or evaluator.data.kept:
        performance = outcome.performance(scored)
    further = (each for each in performance.comparisons if each.measure != metric)
    performance = replace(performance, comparisons=(*gains, *further))
    return replace(held_out, performance=performance)


def on_test_rows(
    study: Study, selection: Selection, model: PanelModel
) -> tuple[HeldOut | None, list[str]]:
    """With notes. Only now is the panel known, and a refusal would cost the whole study."""
    if (test := study.test) is None:
        return None, []
    if (rows := test.read(model.predictor.features)).is_shifted:
        return None, [f"The test data were not scored. {rows.problem}"]
    evaluator = study.evaluator.with_learner(selection.baseline)
    baseline = evaluator.train(training_rows(evaluator, study.seed), evaluator.data.at_once)
    outcome, ours = evaluator.outcome, model.predictor.predict(rows.values)
    with_all = test.predicted_by(baseline)
    score = held_out_score(outcome, evaluator.scoring, test.truth, test.units, ours, with_all)
    if model.features:
        scored = Scored(
            test.truth, test.units, {PANEL: ours}, outcome.expected(model.decoder, ours)
        )
        score = replace(score, performance=outcome.performance(scored))
    return score, [*test.notes, *(f"In the test data: {note}" for note in rows.notes())]
