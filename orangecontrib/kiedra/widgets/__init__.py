"""The Kiedra category of the Orange canvas."""

from orangecontrib.kiedra.resources import ICONS

NAME = "Kiedra"
DESCRIPTION = "Find the few features that predict an outcome, and those that act together."
ICON = str(ICONS / "Category.svg")
BACKGROUND = "#BFE0F2"
