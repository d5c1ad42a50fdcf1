import pytest
from AnyQt.QtWidgets import QWidget
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.kiedra.bridge.signals import CostFunction, Search
from orangecontrib.kiedra.search import BMDA, PBIL, UMDA
from orangecontrib.kiedra.search.functions import IsingChain, OneMax
from orangecontrib.kiedra.widgets.owblackboxtester import OWBlackBoxTester
from tests.problems import Broken, Slowing


class TestBlackBoxTester(WidgetTest):
    def setUp(self):
        settings = {"repetitions": 3, "budget": 100}
        self.widget = self.create_widget(OWBlackBoxTester, stored_settings=settings)

    def send(self, key, optimizer, problem=None):
        search = optimizer and Search(optimizer, CostFunction(problem or OneMax(30)))
        self.send_signal(self.widget.Inputs.optimizers, search, key)

    def output(self, name):
        self.wait_until_finished()
        return self.get_output(getattr(self.widget.Outputs, name))

    def labels(self):
        return [str(row["Optimizer"]) for row in self.output("summary")]

    def test_starts_by_itself_and_sums_up_its_runs(self):
        self.send(0, BMDA())
        self.send(1, PBIL())
        runs, summary = self.output("runs"), self.output("summary")
        assert self.labels() == ["BMDA", "PBIL"]
        assert runs.get_column("Seed").tolist() == [0, 0, 1, 1, 2, 2]
        fitness = runs.get_column("Fitness").reshape(3, 2)
        assert summary.get_column("Fitness") == pytest.approx(fitness.mean(axis=0))
        assert summary.get_column("Fitness sd") == pytest.approx(fitness.std(axis=0, ddof=1))
        (difference,) = self.output("differences").get_column("Difference")
        assert difference == pytest.approx((fitness[:, 0] - fitness[:, 1]).mean())
        assert [table.rowCount() for table in self.widget.tables.values()] == [2, 1, 6]
        assert not self.widget.Warning.active
        self.widget.send_report()
        assert f"{fitness[:, 0].mean():.3f} ±" in self.widget.report_html

    def test_inputs_come_and_go_in_any_order(self):
        self.send(0, None)
        self.send(1, UMDA())
        assert self.labels() == ["UMDA"]
        assert self.output("differences") is None
        self.send(0, BMDA(), IsingChain(30))
        assert self.labels() == ["BMDA", "UMDA"]
        assert self.widget.Warning.different_costs.is_shown()
        self.send(0, None)
        self.send(1, None)
        assert self.output("runs") is None
        assert not self.widget.plot.listDataItems()
        assert not self.widget.run_button.isEnabled()

    def test_new_settings_wait_for_the_button(self):
        self.send(0, UMDA())
        assert self.output("runs")
        self.widget.findChild(QWidget, "repetitions").setValue(1)
        assert self.output("runs") is None
        assert self.widget.Information.outdated.is_shown()
        self.widget.run_button.click()
        assert len(self.output("runs")) == 1

    def test_stop_keeps_the_finished_repetitions(self):
        self.send(0, UMDA(), Slowing())
        self.process_events(until=self.widget.tables["Summary"].rowCount)
        self.widget.run_button.click()
        assert len(self.output("runs")) == 1
        assert "1 of 3" in str(self.widget.Information.stopped)

    def test_deleting_in_mid_run_ends_the_work(self):
        problem = Slowing(fast_seed=None)
        self.send(0, UMDA(), problem)
        assert problem.reached.wait(5)
        future = self.widget.task.future
        self.widget.onDeleteWidget()
        assert future.result(5) is None

    def test_a_failing_cost_is_a_message(self):
        self.send(0, UMDA(), Broken())
        assert self.output("runs") is None
        assert "NaN" in str(self.widget.Error.failed)
