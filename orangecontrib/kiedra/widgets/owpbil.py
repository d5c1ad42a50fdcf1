"""The PBIL widget."""

from Orange.widgets.settings import Setting

from orangecontrib.kiedra.search import PBIL
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path


class OWPBIL(OptimizerWidget):
    name = "PBIL"
    description = "Search by moving each feature's chance towards the best candidates."
    icon = icon_path("PBIL")
    priority = 43
    keywords = "pbil, incremental learning, optimizer, eda"

    algorithm = PBIL
    learning_rate = Setting(PBIL.learning_rate)

    def add_controls(self) -> None:
        self.form.number("learning_rate", "Learning rate", 0.01, 1, decimals=2, step=0.01)
