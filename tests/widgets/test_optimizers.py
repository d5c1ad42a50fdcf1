import ast

import numpy as np
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QWidget
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.tests.utils import simulate

from orangecontrib.kiedra.bridge.signals import CostFunction
from orangecontrib.kiedra.search import BMDA, EBNA, PBIL, TILDA, UMDA, PBILc, UMDAc, cGA
from orangecontrib.kiedra.search.attempts import attempt
from orangecontrib.kiedra.search.functions import OneMax, Traps
from orangecontrib.kiedra.widgets.owbenchmarkfunction import OWBenchmarkFunction
from orangecontrib.kiedra.widgets.owblackboxtester import OWBlackBoxTester
from orangecontrib.kiedra.widgets.owbmda import OWBMDA
from orangecontrib.kiedra.widgets.owcga import OWCGA
from orangecontrib.kiedra.widgets.owcontinuouseda import OWContinuousEDA
from orangecontrib.kiedra.widgets.owebna import OWEBNA
from orangecontrib.kiedra.widgets.owkiedra import OWKiedra
from orangecontrib.kiedra.widgets.owpbil import OWPBIL
from orangecontrib.kiedra.widgets.owumda import OWUMDA
from orangecontrib.kiedra.widgets.owwrappercostfunction import OWWrapperCostFunction
from tests.problems import Broken, Slowing

DEFAULTS = {
    OWBMDA: BMDA(),
    OWUMDA: UMDA(),
    OWEBNA: EBNA(),
    OWPBIL: PBIL(),
    OWCGA: cGA(),
    OWContinuousEDA: UMDAc(),
}


class TestOptimizers(WidgetTest):
    def connected(self, kind=OWBMDA, problem=None, settings=None):
        self.widget = self.create_widget(kind, stored_settings=settings)
        self.send_signal(self.widget.Inputs.cost, CostFunction(problem or OneMax(12)))
        return self.widget

    def optimizer(self):
        search = self.get_output(self.widget.Outputs.optimizer)
        return search and search.optimizer

    def solution(self):
        self.wait_until_finished()
        return self.get_output(self.widget.Outputs.solution)

    def start_slow_run(self):
        problem = Slowing(quick=40, fast_seed=None)
        self.connected(problem=problem).run_button.click()
        assert problem.reached.wait(5)

    def test_each_sends_its_default_at_once_and_tries_it_on_request(self):
        for kind, default in DEFAULTS.items():
            with self.subTest(kind.name):
                widget = self.connected(kind)
                assert self.optimizer() == default
                assert self.solution() is None
                widget.run_button.click()
                solution, expected = self.solution(), attempt(default, OneMax(12), 0)
                assert np.array_equal(solution.get_column("Weight"), expected.best)
                assert tuple(solution.get_column("Variable")) == OneMax(12).variables
                widget.send_report()
                assert "Trial run" in widget.report_html

    def test_settings_go_out_at_once_and_are_saved_as_plain_values(self):
        widget = self.connected()
        widget.run_button.click()
        assert self.solution()
        widget.findChild(QWidget, "pool").setValue(40)
        simulate.combobox_activate_item(widget.findChild(QWidget, "criterion"), "Chi-square")
        assert self.optimizer() == BMDA(pool=40, criterion="chi2")
        assert self.solution() is None
        self.connected(settings=ast.literal_eval(repr(widget.settingsHandler.pack_data(widget))))
        assert self.optimizer() == BMDA(pool=40, criterion="chi2")

    def test_each_continuous_model_comes_with_its_own_defaults(self):
        widget = self.connected(OWContinuousEDA)
        for model in (TILDA, UMDAc, PBILc):
            simulate.combobox_activate_item(widget.findChild(QWidget, "model"), model.__name__)
            assert self.optimizer() == model()
            assert ("Learning rate" in dict(widget.form.described())) == (model is not UMDAc)

    def test_each_runs_inside_kiedra_and_the_tester(self):
        wrapper = self.create_widget(OWWrapperCostFunction)
        self.send_signal(wrapper.Inputs.data, Table("iris"), widget=wrapper)
        cost = self.get_output(wrapper.Outputs.cost, widget=wrapper, wait=60_000)
        kiedra = self.create_widget(OWKiedra, stored_settings={"runs": 2})
        tester = self.create_widget(
            OWBlackBoxTester, stored_settings={"repetitions": 2, "budget": 30}
        )
        cases = [(kind, {}) for kind in DEFAULTS]
        cases += [(OWContinuousEDA, {"model": model}) for model in ("PBILc", "TILDA")]
        searches = []
        for kind, settings in cases:
            self.widget = self.create_widget(kind, stored_settings={"iterations": 3, **settings})
            self.send_signal(self.widget.Inputs.cost, cost)
            searches.append(self.get_output(self.widget.Outputs.optimizer))
            self.send_signal(kiedra.Inputs.search, searches[-1], widget=kiedra)
            study = self.get_output(kiedra.Outputs.findings, widget=kiedra, wait=300_000)
            assert any(name.startswith("petal") for name in study.findings.selected)

        for key, search in enumerate(searches):
            self.send_signal(tester.Inputs.optimizers, search, key, widget=tester)
        runs = self.get_output(tester.Outputs.runs, widget=tester, wait=60_000)
        assert len(runs) == 16
        assert runs.get_column("Held-out score").min() > 0.8
        assert runs.get_column("Computed").min() < runs.get_column("Evaluations").min()

    def test_stop_sends_the_best_so_far(self):
        self.start_slow_run()
        self.widget.run_button.click()
        assert self.solution().attributes["Evaluations"] < 100
        assert self.widget.Information.stopped.is_shown()

    def test_removing_the_input_in_mid_run_clears_everything(self):
        self.start_slow_run()
        self.send_signal(self.widget.Inputs.cost, None)
        QTest.qWait(200)
        assert (self.optimizer(), self.solution()) == (None, None)
        assert not self.widget.run_button.isEnabled()
        assert not self.widget.plot.listDataItems()

    def test_deleting_in_mid_run_ends_the_work(self):
        self.start_slow_run()
        future = self.widget.task.future
        self.widget.onDeleteWidget()
        assert not future.result(5).finished

    def test_a_failing_cost_is_a_message(self):
        self.connected(problem=Broken()).run_button.click()
        assert self.solution() is None
        assert "NaN" in str(self.widget.Error.failed)


class TestBenchmarkFunction(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWBenchmarkFunction)

    def problem(self):
        cost = self.get_output(self.widget.Outputs.cost)
        return cost and cost.problem

    def test_sends_and_reports_every_function(self):
        assert self.problem() == OneMax(60)
        combo = self.widget.findChild(QWidget, "function")
        for index in range(5):
            simulate.combobox_activate_index(combo, index)
            assert self.problem().name == combo.currentText()
            assert self.widget.optimum_label.text() == f"Optimum: {self.problem().optimum:g}"
            self.widget.send_report()
            assert combo.currentText() in self.widget.report_html

    def test_traps_that_do_not_fit_clear_the_output(self):
        simulate.combobox_activate_item(self.widget.findChild(QWidget, "function"), Traps.title)
        self.widget.findChild(QWidget, "block").setValue(7)
        assert self.problem() is None
        assert "multiple of 7" in str(self.widget.Error.invalid)
        self.widget.findChild(QWidget, "variables").setValue(14)
        assert self.problem() == Traps(14, block=7)
        assert not self.widget.Error.active
