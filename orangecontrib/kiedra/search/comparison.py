"""What repeated attempts say about their optimizers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np

from .attempts import Attempt
from .checks import Numbers
from .optimizer import Optimizer

# The attributes of an Attempt that are reported, with their titles.
MEASURES = {
    "fitness": "Fitness",
    "held_out": "Held-out score",
    "size": "Subset size",
    "evaluations": "Evaluations",
    "computed": "Computed",
    "seconds": "Time (s)",
}
TESTED = ("fitness", "held_out")
CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Band:
    """An optimizer's mean best fitness against evaluations, and the 10th and 90th percentiles."""

    label: str
    evaluations: Numbers
    mean: Numbers
    low: Numbers
    high: Numbers


@dataclass(frozen=True)
class Difference:
    """The mean of `first` minus `second` in a measure, and the seeds that each of them won.

    `p_value` is from Wilcoxon's signed-rank test, with Holm's adjustment for all the pairs.
    """

    measure: str
    first: str
    second: str
    mean: float
    wins: int
    losses: int
    p_value: float


def distinct_labels(optimizers: Sequence[Optimizer]) -> tuple[str, ...]:
    """Each optimizer's name, with the settings or the number that tell it from its namesakes."""
    labels = []
    for optimizer in optimizers:
        namesakes = [asdict(other) for other in optimizers if other.name == optimizer.name]
        telling = ", ".join(
            f"{setting.replace('_', ' ')} {value}"
            for setting, value in asdict(optimizer).items()
            if setting != "iterations" and any(other[setting] != value for other in namesakes)
        )
        labels.append(f"{optimizer.name} ({telling})" if telling else optimizer.name)
    totals = Counter(labels)
    return tuple(
        f"{label} #{labels[: index + 1].count(label)}" if totals[label] > 1 else label
        for index, label in enumerate(labels)
    )


def holm(p_values: Numbers) -> Numbers:
    """P-values adjusted so that the chance of any false alarm among them is held."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


@dataclass(frozen=True, eq=False)
class Comparison:
    """A label per optimizer, and at least one round: the attempts of all on one seed."""

    labels: tuple[str, ...]
    rounds: Sequence[tuple[Attempt, ...]]

    @property
    def measures(self) -> tuple[str, ...]:
        """The keys of `MEASURES` that have values; a test function has no held-out score."""
        return tuple(name for name in MEASURES if not np.isnan(self.values(name)).all())

    def values(self, measure: str) -> Numbers:
        """A measure, of shape (rounds, optimizers)."""
        return np.array([[getattr(one, measure) for one in row] for row in self.rounds], float)

    def summary(self, measure: str) -> tuple[Numbers, Numbers]:
        """Each optimizer's mean and sample standard deviation, which is NaN for one round."""
        values = self.values(measure)
        spread = values.std(axis=0, ddof=1) if len(values) > 1 else np.full_like(values[0], np.nan)
        return values.mean(axis=0), spread

    def bands(self) -> list[Band]:
        """Each optimizer's convergence. A run that has settled keeps its last fitness."""
        end = self.values("evaluations").max()
        bands = []
        for label, attempts in zip(self.labels, zip(*self.rounds, strict=True), strict=True):
            grid = np.linspace(max(one.spent[0] for one in attempts), end, CURVE_POINTS)
            curves = [
                np.take(one.history, np.searchsorted(one.spent, grid, side="right") - 1)
                for one in attempts
            ]
            low, high = np.percentile(curves, [10, 90], axis=0)
            bands.append(Band(label, grid, np.mean(curves, axis=0), low, high))
        return bands

    def differences(self) -> list[Difference]:
        """Paired tests of every two optimizers, in fitness and in held-out score."""
        from scipy.stats import wilcoxon  # Slow to import, and only needed here.

        found = []
        for measure in TESTED:
            # Rounding keeps floating-point noise from counting as a win or splitting a tie.
            gaps = {
                (first, second): np.round(one - other, 12)
                for (first, one), (second, other) in combinations(
                    zip(self.labels, self.values(measure).T, strict=True), 2
                )
                if np.isfinite([one, other]).all()
            }
            raw = [
                wilcoxon(gap[gap != 0]).pvalue if np.count_nonzero(gap) > 1 else 1.0
                for gap in gaps.values()
            ]
            for (pair, gap), p_value in zip(gaps.items(), holm(np.array(raw)), strict=True):
                wins, losses = int((gap > 0).sum()), int((gap < 0).sum())
                found.append(
                    Difference(measure, *pair, float(gap.mean()), wins, losses, float(p_value))
                )
        return found
