"""A measurement and survival on their way through the widgets."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import R2, CrossValidation
from Orange.modelling import KNNLearner, SVMLearner
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.tests.utils import simulate

from orangecontrib.kiedra import SVM, UMDA, Kiedra
from orangecontrib.kiedra.bridge.signals import Search
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.bridge.targets import HarrellsC
from orangecontrib.kiedra.widgets.owdependencymap import OWDependencyMap
from orangecontrib.kiedra.widgets.owrelevancerank import OWRelevanceRank
from orangecontrib.kiedra.widgets.owstudydata import OWStudyData
from orangecontrib.kiedra.widgets.owweightedsvm import OWWeightedSVM
from orangecontrib.kiedra.widgets.owwrappercostfunction import OWWrapperCostFunction
from tests.planted import planted_outcome
from tests.widgets.test_study_widgets import Base

OUTCOMES = ("measurement", "survival")


class TestOutcomes(Base):
    def opened(self, frame):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        frame.to_csv(self.folder / "study.csv", index=False)
        self.source = self.create_widget(OWStudyData)
        self.source.open_file(self.folder / "study.csv")
        return self.output(self.source, "data")

    def test_every_widget_takes_both(self):
        for outcome in OUTCOMES:
            frame, X, y = planted_outcome(outcome)
            data, kiedra = self.opened(frame), self.kiedra()
            self.send(kiedra, "data", data)
            study, expected = self.output(kiedra, "findings"), Kiedra(runs=3).fit(X, y)
            assert study.findings.held_out == expected.findings_.held_out
            assert self.output(kiedra, "selected_data").domain.class_vars == data.domain.class_vars

            rank, links, svm = map(
                self.create_widget, (OWRelevanceRank, OWDependencyMap, OWWeightedSVM)
            )
            for widget in rank, links, svm:
                self.send(widget, "findings", study)
            assert len(self.output(rank, "reduced_data").domain.attributes) == 3
            links.listing.setCurrentRow(0)
            assert links.evidence.drawing is not None
            assert links.class_box.isHidden()
            for widget in kiedra, rank, links, self.source:
                widget.create_report_html()
                assert not widget.Error.active

            model, predictions = self.output(svm, "model"), self.create_widget(OWPredictions)
            assert model(data) == pytest.approx(expected.model_.predict(X), abs=1e-4)
            self.send(predictions, "data", data)
            self.send_signal(predictions.Inputs.predictors, model, 0, widget=predictions)
            assert not predictions.Error.active

    def test_the_learner_is_scored_in_test_and_score(self):
        for outcome, scorer, least in ("measurement", R2, 0.35), ("survival", HarrellsC, 0.7):
            widget = self.create_widget(
                OWTestAndScore, stored_settings={"__version__": 4, "n_folds": 1}
            )
            self.send(widget, "train_data", self.opened(planted_outcome(outcome)[0]))
            learner = self.output(self.kiedra(), "learner")
            self.send_signal(widget.Inputs.learner, learner, 0, widget=widget)
            results = self.get_output(widget.Outputs.evaluations_results, widget, wait=120_000)
            assert scorer in widget.scorers
            assert scorer(results)[0] > least

    def test_the_learner_predicts_what_the_table_declares(self):
        frame = planted_outcome("survival")[0]
        features = [ContinuousVariable(name) for name in frame.columns[:-1]]
        table = Table.from_numpy(
            Domain(features, DiscreteVariable("event", ("0", "1"))),
            frame.iloc[:, :-1].to_numpy(float),
            frame["event"].to_numpy(float),
        )
        assert study_inputs(table).kind() == "survival"
        model = self.output(self.kiedra(), "learner")(table)
        assert set(model(table)) == {0, 1}
        assert "time" not in model.domain

    def test_oranges_regressors_are_learners(self):
        data = self.opened(planted_outcome("measurement")[0])
        cost, kiedra = self.create_widget(OWWrapperCostFunction), self.kiedra()
        self.send(cost, "data", data)
        self.send(cost, "learner", SVMLearner(C=2, epsilon=0.3, gamma=0.5))
        assert self.output(cost, "cost").settings["learner"] == SVM(
            C=2, gamma=0.5, coef0=0, class_weight=None, epsilon=0.3
        )
        self.send(cost, "learner", KNNLearner(n_neighbors=15))
        self.send(kiedra, "search", Search(UMDA(), self.output(cost, "cost")))
        assert self.output(kiedra, "findings").findings.held_out.score > 0.25
        self.send(cost, "learner", LogisticRegressionLearner())
        assert self.output(cost, "cost") is None
        assert "connect a regressor" in str(cost.Error.failed)
        self.send(cost, "learner", KNNLearner())
        self.send(cost, "data", self.opened(planted_outcome("survival")[0]))
        assert self.output(cost, "cost") is None
        assert "does not predict survival" in str(cost.Error.failed)

    def test_the_time_role_and_the_marks_of_the_survival_add_on(self):
        frame = planted_outcome("survival")[0].rename(columns={"time": "T", "event": "E"})
        assert self.opened(frame).domain.has_discrete_class
        self.source.set_role(["T"], "time")
        data = self.output(self.source, "data")
        marks = [(each.name, each.attributes) for each in data.domain.class_vars]
        assert marks == [
            ("T", {"_time_to_event_var": "time"}),
            ("E", {"_time_to_event_var": "event"}),
        ]

        data.save(str(self.folder / "saved.tab"))
        wired, reopened = self.create_widget(OWStudyData), self.create_widget(OWStudyData)
        self.send(
            wired,
            "data",
            data.transform(Domain(data.domain.attributes, data.domain.class_vars[::-1])),
        )
        reopened.open_file(self.folder / "saved.tab")
        for widget in wired, reopened:
            np.testing.assert_array_equal(self.output(widget, "data").Y, data.Y)
            assert widget.loaded.designed.having("time") == ["T"]

    def test_the_outcome_can_be_overruled_and_travels_with_the_table(self):
        frame = planted_outcome("measurement")[0].round()
        assert self.opened(frame).domain.has_discrete_class
        assert "read as classes" in self.source.summary.toPlainText()
        simulate.combobox_activate_item(self.source.controls.outcome, "measurement")
        data = self.output(self.source, "data")
        assert study_inputs(data).kind() == "measurement"
        learner = self.output(self.kiedra(), "learner")
        assert R2(CrossValidation(k=2)(data, [learner], suppresses_exceptions=False))[0] > 0.25
