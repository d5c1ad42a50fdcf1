"""Optimizers' results as Orange tables."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.kiedra.search.attempts import Attempt
from orangecontrib.kiedra.search.comparison import MEASURES, Comparison, Difference


def _table(
    name: str, labels: Mapping[str, Sequence[str]], numbers: Mapping[str, ArrayLike]
) -> Table:
    """Columns of labels, as categorical metas in their order of appearance, and of numbers."""
    metas, codes = [], []
    for title, column in labels.items():
        places = {label: place for place, label in enumerate(dict.fromkeys(column))}
        metas.append(DiscreteVariable(title, values=tuple(places)))
        codes.append([places[label] for label in column])
    domain = Domain([ContinuousVariable(title) for title in numbers], metas=metas)
    values = np.array(list(numbers.values()), dtype=float).T
    table = Table.from_numpy(domain, values, metas=np.array(codes, dtype=float).T.astype(object))
    table.name = name
    return table


def solution_table(attempt: Attempt, variables: Sequence[str]) -> Table:
    """The best candidate: a row per variable, with its weight."""
    domain = Domain([ContinuousVariable("Weight")], metas=[StringVariable("Variable")])
    names = np.array(variables, dtype=object)[:, None]
    table = Table.from_numpy(domain, attempt.best[:, None].copy(), metas=names)
    table.name = "Solution"
    table.attributes = {title: getattr(attempt, name) for name, title in MEASURES.items()}
    return table


def runs_table(comparison: Comparison) -> Table:
    """A row per optimizer and seed."""
    numbers = {"Seed": comparison.values("seed").ravel()} | {
        MEASURES[name]: comparison.values(name).ravel() for name in comparison.measures
    }
    return _table("Runs", {"Optimizer": comparison.labels * len(comparison.rounds)}, numbers)


def summary_table(comparison: Comparison) -> Table:
    """A row per optimizer, with each measure's mean and standard deviation."""
    numbers: dict[str, ArrayLike] = {"Runs": [len(comparison.rounds)] * len(comparison.labels)}
    for name in comparison.measures:
        numbers[MEASURES[name]], numbers[f"{MEASURES[name]} sd"] = comparison.summary(name)
    return _table("Summary", {"Optimizer": comparison.labels}, numbers)


def differences_table(differences: Sequence[Difference]) -> Table:
    """A row per measure and pair of optimizers."""
    labels = {
        "Measure": [MEASURES[each.measure] for each in differences],
        "First": [each.first for each in differences],
        "Second": [each.second for each in differences],
    }
    numbers: dict[str, ArrayLike] = {
        "Difference": [each.mean for each in differences],
        "Wins": [each.wins for each in differences],
        "Losses": [each.losses for each in differences],
        "p": [each.p_value for each in differences],
    }
    return _table("Differences", labels, numbers)
