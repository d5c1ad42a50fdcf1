"""What is already known of the outcome, against which further features and sets are tested."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.feature_tests import FeatureTests, Regression
from orangecontrib.kiedra.screen.mixed_model import Kinship, MixedModel
from orangecontrib.kiedra.screen.response import Fit, Response, Synergy
from orangecontrib.kiedra.screen.subjects import Subjects, Term
from orangecontrib.kiedra.screen.tables import Table, Terms
from orangecontrib.kiedra.screen.thinning import independent_rows


@dataclass(frozen=True, eq=False)
class NullModel:
    """A regression on the covariates and on some `terms`, for the `rows` that tests can count.

    Single features join the `design` (columns, rows). Sets come on top, with an effect per cell.
    With a `kinship`, the tests allow for relatedness and ancestry.
    """

    subjects: Subjects
    rows: Indices
    design_effect: float
    response: Response
    kinship: Kinship | None
    design: Floats
    fit: Fit
    terms: tuple[Term, ...] = ()
    _set_tests: dict[tuple[Term, Terms], Synergy] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, subjects: Subjects, rows: Indices) -> NullModel:
        """The covariates alone."""
        rows, design_effect = independent_rows(subjects, np.sort(rows[subjects.testable[rows]]))
        response, design = subjects.response.take(rows), subjects.covariates.take(rows, axis=1)
        kinship = Kinship.of(subjects.genome, rows) if subjects.genome else None
        return cls(subjects, rows, design_effect, response, kinship, design, response.fit(design))

    def with_terms(self, terms: Sequence[Term]) -> NullModel:
        """The model that also holds `terms`."""
        design, fit = self.design, self.fit
        if singles := [term[0] for term in terms if len(term) == 1]:
            design = np.vstack([design, self.subjects.basis(singles, self.rows)[0].columns])
            fit = self.response.fit(design, fit)
        return replace(self, design=design, fit=fit, terms=(*self.terms, *terms))

    def without_subsets(self, members: Term) -> NullModel:
        """The model less the sets that lie within `members`."""
        terms = tuple(t for t in self.terms if len(t) == 1 or not set(t) <= set(members))
        return self if terms == self.terms else replace(self, terms=terms)

    def residuals(self) -> Numbers:
        """What the model leaves, as (contrasts, rows)."""
        return self._residuals

    def test_features(self, features: Indices, trend_only: bool = False) -> Numbers:
        """Unadjusted log p-values of single features, given the model."""
        return self._feature_tests.log_p(features, trend_only)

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

    def variance_inflation(self, weights: Numbers) -> float:
        """How much the kinship raises the variance of a weighted sum of the rows' residuals."""
        if self._mixed is None or self.kinship is None or not weights.any():
            return 1.0
        variances, ratio = self.kinship.variances, self._mixed.ratio
        along = (
            variances @ (self.kinship.axes @ weights.astype(np.float32)) ** 2 / (weights @ weights)
        )
        return max(float((1 + ratio * along) / (1 + ratio * variances.sum() / len(weights))), 1.0)

    @cached_property
    def polygenic_fit(self) -> Fit:
        """`fit`, with what each row's kin predict of it as a further covariate (Besag, 1975)."""
        if self._mixed is None or not self._mixed.heritability:
            return self.fit
        predicted = self._mixed.polygenic
        predicted = predicted / (predicted.std(axis=1, keepdims=True) + 1e-9)
        return self.response.fit(np.vstack([self.design, predicted]), self.fit)

    @cached_property
    def _regression(self) -> Regression:
        return Regression.on(self.design, self.fit.weights)

    @cached_property
    def _mixed(self) -> MixedModel | None:
        return self._mixed_model(self.fit)

    def _mixed_model(self, fit: Fit) -> MixedModel | None:
        if self.kinship is None:
            return None
        return MixedModel(self.kinship, self._regression.back, self.response.unexplained(fit))

    @cached_property
    def _feature_tests(self) -> FeatureTests:
        fit, finer, mixed = self.fit, self.polygenic_fit, self._mixed
        narrowing = float(fit.weights.mean() / finer.weights.mean())
        if any(len(term) > 1 for term in self.terms):
            fit, finer = (
                each._replace(predictors=self.response.predictors(self._with_sets(each)))
                for each in (fit, finer)
            )
            mixed = self._mixed_model(fit)
        residuals = self.response.unexplained(fit).astype(np.float32)
        model = self.response.marks(fit, finer), residuals, self._regression, self.design_effect
        return FeatureTests(self.subjects, self.rows, *model, mixed, narrowing)

    @cached_property
    def _residuals(self) -> Numbers:
        return self.response.residuals(self._background)

    @cached_property
    def _background(self) -> Numbers:
        return self._with_sets(self.polygenic_fit)

    def _with_sets(self, fit: Fit) -> Numbers:
        sets = [
            combine(self.subjects.bins(term, self.rows)) for term in self.terms if len(term) > 1
        ]
        background = self.response.background(fit)
        return self.response.with_cells(background, sets)[0] if sets else background
