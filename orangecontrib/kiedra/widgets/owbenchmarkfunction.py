"""The Benchmark Function widget."""

from AnyQt.QtWidgets import QFormLayout
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.signals import CostFunction
from orangecontrib.kiedra.search.functions import BENCHMARKS, Benchmark, Traps
from orangecontrib.kiedra.widgets.support import icon_path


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
    function_index = Setting(0)
    variables = Setting(Benchmark.size)
    block = Setting(Traps.block)
    shuffle = Setting(Benchmark.shuffle)

    want_main_area = False
    resizing_enabled = False

    def __init__(self) -> None:
        super().__init__()
        self.function: Benchmark | None = None
        form = QFormLayout()
        gui.widgetBox(self.controlArea, True, orientation=form)
        titles = [kind.title for kind in BENCHMARKS]
        form.addRow(
            "Function:",
            gui.comboBox(None, self, "function_index", items=titles, callback=self.commit),
        )
        form.addRow(
            "Variables:", gui.spin(None, self, "variables", 2, 10_000, callback=self.commit)
        )
        form.addRow("Bits per trap:", gui.spin(None, self, "block", 2, 10, callback=self.commit))
        form.addRow(gui.checkBox(None, self, "shuffle", "Shuffle variables", callback=self.commit))
        self.optimum_label = gui.widgetLabel(None)
        form.addRow("Optimum:", self.optimum_label)
        self.commit()

    def commit(self) -> None:
        self.Error.clear()
        kind = BENCHMARKS[self.function_index]
        own = {"block": self.block} if kind is Traps else {}
        self.controls.block.setEnabled(bool(own))
        try:
            self.function = kind(self.variables, self.shuffle, **own)
        except ValueError as error:
            self.function = None
            self.Error.invalid(error)
        self.optimum_label.setText(f"{self.function.optimum:g}" if self.function else "")
        self.Outputs.cost.send(self.function and CostFunction(self.function))

    def send_report(self) -> None:
        if self.function is not None:
            self.report_items(
                [
                    ("Function", self.function.name),
                    ("Variables", self.variables),
                    ("Bits per trap", isinstance(self.function, Traps) and self.block),
                    ("Order", "shuffled" if self.shuffle else "natural"),
                    ("Optimum", self.optimum_label.text()),
                ]
            )
