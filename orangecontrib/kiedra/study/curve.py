"""How held-out rows choose a panel's size and the learner's variant."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.held_out import unit_groups
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions, pooled

TEMPERATURE = 3  # folds train each other, so a pooled loss is less sure than a likelihood
DOUBLING_COST = 0.005  # nats per row, or a feature that does no harm would be taken half the time
_GROUPS = 10


class Choice(NamedTuple):
    """A size, the place of the nearest size that was tried, and a variant."""

    size: int
    place: int
    variant: int


@dataclass(frozen=True, eq=False)
class Curve:
    """Predictions for held-out `rows`, by size and variant, and their summed losses.

    `losses` has shape (sizes, variants, groups), for the groups of rows that `group` numbers.
    """

    sizes: Sequence[int]
    rows: Indices
    predictions: list[list[Predictions]]
    group: Indices
    losses: Numbers

    @classmethod
    def of(
        cls,
        evaluator: Evaluator,
        sizes: Sequence[int],
        rows: Sequence[Indices],
        by_run: Sequence[Sequence[Sequence[Predictions]]],
    ) -> Curve:
        """Pool the runs, each with its held-out rows and its predictions by size and variant."""
        every, outcome = np.concatenate(rows), evaluator.outcome
        group, truth = unit_groups(evaluator.data.units_of(every), _GROUPS), outcome.truth[every]
        done: dict[tuple[int, ...], tuple[Predictions, Numbers]] = {}

        def measured(parts: tuple[Predictions, ...]) -> tuple[Predictions, Numbers]:
            key = tuple(map(id, parts))  # a short ranking gives many sizes the same predictions
            if key not in done:
                losses = outcome.losses(evaluator.scoring, truth, whole := pooled(parts))
                done[key] = whole, np.bincount(group, losses).astype(float)
            return done[key]

        grid = [
            [measured(parts) for parts in zip(*of_size, strict=True)]
            for of_size in zip(*by_run, strict=True)
        ]
        predictions = [[whole for whole, _ in line] for line in grid]
        return cls(sizes, every, predictions, group, np.array([[x for _, x in ln] for ln in grid]))

    def choice(self, without: int | None = None) -> Choice:
        """By pseudo-Bayesian model averaging (Geisser and Eddy, 1979), without one group if given.

        Each size and variant weighs ``exp(-loss / 3)``, with the size's cost added to the loss. The
        heaviest variant wins, and the size is the weighted mean, which a flat or noisy curve moves
        less than it moves its best.
        """
        losses = self.losses.sum(axis=2) - (0 if without is None else self.losses[..., without])
        sizes = np.array(self.sizes)
        costs = DOUBLING_COST * len(self.rows) * np.log2(np.maximum(sizes, 1))
        weights = softmax(-(losses + costs[:, None]) / TEMPERATURE)
        mean = weights.sum(axis=1) @ sizes
        place, variant = np.abs(sizes - mean).argmin(), weights.sum(axis=0).argmax()
        return Choice(round(mean), int(place), int(variant))

    def chosen(self) -> Predictions:
        """The predictions of the choice, which flatter it a little."""
        _, place, variant = self.choice()
        return self.predictions[place][variant]

    def calibration(self, outcome: Outcome) -> tuple[float, ...]:
        """For a model that is made as the choice says."""
        return outcome.calibration(outcome.truth[self.rows], self.chosen())

    def unseen(self) -> Predictions:
        """Each group's predictions under the choice that the other groups make."""
        values, margins = deepcopy(self.predictions[0][0])
        for group in range(self.losses.shape[2]):
            _, place, variant = self.choice(without=group)
            own = self.group == group
            values[own], margins[own] = self.predictions[place][variant].take(own)
        return Predictions(values, margins)
