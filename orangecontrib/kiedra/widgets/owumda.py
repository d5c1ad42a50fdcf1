"""The UMDA widget."""

from orangecontrib.kiedra.search import UMDA
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path


class OWUMDA(OptimizerWidget):
    name = "UMDA"
    description = "Search by treating each feature on its own; with Kiedra, this is wKiera."
    icon = icon_path("UMDA")
    priority = 41
    keywords = "umda, wkiera, optimizer, eda, univariate"

    algorithm = UMDA
