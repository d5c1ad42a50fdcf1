"""The Benchmark Function widget."""

from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.signals import CostFunction
from orangecontrib.kiedra.search.functions import BENCHMARKS, Benchmark, Traps
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import icon_path

FUNCTIONS = {kind.__name__: kind for kind in BENCHMARKS}


class OWBenchmarkFunction(OWWidget):
    name = "Benchmark Function"
    description = "A cost function with a known optimum, for trying optimizers."
    icon = icon_path("BenchmarkFunction")
    priority = 35
    keywords = "test function, onemax, leadingones, trap, ising, sphere, cost"

    class Outputs:
        cost = Output("Cost Function", CostFunction)

    class Error(OWWidget.Error):
        invalid = Msg("{}")

    settings_version = 1
    function = Setting("OneMax")
    variables = Setting(Benchmark.size)
    block = Setting(Traps.block)
    shuffle = Setting(Benchmark.shuffle)

    want_main_area = False
    resizing_enabled = False

    def __init__(self) -> None:
        super().__init__()
        form = self.form = Form(self, "Test function", self.commit)
        form.choice("function", "Function", {name: kind.title for name, kind in FUNCTIONS.items()})
        form.number("variables", "Variables", 2, 10_000)
        form.number("block", "Bits per trap", 2, 10)
        form.choice("shuffle", "Order", {True: "Shuffled", False: "Natural"})
        self.optimum_label = gui.widgetLabel(self.controlArea)
        self.commit()

    def commit(self) -> None:
        self.Error.clear()
        self.optimum_label.clear()
        kind = FUNCTIONS[self.function]
        own = {"block": self.block} if kind is Traps else {}
        self.form.enable("block", bool(own))
        try:
            problem = kind(self.variables, self.shuffle, **own)
        except ValueError as error:
            self.Error.invalid(error)
            self.Outputs.cost.send(None)
        else:
            self.optimum_label.setText(f"Optimum: {problem.optimum:g}")
            self.Outputs.cost.send(CostFunction(problem))

    def send_report(self) -> None:
        self.report_items(self.form.described())
        self.report_caption(self.optimum_label.text())
