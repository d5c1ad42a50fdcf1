"""What is already known of the outcome, against which further features and sets are tested."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.families import Marks
from orangecontrib.kiedra.screen.response import Fit, Response, Synergy
from orangecontrib.kiedra.screen.score_tests import score_tests
from orangecontrib.kiedra.screen.subjects import Subjects, Term
from orangecontrib.kiedra.screen.tables import Table, Terms
from orangecontrib.kiedra.screen.thinning import independent_rows


@dataclass(frozen=True, eq=False)
class NullModel:
    """A regression on the covariates and on some `terms`, for the `rows` that tests can count.

    Single features join the `design` (columns, rows). Sets come on top, with an effect per cell.
    """

    subjects: Subjects
    rows: Indices
    design_effect: float
    response: Response
    design: Floats
    fit: Fit
    terms: tuple[Term, ...] = ()
    _set_tests: dict[tuple[Term, Terms], Synergy] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, subjects: Subjects, rows: Indices) -> "NullModel":
        """The covariates alone."""
        rows, design_effect = independent_rows(subjects, np.sort(rows[subjects.testable[rows]]))
        response, design = subjects.response.take(rows), subjects.covariates.take(rows, axis=1)
        return cls(subjects, rows, design_effect, response, design, response.fit(design))

    def with_terms(self, terms: Sequence[Term]) -> "NullModel":
        """The model that also holds `terms`."""
        design, fit = self.design, self.fit
        if singles := [term[0] for term in terms if len(term) == 1]:
            design = np.vstack([design, self.subjects.basis(singles, self.rows)[0].columns])
            fit = self.response.fit(design, fit)
        return replace(self, design=design, fit=fit, terms=(*self.terms, *terms))

    def without_subsets(self, members: Term) -> "NullModel":
        """The model less the sets that lie within `members`."""
        terms = tuple(t for t in self.terms if len(t) == 1 or not set(t) <= set(members))
        return self if terms == self.terms else replace(self, terms=terms)

    def residuals(self) -> Numbers:
        """What the model leaves, as (contrasts, rows)."""
        return self._residuals

    def test_features(self, features: Indices) -> Numbers:
        """Unadjusted log p-values of single features, given the model, by Rao's score test.

        Each column is first regressed on the design, which makes the test insensitive to errors in
        the model's coefficients (Neyman's C(alpha), 1959).
        """
        log_p, (onto, back, inflation) = [np.empty(0)], self._projection
        for block in self.subjects.blocks(features):
            basis, codes = self.subjects.basis(block, self.rows)
            explained = np.zeros(len(basis.columns), np.float32)
            if len(self.design) > 1:
                slopes = basis.columns @ onto
                basis.columns[:] -= slopes @ back
                explained = np.einsum("ij,ij->i", slopes, slopes)
            dispersion = self.design_effect * inflation
            log_p.append(score_tests(*self._marks, *basis, explained, codes, dispersion))
        return np.concatenate(log_p)

    def test_set(self, members: Term, lower: Iterable[Term]) -> Synergy:
        """Whether the table of `members` tells more than some `lower` terms among them.

        The p-value is unadjusted, and of the rows that have a value for all members.
        """
        places = tuple(tuple(map(members.index, term)) for term in lower)
        if (members, places) not in self._set_tests:
            complete, test = np.flatnonzero(self.subjects.complete(members)[self.rows]), Synergy()
            if len(complete):
                bins = self.subjects.bins(members, self.rows[complete])
                test = self.test_table(complete, Table.of(bins, places))
            self._set_tests[members, places] = test
        return self._set_tests[members, places]

    def test_table(self, places: Indices, table: Table) -> Synergy:
        """The same for a `table` of the rows at these `places` among the model's."""
        if not table.contrasts.size:
            return Synergy()
        response = self.response.take(places)
        return response.test_set(self._background[:, places], table, self.design_effect)

    def cell_likelihood(self, members: Term) -> float:
        """The log-likelihood with an effect for each cell of a set, less what chance would give."""
        cells = combine(self.subjects.bins(members, self.rows))
        gain = self.response.with_cells(self._background, [cells])[1] / self.design_effect
        return gain - np.count_nonzero(np.bincount(cells)) * len(self.fit.predictors) / 2

    @cached_property
    def _marks(self) -> Marks:
        fit = self.fit
        if any(len(term) > 1 for term in self.terms):
            fit = fit._replace(predictors=self.response.predictors(self._background))
        return self.response.marks(fit)

    @cached_property
    def _residuals(self) -> Numbers:
        return self.response.residuals(self._background)

    @cached_property
    def _background(self) -> Numbers:
        sets = [
            combine(self.subjects.bins(term, self.rows)) for term in self.terms if len(term) > 1
        ]
        background = self.response.background(self.fit)
        return self.response.with_cells(background, sets)[0] if sets else background

    @cached_property
    def _projection(self) -> tuple[Floats, Floats, float]:
        """Weighted least squares on the design as two factors, and ``1 / (1 - mean leverage)``.

        A fit draws the means towards the rows that it saw, so their variances are that much low.
        """
        design, weights = self.design.astype(np.float64), self.fit.weights / self.fit.weights.sum()
        variances, axes = np.linalg.eigh((design * weights) @ design.T)
        used = variances > 1e-7 * variances[-1]
        back = (axes[:, used] / np.sqrt(variances[used])).T @ design
        leverage = weights**2 @ (back**2).sum(axis=0)
        onto = (back * weights).T
        return onto.astype(np.float32), back.astype(np.float32), 1 / max(1 - leverage, 1e-3)
