"""The vocabulary of the pictures: colours, text, and the places that answer the mouse."""

from collections.abc import Iterable
from dataclasses import dataclass

from orangecontrib.kiedra.study.findings import Interaction

# Okabe and Ito's palette, which the common kinds of colour blindness can tell apart.
BLUE, SKY, ORANGE, VERMILION, GREEN = "#0072B2", "#56B4E9", "#E69F00", "#D55E00", "#009E73"
PURPLE = "#CC79A7"
# For curves. Yellow is last because it is faint on white.
SERIES = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, "#999999", "#F0E442")
MARGIN = 14
ROW = 20
AXIS_ROOM = 46  # for an axis's ticks and label

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, width, height


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    muted: str
    faint: str
    shade: str
    accent: str

    def colour_of(self, kind: str) -> str:
        """The colour of a kind of link."""
        return {"synergy": VERMILION, "masking": PURPLE, "co-selection": GREEN}.get(
            kind, self.accent
        )


LIGHT = Theme("#ffffff", "#222222", "#666666", "#b8b8b8", "#eeeeee", BLUE)
DARK = Theme("#232323", "#eeeeee", "#aaaaaa", "#6a6a6a", "#363636", SKY)


@dataclass(frozen=True)
class Spot:
    """A part of a picture with a tooltip, and with what a click on it means."""

    boxes: tuple[Box, ...]
    tip: str
    features: tuple[str, ...] = ()
    interaction: Interaction | None = None

    def holds(self, x: float, y: float) -> bool:
        return any(
            left <= x <= left + width and top <= y <= top + height
            for left, top, width, height in self.boxes
        )


@dataclass(frozen=True)
class Slider:
    """A vertical line at `x` that can be dragged to `stops`: x positions, with their values."""

    x: float
    top: float
    bottom: float
    stops: dict[float, float]

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= 5 and self.top <= y <= self.bottom

    def nearest(self, x: float) -> float:
        return min(self.stops, key=lambda stop: abs(stop - x))


def around(point: Point, reach: float = 4) -> Box:
    """The box in which the mouse is on a dot."""
    return point[0] - reach, point[1] - reach, 2 * reach, 2 * reach


def picked_after(spot: Spot | None, picked: Iterable[str]) -> list[str]:
    """A click adds a spot's features to those `picked`, or takes them out if all are there."""
    clicked, before = set(spot.features if spot else ()), set(picked)
    return sorted(before - clicked if clicked <= before else before | clicked)


def printable(text: str) -> str:
    """Spell out control characters, which XML forbids and fonts cannot draw."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
