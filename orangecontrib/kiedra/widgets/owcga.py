"""The cGA widget."""

from orangecontrib.kiedra.search import cGA
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path


class OWCGA(OptimizerWidget):
    name = "cGA"
    description = "Search by duels of two candidates, in very little memory."
    icon = icon_path("cGA")
    priority = 44
    keywords = "cga, compact genetic algorithm, optimizer, eda"

    algorithm = cGA
