"""Weighted SVM, Wrapper Cost Function and Kiedra."""

import gc
import json
import tempfile
import weakref
from itertools import permutations
from pathlib import Path
from threading import Event
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFileDialog, QPushButton
from Orange.data import Domain, Table
from Orange.evaluation import AUC
from Orange.modelling import SVMLearner
from Orange.widgets.data.owrank import OWRank
from Orange.widgets.evaluate.owcalibrationplot import OWCalibrationPlot
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.kiedra import SVM, UMDA
from orangecontrib.kiedra.bridge.signals import CostFunction, Search
from orangecontrib.kiedra.search.functions import OneMax
from orangecontrib.kiedra.widgets import owkiedra, owwrappercostfunction
from orangecontrib.kiedra.widgets.owkiedra import OWKiedra
from orangecontrib.kiedra.widgets.owweightedsvm import OWWeightedSVM
from orangecontrib.kiedra.widgets.owwrappercostfunction import OWWrapperCostFunction
from orangecontrib.kiedra.wrapper.settings import METRICS, SCALINGS
from tests.planted import TRUTH, planted_table

PATIENCE = 300_000  # the first study compiles the solver


def bad_tables():
    iris = Table("iris")
    return [iris.transform(Domain(iris.domain.attributes)), iris[:50]]


class Base(WidgetTest):
    def send(self, widget, name, value):
        self.send_signal(getattr(widget.Inputs, name), value, widget=widget)

    def output(self, widget, name):
        self.wait_until_finished(widget, timeout=PATIENCE)
        return self.get_output(getattr(widget.Outputs, name), widget=widget)

    def kiedra(self, **settings):
        return self.create_widget(OWKiedra, stored_settings={"runs": 3, **settings})

    def cost(self, **settings):
        widget = self.create_widget(OWWrapperCostFunction, stored_settings=settings)
        self.send(widget, "data", planted_table())
        return self.output(widget, "cost")

    def refuses_bad_tables(self, widget, outputs):
        for table in bad_tables():
            self.send(widget, "data", table)
            assert all(self.output(widget, name) is None for name in outputs)
            (error,) = widget.Error.active
            assert ";" in str(error)
        self.send(widget, "data", None)
        assert not widget.Error.active


class TestWeightedSVM(Base):
    def test_controls_set_the_learner_and_are_saved(self):
        widget = self.create_widget(OWWeightedSVM)
        assert self.output(widget, "learner").svm == SVM()
        widget.findChild(QComboBox, "kernel").setCurrentText("Polynomial")
        widget.findChild(QCheckBox, "C").click()
        widget.findChild(QDoubleSpinBox, "C").setValue(8)
        saved = widget.settingsHandler.pack_data(widget)
        reopened = self.create_widget(OWWeightedSVM, stored_settings=saved)
        assert self.output(reopened, "learner").svm == SVM("poly", C=8)
        reopened.send_report()
        assert "Polynomial" in reopened.report_html
        assert "From the data" in reopened.report_html

    def test_findings_give_a_model_for_predictions(self):
        kiedra, widget = self.kiedra(), self.create_widget(OWWeightedSVM)
        self.send(kiedra, "data", planted_table())
        self.send(widget, "findings", self.output(kiedra, "findings"))
        model = self.output(widget, "model")
        assert {variable.name for variable in model.domain.attributes} == set(TRUTH)
        assert self.output(widget, "learner").findings is None

        predictions, cohort = self.create_widget(OWPredictions), planted_table(seed=1)
        self.send(predictions, "data", cohort)
        self.send_signal(predictions.Inputs.predictors, model, 0, widget=predictions)
        results = self.output(predictions, "evaluation_results")
        assert (results.predicted[0] == cohort.Y).mean() > 0.9

        self.send(widget, "data", planted_table(seed=2))
        self.send(widget, "findings", None)
        assert len(self.output(widget, "model").domain.attributes) == 5
        self.refuses_bad_tables(widget, ["model"])
        assert self.output(widget, "model") is None


