"""The Kiedra category of the Orange canvas."""

import gc

# Registers ARFF and PLINK with the File widget; a cached discovery imports no widget module.
from orangecontrib.kiedra.bridge import formats  # noqa: F401
from orangecontrib.kiedra.resources import ICONS

NAME = "Kiedra"
DESCRIPTION = "Find the few features that predict an outcome, and those that act together."
ICON = str(ICONS / "Category.svg")
BACKGROUND = "#BFE0F2"

# Orange imports this as it starts, before there is any data. Sweeping the libraries' objects would
# hold the GUI for a fifth of a second at every full collection.
gc.freeze()
