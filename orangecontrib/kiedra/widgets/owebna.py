"""The EBNA widget."""

from Orange.widgets.settings import Setting

from orangecontrib.kiedra.search import EBNA
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path


class OWEBNA(OptimizerWidget):
    name = "EBNA"
    description = "Search with a Bayesian network, which links groups of features."
    icon = icon_path("EBNA")
    priority = 42
    keywords = "ebna, bayesian network, optimizer, eda, multivariate"

    algorithm = EBNA
    max_parents = Setting(EBNA.max_parents)

    def add_controls(self) -> None:
        self.form.number("max_parents", "Most parents", 1, 8)