class TestWrapperCostFunction(Base):
    def test_offers_every_metric_and_scaling(self):
        assert tuple(owwrappercostfunction.METRICS) == METRICS
        assert tuple(owwrappercostfunction.SCALINGS) == SCALINGS

    def test_inputs_come_and_go_in_any_order(self):
        widget = self.create_widget(OWWrapperCostFunction, stored_settings={"cv": 3})
        inputs = {
            "data": planted_table(),
            "test_data": planted_table(1),
            "learner": SVMLearner(C=4),
        }
        for order in permutations(inputs):
            for name in order:
                self.send(widget, name, inputs[name])
            cost = self.output(widget, "cost")
            assert (cost.data, cost.test_data) == (inputs["data"], inputs["test_data"])
            assert (cost.settings["learner"].C, cost.settings["cv"]) == (4, 3)
            for name in order:
                self.send(widget, name, None)
            assert self.output(widget, "cost") is None
        widget.send_report()
        assert "Balanced accuracy" in widget.report_html

    def test_bad_tables(self):
        self.refuses_bad_tables(self.create_widget(OWWrapperCostFunction), ["cost"])


class TestKiedra(Base):
    OUTPUTS = ("findings", "selected_data", "features", "scorer", "learner", "preprocessor")

    def test_two_at_once_give_the_same_findings_and_all_outputs(self):
        widget, twin, data = self.kiedra(), self.kiedra(), planted_table()
        self.send(widget, "data", data)
        self.send(twin, "data", data)
        findings = self.output(widget, "findings").findings
        assert findings == self.output(twin, "findings").findings
        assert findings.selected == TRUTH
        assert tuple(variable.name for variable in self.output(widget, "features")) == TRUTH
        assert self.output(widget, "selected_data").X.shape == (len(data), 2)
        assert self.output(widget, "learner").recipe.runs == 3
        assert self.output(widget, "preprocessor").recipe.runs == 3
        assert widget.plot.isHidden()
        assert "<b>site</b>" in widget.summary.toPlainText()
        widget.send_report()
        assert "&lt;b&gt;site" in widget.report_html

        rank = self.create_widget(OWRank, stored_settings={"selected_methods": set()})
        self.send(rank, "data", data)
        self.send_signal(rank.Inputs.scorer, self.output(widget, "scorer"), 0, widget=rank)
        relevance = [feature.relevance for feature in findings.features]
        assert self.output(rank, "scores").get_column("Kiedra") == pytest.approx(relevance)

        self.send(widget, "data", None)
        assert all(self.output(widget, name) is None for name in self.OUTPUTS[:4])
        assert not widget.save_button.isEnabled()

    def test_an_optimizer_brings_its_cost_and_the_paper_preset_replaces_it(self):
        widget = self.kiedra(runs=2)
        self.send(widget, "data", Table("iris"))
        self.send(widget, "search", Search(UMDA(), self.cost(scoring="f1_macro")))
        findings = self.output(widget, "findings").findings
        assert (findings.method, findings.held_out.metric) == ("wKiera", "f1_macro")
        assert widget.summary.toPlainText().startswith("wKiera selected")
        assert widget.Warning.data_unused.is_shown()
        widget.findChild(QComboBox, "paper").setCurrentText("Paper")
        findings = self.output(widget, "findings").findings
        assert (findings.method, findings.held_out.metric) == ("wKiera", "accuracy")

    def test_bad_input(self):
        widget = self.kiedra()
        self.refuses_bad_tables(widget, self.OUTPUTS)
        self.send(widget, "search", Search(UMDA(), CostFunction(OneMax(10))))
        assert widget.Error.no_features.is_shown()
        assert all(self.output(widget, name) is None for name in self.OUTPUTS)

    def test_stop_keeps_the_finished_runs(self):
        widget = self.kiedra(runs=1000)
        self.send(widget, "data", planted_table())
        self.process_events(lambda: len(widget.plot.listDataItems()) > 40, timeout=PATIENCE)
        assert widget.run_button.text() == "Stop"
        widget.run_button.click()
        assert 0 < len(self.output(widget, "findings").findings.runs) < 1000
        widget.run_button.click()
        widget.run_button.click()
        assert self.output(widget, "findings") is None
        assert widget.Warning.stopped.is_shown()

    def test_a_long_study_is_not_repeated_when_its_workflow_is_opened_again(self):
        first, second = self.kiedra(random_state=77), self.kiedra(random_state=77)
        with patch.object(owkiedra, "_LONG_SECONDS", 0):
            self.send(first, "data", planted_table())
            findings = self.output(first, "findings").findings
        with patch("orangecontrib.kiedra.study.pipeline.select_panel", side_effect=ValueError):
            self.send(second, "data", planted_table())
            assert self.output(second, "findings").findings == findings
        assert [each.Information.resumed.is_shown() for each in (first, second)] == [False, True]
        ours, theirs = (self.output(each, "model")(planted_table()) for each in (first, second))
        np.testing.assert_array_equal(ours, theirs)

    def test_deletion_in_mid_run_ends_the_study(self):
        widget, ended, real = self.kiedra(runs=1000), Event(), owkiedra.run_study

        def run_study(*arguments, **options):
            try:
                return real(*arguments, **options)
            finally:
                ended.set()

        with patch.object(owkiedra, "run_study", run_study):
            self.send(widget, "data", planted_table())
            self.process_events(widget.plot.listDataItems, timeout=PATIENCE)
            widget.onDeleteWidget()
            self.process_events(ended.is_set, timeout=PATIENCE)
        assert self.output(widget, "findings") is None

    def test_edits_wait_for_apply_and_the_cases_can_be_chosen(self):
        widget = self.kiedra(runs=2, auto_apply=False)
        self.send(widget, "data", planted_table())
        before = self.output(widget, "findings")
        widget.findChild(QComboBox, "case").setCurrentText("well")
        assert self.output(widget, "findings") is before
        assert (before.findings.case, self.output(widget, "learner").recipe.case) == ("ill", None)
        next(each for each in widget.findChildren(QPushButton) if "Apply" in each.text()).click()
        assert self.output(widget, "findings").findings.case == "well"
        self.send(widget, "data", Table("iris"))
        assert self.output(widget, "findings").findings.case == "Iris-virginica"

    def test_its_model_and_held_out_predictions_open_in_oranges_widgets(self):
        widget, data = self.kiedra(runs=5), planted_table()
        with data.unlocked():
            data.Y[:3] = np.nan
        self.send(widget, "data", data)
        results, findings = (
            self.output(widget, "evaluation"),
            self.output(widget, "findings").findings,
        )
        assert results.row_indices.tolist() == list(range(3, 160))
        area = findings.held_out.performance.measures["roc_auc"].estimate
        assert AUC(results)[0] == pytest.approx(area, abs=0.01)
        for kind in OWROCAnalysis, OWCalibrationPlot, OWConfusionMatrix:
            stock = self.create_widget(kind)
            self.send_signal(stock.Inputs.evaluation_results, results, widget=stock)
            assert not [*stock.Error.active]
        stock.select_correct()
        assert len(self.get_output(stock.Outputs.selected_data, widget=stock)) > 140
        new = planted_table(1)
        assert (self.output(widget, "model")(new) == new.Y).mean() > 0.9

    def test_earlier_results_are_freed(self):
        widget = self.kiedra(runs=1)
        self.send(widget, "data", planted_table())
        first = weakref.ref(self.output(widget, "findings"))
        widget.commit.now()
        assert self.output(widget, "findings")
        gc.collect()
        assert first() is None

    def test_save(self):
        widget = self.kiedra()
        self.send(widget, "data", planted_table())
        result = self.output(widget, "findings")
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "findings.json")
            for place, message in (folder, widget.Information.saved), (saved, widget.Error.failed):
                with patch.object(QFileDialog, "getExistingDirectory", return_value=str(place)):
                    widget.save_button.click()
                assert self.output(widget, "findings") is result
                assert message.is_shown()
            assert json.loads(saved.read_text()) == result.findings.to_dict()
