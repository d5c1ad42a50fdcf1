"""The records of the findings that a paper quotes: effects, markers and performance."""

from dataclasses import dataclass, field
from typing import NamedTuple

from orangecontrib.kiedra.significance import Z_95


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect(Estimate):
    """An odds ratio, difference or hazard ratio, given the covariates and the other members.

    It is `per` SD, which is so many of the feature's own `unit`s; per copy of an allele; or for one
    value against another. `corrected` allows for the selection, which a covariate had none of.
    """

    kind: str
    per: str
    unit: float | None = None
    corrected: Estimate | None = None

    @property
    def none(self) -> int:
        """The value of no effect."""
        return int(self.kind != "difference")


@dataclass(frozen=True)
class Cell:
    """One combination of values, a label per feature, with its number of rows in each class.

    For a measurement, `counts` has one number, beside the rows' `mean` and standard `deviation`.
    For survival, it has the events and the censored, beside the events that a log-rank test
    `expected`.
    """

    values: tuple[str, ...]
    counts: tuple[int, ...]
    mean: float | None = None
    deviation: float | None = None
    expected: float | None = None


@dataclass(frozen=True)
class Marker:
    """A member of the panel, with the outcome in `cells`: its categories, or its quarters.

    A measured one has `boxes`: the 10th, 25th, 50th, 75th and 90th percentiles of all rows and then
    of each class; empty where there is no value. `effects` has one for each category but the
    commonest, or just one.
    """

    name: str
    gaps: int
    cells: tuple[Cell, ...]
    boxes: tuple[tuple[float, ...], ...] = ()
    effects: tuple[Effect, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """A simpler `model` has this `value` of a `measure`, and the panel has `gain` more."""

    model: str
    measure: str
    value: float
    gain: Estimate


@dataclass(frozen=True)
class Bin:
    """Rows of like prediction: their mean chance or value, and what was `observed`."""

    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class RiskGroup:
    """Kaplan and Meier's curve for a third of the rows, at some `times`, with its 95% band."""

    times: tuple[float, ...]
    at_risk: tuple[int, ...]
    survival: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class Performance:
    """`roc` has the points (1 - specificity, sensitivity) of the ``panel`` and of simpler models.

    `risk_groups` go from the lowest predicted risk up.
    """

    measures: dict[str, Estimate] = field(default_factory=dict)
    comparisons: tuple[Comparison, ...] = ()
    roc: dict[str, tuple[tuple[float, float], ...]] = field(default_factory=dict)
    calibration: tuple[Bin, ...] = ()
    risk_groups: tuple[RiskGroup, ...] = ()


class Grid(NamedTuple):
    """Some features with each one's `levels`, and the combinations of those that occur."""

    features: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    cells: tuple[Cell, ...]


def wilson(share: float, rows: float) -> Estimate:
    """Wilson's (1927) score interval."""
    pull = Z_95**2 / rows
    centre, margin = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))
