"""A SNP's additive effect, given the covariates and the other chromosomes.

For the residuals ``y`` and the null model's projection ``P``, a SNP ``x`` has the score ``x' P y``
and the information ``x' P x``. Their ratio is the generalised least-squares effect on a
measurement, and Newton's first step to a log odds or hazard ratio.

The public functions are tasks. Each gives (numbers, SNPs) for some SNPs of one chromosome.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.copies import CentredSnps, Copies
from orangecontrib.kiedra.screen.feature_tests import Regression
from orangecontrib.kiedra.screen.measurements import MeasuredResponse
from orangecontrib.kiedra.screen.mixed_model import MixedModel
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.refitting import refit
from orangecontrib.kiedra.screen.rough_tests import dots
from orangecontrib.kiedra.screen.tails import log_tail
from orangecontrib.kiedra.significance import SMALLEST_P

SAMPLED_SNPS = 500  # which stand for all, where a few numbers are to be learnt from them
_DIRECTIONS = 15  # enough for ancestry and sex; few other covariates go with genotypes
_BLOCK_VALUES = 1_000_000


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """`residuals` (equations, rows) are in `unit`s of the outcome.

    `directions` (rows, few) are those of the design that explain most of the SNPs.
    """

    null: NullModel
    copies: Copies
    regression: Regression
    directions: Floats
    residuals: Floats
    unit: float
    mixed: MixedModel | None

    @classmethod
    def of(
        cls, null: NullModel, snps: Indices, of_labels: Mapping[int, tuple[int, ...]]
    ) -> AdditiveModel:
        weights, unit = null.fit.weights, 1.0
        copies = Copies(null.subjects.features, null.rows, weights.astype(np.float32), of_labels)
        onto, back, _ = regression = Regression.on(null.design, weights)
        if isinstance(null.response, MeasuredResponse):  # as measured; the study's tests tame it
            unit = float(null.response.values.std()) or 1.0
            residuals = (null.response.values - null.response.values.mean())[None] / unit
        elif len(residuals := null.response.unexplained(null.fit)) > 1:
            residuals = _uncorrelated(residuals) * np.sqrt(weights.sum())
        left = regression.adjusted(residuals)

        sample = snps[:: len(snps) // SAMPLED_SNPS + 1]
        slopes = np.vstack([block.columns @ onto for block in _blocks(copies, sample)])
        directions = onto @ np.linalg.svd(slopes, full_matrices=False)[2][:_DIRECTIONS].T
        mixed = MixedModel(null.kinship, back, left) if null.kinship else None
        return cls(null, copies, regression, directions, left, unit, mixed)

    @property
    def is_linear(self) -> bool:
        return isinstance(self.null.response, MeasuredResponse)

    def information(self, block: CentredSnps, slopes: Floats) -> Numbers:
        """What a regression with these `slopes` leaves; 0 if that is only rounding errors."""
        left = block.squares - self.null.fit.weights.sum() * _dots(slopes, slopes)
        return np.where(left > 1e-4 * block.squares, left, 0)

    def first_step(
        self, chromosomes: Indices, score: Numbers, squares: Numbers, information: Numbers
    ) -> tuple[Numbers, Numbers, Numbers]:
        """Effects, errors and log p-values: by Student's test, or else by Rao's."""
        null, scales = self.null, np.ones(chromosomes.max() + 1)
        if self.mixed:
            for chromosome in np.unique(chromosomes).tolist():
                scales[chromosome] = self.mixed.without(chromosome).scale
        information, variance = np.where(information > 0, information, np.nan), scales[chromosomes]
        freedom = max(len(null.rows) - len(self.regression.back) - 1, 1)
        if self.is_linear:
            total = variance * float(np.square(self.residuals, dtype=np.float64).sum())
            variance = np.maximum(total - squares / information, 1e-7 * total + 1e-30) / freedom
        variance = variance * null.design_effect
        statistic = squares / information / variance
        if self.is_linear:
            log_p = _log_student(statistic, freedom)
        else:
            log_p = log_tail(statistic, len(self.residuals))
        return self.unit * score / information, self.unit * np.sqrt(variance / information), log_p


def rough_scores(model: AdditiveModel, chromosome: int, snps: Indices) -> Numbers:
    """Calls, means, the first score, all scores' squares, and the information without kinship."""
    residuals = model.mixed.without(chromosome).residuals if model.mixed else model.residuals
    both, parts = np.hstack([residuals.T, model.directions]), []
    for block in _blocks(model.copies, snps):
        scores, slopes = np.hsplit(block.columns @ both, [len(residuals)])
        information = model.information(block, slopes)
        parts.append([block.called, block.means, scores[:, 0], _dots(scores, scores), information])
    return np.hstack(parts)


def exact_information(model: AdditiveModel, chromosome: int, snps: Indices) -> Numbers:
    """With the whole design, and the kinship of the other chromosomes."""
    parts = []
    for block in _blocks(model.copies, snps):
        columns = block.columns
        information = model.information(block, columns @ model.regression.onto)
        if mixed := model.mixed:
            slopes = columns @ mixed.design.T
            plain = _dots(columns, columns) - _dots(slopes, slopes)
            projected = _dots(columns, mixed.without(chromosome).project(columns))
            information *= projected.clip(0) / np.maximum(plain, 1e-9)
        parts.append(information)
    return np.concatenate(parts)[None]


def saddlepoint_tails(model: AdditiveModel, _chromosome: int, snps: Indices) -> Numbers:
    """The study's own log p-values for a trend."""
    return model.null.test_features(snps, trend_only=True)[None]


def full_fits(model: AdditiveModel, chromosome: int, snps: Indices) -> Numbers:
    """Effects and Wald's errors."""
    columns = model.copies.read(snps).columns
    projected = model.mixed.without(chromosome).project(columns) if model.mixed else None
    return np.transpose(
        [
            refit(model.null, column, None if projected is None else projected[at])
            for at, column in enumerate(columns)
        ]
    )


def _blocks(copies: Copies, snps: Indices) -> Iterator[CentredSnps]:
    width = max(_BLOCK_VALUES // len(copies.rows), 32)
    return map(copies.read, np.split(snps, range(width, len(snps), width)))


def _uncorrelated(residuals: Numbers) -> Numbers:
    """Orthonormal lines for the residuals of all classes, which have one degree of freedom less."""
    _, sizes, lines = np.linalg.svd(residuals, full_matrices=False)
    return lines[:-1][sizes[:-1] > 1e-3 * sizes[0]]


def _log_student(squares: Numbers, freedom: int) -> Numbers:
    """Where the tail underflows, it is by Wallace's (1959) normal approximation."""
    tail = 2 * stdtr(freedom, -np.sqrt(squares))
    log_p, far = np.log(np.maximum(tail, SMALLEST_P)), tail < SMALLEST_P
    log_p[far] = log_tail((freedom - 0.5) * np.log1p(squares[far] / freedom), 1)
    return log_p


def _dots(first: Floats, second: Floats) -> Numbers:
    return dots(first, second).astype(np.float64)
