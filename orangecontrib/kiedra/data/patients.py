"""Columns that say whose row this is, whatever they are called.

Rows of one patient give each other's outcome away, so they must stay on one side of every split.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from .identifiers import FEWEST, REPEATED_IDENTIFIER, counts_up, is_merged_down
from .repeats import join_units

Values = NDArray[np.float64]
Indices = NDArray[np.intp]

TAKEN_AS_GROUP = "Taken as the group, whose rows stay together in every split"

# Cohen's kappa of the outcome between two rows with one value.
_PURE, _SHARED = 0.9, 0.5
_MANY = 20  # levels; fewer of equal size may be doses or deciles
_FEWEST_VISITS, _SMALL = 1.5, 20  # rows in a level, on average
_LARGEST = 0.25  # of all rows, in one level
_ALIKE = 0.7  # squared distance between rows within a level, against that between levels
COMPARED = 200  # columns in which rows are compared


class Candidate(NamedTuple):
    """A column that may name the patient. `named` if its name says so, and it repeats."""

    column: int
    values: Values
    nominal: bool
    named: bool = False
    filled: bool = False

    @property
    def distinct(self) -> Values:
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def is_numbering(self) -> bool:
        return self.nominal or self.named or counts_up(self.distinct)

    @property
    def lists_visits(self) -> bool:
        """Whether it has many small levels: of labels, or of even size and counting up."""
        distinct, sizes = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
        if len(sizes) < _MANY or not _FEWEST_VISITS <= sizes.mean() <= _SMALL:
            return False
        return self.nominal or bool(sizes.var() <= sizes.mean() / 2 and counts_up(distinct))

    def numbers(self) -> Indices:
        """A number for each level, and -1 for a row that has none."""
        return np.where(np.isnan(self.values), -1, np.searchsorted(self.distinct, self.values))


class Grouping(NamedTuple):
    """`only` if the column is nothing but an identifier, and so no feature."""

    candidate: Candidate
    only: bool


class _Neighbours(NamedTuple):
    """Each row beside the next by value, in random order within a value."""

    first: Indices
    second: Indices
    level: Indices  # of the first
    tied: NDArray[np.bool_]
    agree: NDArray[np.bool_]
    chance: float

    @classmethod
    def of(cls, values: Values, labels: Indices) -> _Neighbours:
        rows = np.random.default_rng(0).permutation(
            np.flatnonzero(~np.isnan(values) & (labels >= 0))
        )
        rows = rows[np.argsort(values[rows], kind="stable")]
        first, second = rows[:-1], rows[1:]
        tied = values[first] == values[second]
        chance = float(((np.bincount(labels[rows]) / max(len(rows), 1)) ** 2).sum())
        level = np.cumsum(~tied) - ~tied
        return cls(first, second, level, tied, labels[first] == labels[second], chance)

    def kappa(self, agreement: float) -> float:
        return (agreement - self.chance) / max(1 - self.chance, 1e-9)

    def within(self, nominal: bool) -> float:
        """Kappa within levels, which all count alike; 0 if luck could explain it.

        A table may have thousands of columns of whole numbers, but has few of many labels.
        """
        pairs = np.bincount(self.level[self.tied])
        if np.count_nonzero(pairs) < FEWEST:
            return 0.0
        shares = (
            np.bincount(self.level[self.tied], self.agree[self.tied])[pairs > 0] / pairs[pairs > 0]
        )
        worth = np.minimum(pairs[pairs > 0], FEWEST)
        by_luck = bdtrc(round(float(shares @ worth)) - 1, int(worth.sum()), self.chance)
        return self.kappa(float(shares.mean())) if by_luck < (1e-3 if nominal else 1e-6) else 0.0


def may_be_patients(values: Values, labels: Indices) -> NDArray[np.bool_]:
    """A quick, generous look at many columns: do rows with one value often share their outcome?"""
    rows = np.random.default_rng(0).permutation(len(labels))
    columns = np.ascontiguousarray(values[rows].T)
    order = np.argsort(columns, axis=1)
    ordered, along = np.take_along_axis(columns, order, axis=1), labels[rows][order]
    tied = ordered[:, 1:] == ordered[:, :-1]
    agreeing = (tied & (along[:, 1:] == along[:, :-1])).sum(axis=1)
    chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    return (agreeing >= FEWEST) & (
        agreeing >= tied.sum(axis=1) * (chance + _SHARED / 2 * (1 - chance))
    )


def candidate_of(
    column: int, values: Values, nominal: bool, reason: str | None, labels: Indices, shared: bool
) -> Candidate | None:
    """The column, if its levels may be patients; `shared` is from `may_be_patients`."""
    candidate = Candidate(column, values, nominal, named=reason == REPEATED_IDENTIFIER)
    if reason and is_merged_down(values):
        candidate = Candidate(column, np.cumsum(~np.isnan(values), dtype=float), False, filled=True)
    if candidate.named or candidate.lists_visits:
        return candidate
    if not (reason or shared):
        return None
    kappa = _Neighbours.of(candidate.values, labels).within(candidate.nominal)
    return candidate if kappa >= _SHARED else None


def find_groups(
    candidates: Sequence[Candidate],
    labels: Indices,
    others: dict[int, Values],
    given: Indices | None,
    copies: Indices,
) -> list[Grouping]:
    """The columns to group by, beyond the `given` groups. `others` has the features, by column.

    A column counts only for what finer ones leave, so that a patient's age is no second patient.
    """
    ranked = sorted(candidates, key=lambda each: (not each.is_numbering, -len(each.distinct)))
    found = []
    units = join_units(np.full(len(labels), -1) if given is None else given)
    if given is None and (named := [each for each in ranked if each.named]):
        found.append(Grouping(named[0], True))
        units = join_units(named[0].numbers())
    for candidate in ranked:
        if found and candidate is found[0].candidate:
            continue
        known = units if candidate.is_numbering else join_units(units, copies)
        once = np.full(len(labels), -1)
        first = np.unique(known, return_index=True)[1]
        once[first] = labels[first]
        finer = candidate.is_numbering and len(candidate.distinct) > len(first)
        rest = [cells for column, cells in others.items() if column != candidate.column]
        if kappa := _as_patient(candidate, labels if finer else once, rest):
            found.append(Grouping(candidate, candidate.is_numbering or kappa >= _PURE))
            units = join_units(units, candidate.numbers())
    return found


def _as_patient(candidate: Candidate, labels: Indices, others: list[Values]) -> float:
    """The kappa within levels if these are patients, and 0 if the column may be a predictor."""
    pairs = _Neighbours.of(candidate.values, labels)
    if candidate.lists_visits and _look_alike(pairs, others):
        return 1.0  # even a weakly shared outcome would then pass for evidence
    kappa, sizes = pairs.within(candidate.nominal), np.bincount(candidate.numbers() + 1)[1:]
    if (
        kappa < _SHARED
        or sizes.max() > _LARGEST * len(labels)
        or len(sizes) < 2 * (labels.max() + 1)
    ):
        return 0.0
    # Patients have similar numbers of rows; of a category's levels, some are far commoner.
    similar = sizes.mean() <= _SMALL and (kappa >= _PURE or sizes.var() <= 2 * sizes.mean())
    if similar and _look_alike(pairs, others):
        return kappa
    even = len(sizes) >= _MANY and sizes.var() < sizes.mean() / 4
    if candidate.nominal:
        return kappa if kappa >= _PURE or even else 0.0
    # A measurement that decides the outcome does so for neighbouring values too.
    unordered = pairs.kappa(pairs.agree[~pairs.tied].mean()) < _SHARED
    return kappa if kappa >= _PURE and (unordered or even or _is_issued(candidate)) else 0.0


def _is_issued(candidate: Candidate) -> bool:
    """Whether the numbers count up, from 1 or 1001 down the rows, or in series far apart."""
    distinct = candidate.distinct
    if candidate.filled or len(distinct) < _MANY or not counts_up(distinct):
        return False
    together = np.count_nonzero(np.diff(candidate.numbers())) < len(distinct)
    return bool((together and distinct[0] % 100 <= 1) or np.diff(distinct).max() > len(distinct))


def _look_alike(pairs: _Neighbours, others: list[Values]) -> bool:
    """Whether rows with one value are closer than other rows of their class."""
    ratios = []
    for cells in others:
        squares = (cells[pairs.first] - cells[pairs.second]) ** 2
        usable = pairs.agree & np.isfinite(squares)
        within, between = squares[usable & pairs.tied], squares[usable & ~pairs.tied]
        if len(within) and between.any():
            ratios.append(within.mean() / between.mean())
    return len(ratios) > 1 and bool(np.median(ratios) < _ALIKE)


def same_patients(theirs: Indices, ours: Indices) -> bool:
    """Whether rows of two tables that have one identifier also have one outcome.

    If not, the tables number different people alike, and nothing leaks.
    """
    classes = max(theirs.max(), ours.max()) + 1
    chance = (
        np.bincount(theirs, minlength=classes)
        @ np.bincount(ours, minlength=classes)
        / len(ours) ** 2
    )
    return bool((theirs == ours).mean() - chance >= _SHARED * (1 - chance))
