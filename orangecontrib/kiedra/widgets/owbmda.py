"""The BMDA widget."""

from Orange.widgets.settings import Setting

from orangecontrib.kiedra.search import BMDA
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path

CRITERIA = {"sim": "SIM", "chi2": "Chi-square", "mi": "Mutual information", "any": "Any of them"}


class OWBMDA(OptimizerWidget):
    name = "BMDA"
    description = "Search with a forest of pairwise dependencies, as Kiedra does."
    icon = icon_path("BMDA")
    priority = 40
    keywords = "bmda, optimizer, eda, bivariate, dependencies"

    algorithm = BMDA
    criterion = Setting(BMDA.criterion)

    def add_controls(self) -> None:
        self.form.choice("criterion", "Dependency test", CRITERIA)
