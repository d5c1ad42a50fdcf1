"""Cox's (1972) partial likelihood for right-censored times, with Efron's (1977) rule for ties."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.newton import halved_step

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]

SURVIVAL = np.dtype([("event", bool), ("time", np.float64)])  # as in scikit-survival
_MOST_STEPS, _STEERING_SETS = 30, 16


def as_survival(event: NDArray[Any], time: NDArray[Any]) -> NDArray[np.void]:
    """One record of type `SURVIVAL` for each row."""
    records = np.empty(len(time), SURVIVAL)
    records["event"], records["time"] = event, time
    return records


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Who is still followed at each event. A *risk* is a row's log hazard ratio.

    `reach` counts, for each row, the different event times that it was followed to.
    """

    event: NDArray[np.bool_]
    reach: Indices

    @classmethod
    def of(cls, truth: NDArray[np.void]) -> RiskSets:
        event, time = np.ascontiguousarray(truth["event"]), truth["time"]
        return cls(event, np.searchsorted(np.unique(time[event]), time, side="right"))

    def expected(self, risks: Numbers) -> Numbers:
        """Each row's cumulative hazard: the events that it should have had."""
        hazards, totals = self._hazards(risks)
        (at, spent), size = self._ties, self.reach.max(initial=0) + 1
        whole, cut = (np.bincount(at, part / totals, size) for part in (1, spent))
        return hazards * (whole.cumsum()[self.reach] - self.event * cut[self.reach])

    def residuals(self, risks: Numbers | None = None) -> Numbers:
        """The martingale residuals; with no `risks`, they are the log-rank scores."""
        return self.event - self.expected(np.zeros(len(self.event)) if risks is None else risks)

    def losses(self, risks: Numbers) -> Numbers:
        """Each row's part in the negative log-likelihood, also for being at risk."""
        at = self._ties[0]
        logs = np.bincount(at, np.log(self._hazards(risks)[1]) / np.bincount(at)[at], 1)
        return self.event * (logs[self.reach] - risks + risks.max()) - self.residuals(risks)

    def log_likelihood(self, risks: Numbers) -> float:
        totals = self._hazards(risks)[1]
        return float((risks[self.event] - risks.max()).sum() - np.log(totals).sum())

    def fit(self, design: NDArray[Any], ridge: float, start: Numbers | None = None) -> Numbers:
        """The coefficients of `design` (columns, rows) under a normal prior, by Newton's method."""
        design = design - design.mean(axis=1, keepdims=True)
        slopes = np.zeros(len(design)) if start is None else start

        def risks(slopes: Numbers) -> Numbers:
            return (slopes.astype(design.dtype) @ design).astype(np.float64)

        def height(slopes: Numbers) -> float:
            return self.log_likelihood(risks(slopes)) - ridge / 2 * float(slopes @ slopes)

        level = height(slopes)
        for _ in range(_MOST_STEPS):
            gradient, information = self._derivatives(design, risks(slopes))
            gradient -= ridge * slopes
            step = np.linalg.solve(information + ridge * np.eye(len(design)), gradient)
            decrement, before = step @ gradient, level
            slopes, level = halved_step(height, slopes, step, before - 0.01)
            if decrement < 0.02 or level <= before:
                break
        return slopes

    def information(self, design: Numbers, risks: Numbers) -> Numbers:
        """The exact information matrix of `design` (columns, rows)."""
        means = self._means(design, risks)
        return (design * self.expected(risks)) @ design.T - means @ means.T

    def scores(self, design: Numbers, risks: Numbers) -> Numbers:
        """The score residuals (Lin and Wei, 1989)."""
        (hazards, totals), (at, spent) = self._hazards(risks), self._ties
        size, scores = self.reach.max(initial=0) + 1, design * self.residuals(risks)
        shares = 1 / np.bincount(at)[at], 1 / totals, spent / totals
        for line, means in zip(scores, self._means(design, risks), strict=True):
            tied, whole, cut = (np.bincount(at, means * share, size) for share in shares)
            line += hazards * (whole.cumsum()[self.reach] - self.event * cut[self.reach])
            line -= self.event * tied[self.reach]
        return scores

    def _means(self, design: Numbers, risks: Numbers) -> Numbers:
        """Each column's mean over each event's risk set, weighted by the hazards."""
        hazards, totals = self._hazards(risks)
        return np.array([self._sums(line * hazards) for line in design]) / totals

    def _derivatives(self, design: NDArray[Any], risks: Numbers) -> tuple[Numbers, Numbers]:
        """The gradient, and the information as a few risk sets give it: enough to steer by."""
        at, expected = self._ties[0], self.expected(risks)
        count = min(len(at), _STEERING_SETS)
        followed = self.reach >= at[((np.arange(count) + 0.5) * len(at)).astype(int) // count, None]
        shares = followed * self._hazards(risks)[0]
        shares /= shares.sum(axis=1, keepdims=True)
        each = len(at) / max(count, 1)
        scaled = design * np.sqrt(
            np.maximum(each * shares.sum(axis=0), expected), dtype=design.dtype
        )
        means = design @ shares.T.astype(design.dtype)
        gradient = design @ (self.event - expected).astype(design.dtype)
        return gradient.astype(np.float64), scaled @ scaled.T - each * means @ means.T

    def _hazards(self, risks: Numbers) -> tuple[Numbers, Numbers]:
        """Each row's hazard against the highest, and their sum over each event's risk set."""
        hazards = np.exp(np.maximum(risks - risks.max(), -200))
        return hazards, self._sums(hazards)

    def _sums(self, values: Numbers) -> Numbers:
        (at, spent), followed = self._ties, np.bincount(self.reach, values)[::-1].cumsum()[::-1]
        return followed[at] - spent * np.bincount(self.reach, values * self.event)[at]

    @cached_property
    def _ties(self) -> tuple[Indices, Numbers]:
        """Each event's reach, in order, and the share of its ties that are taken to precede it."""
        at = np.sort(self.reach[self.event])
        return at, (np.arange(len(at)) - np.searchsorted(at, at)) / np.bincount(at)[at]
