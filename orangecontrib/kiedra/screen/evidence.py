"""What a set of rows says about features and sets, adjusted for the whole search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from math import comb, log

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from orangecontrib.kiedra.screen.binning import Bins, Indices, combine
from orangecontrib.kiedra.screen.likelihood import (
    Numbers,
    Synergy,
    fit_terms,
    measure_synergy,
    p_value,
)
from orangecontrib.kiedra.screen.main_effects import main_effects

Set = tuple[int, ...]

ALPHA = 0.05
# Bonferroni's shares of ALPHA. The remaining tenth is for a study's own tests.
MAIN_SHARE, SETS_SHARE = 0.5, 0.4
_NEIGHBOURS_SHARE = 0.25  # of an order's share, for sets that hold features already found
_MOST_MAIN_TERMS, _MOST_SETS = 16, 48
_MAIN_CONTENDERS = 200
_PATIENCE = 12  # proposals in a row that come to nothing, before the rest are passed over


@dataclass(frozen=True)
class Found:
    """A set of columns that act together, with its adjusted p-value and its bits per row."""

    features: Set
    p_value: float
    strength: float


@dataclass(frozen=True, eq=False)
class Table:
    """What is screened. `units` numbers the rows that are not independent, if there are any."""

    bins: Bins
    labels: Indices
    candidates: Indices
    kept: Set = ()
    units: Indices | None = None

    @cached_property
    def in_sets(self) -> Indices:
        """The features that sets are made of: a candidate may act with a covariate too."""
        return np.union1d(self.candidates, np.array(self.kept, np.intp))


def independent_rows(
    table: Table, rows: Indices, rng: np.random.Generator
) -> tuple[Indices, float]:
    """Thin each unit to as many rows as it is worth, and give the design effect that remains."""
    if table.units is None:
        return rows, 1.0
    rows = rng.permutation(rows)
    rows = rows[np.argsort(table.units[rows], kind="stable")]
    _, first, unit, sizes = np.unique(table.units[rows], True, True, True)
    alike = (_design_effect(table, rows) - 1) / max(sizes @ sizes / sizes.sum() - 1, 1e-9)
    worth = np.round(sizes / (1 + (sizes - 1) * min(alike, 1)))
    rows = np.sort(rows[np.arange(len(rows)) - first[unit] < worth[unit]])
    return rows, _design_effect(table, rows)


def _design_effect(table: Table, rows: Indices) -> float:
    """How much a statistic is inflated for a feature that is constant within units."""
    assert table.units is not None
    marks = table.labels[rows] == np.unique(table.labels[rows])[:, None]
    residuals = marks - marks.mean(axis=1, keepdims=True)
    by_unit = sum((np.bincount(table.units[rows], line) ** 2).sum() for line in residuals)
    return max(1.0, by_unit / max((residuals**2).sum(), 1e-9))


class Evidence:
    """Tests on some rows, with a background model that takes in each finding.

    The background starts from the kept covariates and the main effects, so that a strong effect
    does not lend significance to every set that holds it.

    Attributes
    ----------
    main : ndarray of shape (features,)
        Unadjusted log p-values of single features, given the kept covariates.
    log_p : ndarray of shape (features,)
        Each feature's adjusted log p-value, alone or in a set.
    leading : list of int
        Main effects that each add to those before.
    proposals : list of tuple
        Sets that are significant or nearly so, in the order of testing.
    """

    def __init__(
        self, table: Table, rows: Indices, orders: Sequence[int], rng: np.random.Generator
    ) -> None:
        self.table, self.orders = table, orders
        self.rows, self.design_effect = independent_rows(table, rows, rng)
        self.labels = table.labels[self.rows]
        shares = np.bincount(self.labels, minlength=table.labels.max() + 1) / len(self.rows)
        self.background = np.repeat(shares[:, None], len(self.rows), axis=1)
        self.leading: list[int] = []
        self.proposals: list[Set] = []
        self._terms: list[np.ndarray] = []
        self._accepted: list[Found] = []
        self._tested: dict[Set, Synergy] = {}
        if table.kept:
            self._extend(*(table.bins.fine[feature, self.rows] for feature in table.kept))

        self.main = np.zeros(len(table.bins.fine))
        self.main[table.candidates] = self._main_effects(table.candidates)
        self._take_main_effects()

    @property
    def interactions(self) -> list[Found]:
        """The sets that each add to those before, strongest first, without their subsets."""
        reported = self._accepted + self._unions()
        sets = [set(found.features) for found in reported]
        whole = [f for f in reported if not any(set(f.features) < other for other in sets)]
        return sorted(whole, key=lambda found: (found.p_value, -found.strength))

    @property
    def core(self) -> list[int]:
        """The features of the background model: none of them merely repeats the others."""
        in_sets = [feature for found in self.interactions for feature in found.features]
        return [f for f in dict.fromkeys(self.leading + in_sets) if f not in self.table.kept]

    @property
    def supported(self) -> NDArray[np.bool_]:
        """Features that are significant, or whose main effect passes Benjamini and Hochberg."""
        candidates, supported = self.table.candidates, self.log_p < log(ALPHA)
        supported[candidates] |= false_discovery_control(np.exp(self.main[candidates])) < ALPHA
        return supported

    def residuals(self) -> Numbers:
        """What the background leaves, for contrasts that tell any two classes apart."""
        classes = np.arange(len(self.background))
        bits = (classes >> np.arange(int(classes[-1]).bit_length())[:, None]) & 1
        return bits[:, self.labels] - bits @ self.background

    def promising(self, ranked: Iterable[Set]) -> list[Set]:
        """Those of the sets, given best first, that are significant or nearly so."""
        known, passed, misses = self._known(), [], 0
        for members in ranked:
            if self._adjusted(members, known) < 0:
                passed.append(members)
                misses = 0
            elif (misses := misses + 1) == _PATIENCE:
                break
        return passed

    def consider(self, sets: Iterable[Set]) -> list[Set]:
        """Test sets, lower orders first, and return those that enter the background.

        A set that only repeats a better one, as through linkage, does not enter it, but its
        members keep their evidence.
        """
        kept, entered = set(self.table.kept), []

        def turn(members: Set) -> tuple[int, bool]:
            # Covariates go first, so that nothing is left for a feature that mirrors one.
            return len(members), kept.isdisjoint(members)

        sets = [members for members in dict.fromkeys(sets) if not kept.issuperset(members)]
        for _, of_order in groupby(sorted(sets, key=turn), key=turn):
            known = self._known()
            for log_p, members in sorted((self._adjusted(s, known), s) for s in of_order):
                if log_p < 0 and members not in self.proposals:
                    self.proposals.append(members)
                at = [feature for feature in members if feature not in kept]
                self.log_p[at] = np.minimum(self.log_p[at], log_p)
                if log_p < log(ALPHA) and len(self._accepted) < _MOST_SETS:
                    entered += self._accept(members, known)
        return entered

    def _unions(self) -> list[Found]:
        """Sets of four or five in which three subsets, each one member short, are synergies.

        Such subsets can fit a sharp effect fully, but it is one effect and needs every member.
        """
        accepted, unions = {found.features: found for found in self._accepted}, {}
        for first, second in combinations(accepted, 2):
            union = tuple(sorted({*first, *second}))
            parts = [accepted[s] for s in combinations(union, len(union) - 1) if s in accepted]
            if len(parts) >= 3 and len(union) in self.orders[2:] and union not in accepted:
                third = sorted(part.p_value for part in parts)[2]
                unions[union] = Found(union, third, sum(part.strength for part in parts))
        return list(unions.values())

    def _accept(self, members: Set, known: frozenset[int]) -> list[Set]:
        log_p = self._adjusted(members, known)
        if log_p >= log(ALPHA):
            return []
        self._accepted.append(Found(members, float(p_value(log_p)), self._tested[members].bits))
        self._extend(combine(self.table.bins.coarse[list(members)][:, self.rows]))
        return [members]

    def _known(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.log_p < log(ALPHA)).tolist())

    def _adjusted(self, members: Set, known: frozenset[int]) -> float:
        if members not in self._tested:
            bins = self.table.bins
            complete = bins.complete(members, self.rows)
            self._tested[members] = measure_synergy(
                bins.coarse[list(members)][:, self.rows[complete]],
                self.labels[complete],
                self.background[:, complete],
                self.design_effect,
            )
        order, old, features = (
            len(members),
            len(known.intersection(members)),
            len(self.table.in_sets),
        )
        tests = comb(features, order) / (1 - _NEIGHBOURS_SHARE)
        if old:
            alike = comb(len(known), old) * comb(features - len(known), order - old)
            tests = min(tests, alike * order / _NEIGHBOURS_SHARE)
        return self._tested[members].log_p + log(tests * len(self.orders) / SETS_SHARE)

    def _main_effects(self, features: Indices) -> Numbers:
        return main_effects(
            self.table.bins, features, self.rows, self.labels, self.background, self.design_effect
        )

    def _take_main_effects(self) -> None:
        candidates = self.table.candidates
        adjustment = log(len(candidates) / MAIN_SHARE)
        self.log_p = self.main + adjustment
        self._lead(self.main[candidates] + adjustment)
        if self.leading:
            # Some features tell only beside others, as a baseline does beside a measurement.
            beside = self._main_effects(candidates) + adjustment + log(2)
            self.log_p[candidates] = np.minimum(self.log_p[candidates], beside)
            self._lead(beside)

    def _lead(self, log_p: Numbers) -> None:
        """Take the best feature into the background for as long as it adds to the others."""
        order = np.argsort(log_p, kind="stable")[:_MAIN_CONTENDERS]
        contenders, log_p = self.table.candidates[order], log_p[order]
        adjustment = log(len(self.table.candidates) / MAIN_SHARE)
        while (log_p < log(ALPHA)).any() and len(self.leading) < _MOST_MAIN_TERMS:
            best = int(contenders[log_p.argmin()])
            self.leading.append(best)
            self._extend(self.table.bins.fine[best, self.rows])
            contenders = contenders[(log_p < log(ALPHA)) & (contenders != best)]
            log_p = self._main_effects(contenders) + adjustment

    def _extend(self, *terms: np.ndarray) -> None:
        self._terms += terms
        self.background = fit_terms(self._terms, self.labels, self.background)[0]
        self._tested = {}
