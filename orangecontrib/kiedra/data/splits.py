"""Splits of the rows that keep the strata's shares and never part a unit."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]  # training rows, held-out rows


def _ranks(data: Dataset, rows: Indices, rng: np.random.Generator) -> Indices:
    """Each row's place in a line-up of units by stratum and size, in random order otherwise."""
    labels = data.target.strata[rows]
    unit = np.unique(data.units_of(rows), return_inverse=True)[1]
    # A unit of mixed strata counts for its rarest, which is the hardest to spread.
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))[labels]
    rarest = np.full(unit.max() + 1, rarity.max())
    np.minimum.at(rarest, unit, rarity)
    order = np.lexsort((rng.random(len(rarest)), np.bincount(unit), rarest))
    return np.argsort(order)[unit]


def folds(data: Dataset, rows: Indices, count: int, rng: np.random.Generator) -> list[Split]:
    """Up to `count` folds, as positions in `rows`; each row is held out once."""
    fold = _ranks(data, rows, rng) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]


def by_share(data: Dataset, share: float, rng: np.random.Generator) -> Split:
    """One split of all rows, with `share` of the units, and at least two, for training."""
    ranks = _ranks(data, np.arange(len(data.rows)), rng)
    units = ranks.max() + 1
    share = np.clip(share, 2 / units, 1 - 1 / units)
    training = (ranks * share + rng.random()) % 1 < share
    return np.flatnonzero(training), np.flatnonzero(~training)


def at_most(
    data: Dataset, rows: Indices, limit: int, even: bool, rng: np.random.Generator
) -> Indices:
    """A sample of `rows`. If `even`, large strata give up rows first; otherwise all alike."""
    if len(rows) <= limit:
        return rows
    rows = rng.permutation(rows)
    rows = rows[np.argsort(data.target.strata[rows], kind="stable")]
    labels = data.target.strata[rows]
    place = np.arange(len(rows)) - np.searchsorted(labels, labels)
    turn = place if even else place / np.bincount(labels)[labels]
    return np.sort(rows[np.argsort(turn, kind="stable")[:limit]])
