"""The Kiedra category of the Orange canvas."""

# Registers ARFF and PLINK with the File widget; a cached discovery imports no widget module.
from orangecontrib.kiedra.bridge import formats  # noqa: F401
from orangecontrib.kiedra.resources import ICONS

NAME = "Kiedra"
DESCRIPTION = "Find the few features that predict an outcome, and those that act together."
ICON = str(ICONS / "Category.svg")
BACKGROUND = "#BFE0F2"
