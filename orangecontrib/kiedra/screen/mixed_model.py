"""A linear mixed model for relatedness and ancestry (Kang et al., 2010; Zhou and Stephens, 2012).

The residuals have a covariance in proportion to ``V = I + ratio * K``, for the kinship ``K``. A
SNP is tested with its own chromosome left out of ``K``, or the model would absorb its effect (Yang
et al., 2014). Woodbury's identity gives each such ``inv(V)`` from one eigendecomposition.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.genome import Genome

_MOST_HERITABILITY = 0.95
_AKAIKE = 2  # in a few rows, a variance that does not earn its place only fits the noise


@dataclass(frozen=True, eq=False)
class Kinship:
    """The eigenvectors (`axes`, rows) of some rows' kinship, and their eigenvalues.

    `loadings` (factors, axes) gives the genome's factors in those axes.
    """

    genome: Genome
    axes: Floats
    variances: Numbers
    loadings: Floats

    @classmethod
    def of(cls, genome: Genome, rows: Indices) -> Kinship:
        factors = genome.factors.take(rows, axis=1)
        is_wide = len(factors) > len(rows)
        variances, vectors = np.linalg.eigh(factors.T @ factors if is_wide else factors @ factors.T)
        used = variances > 1e-5 * variances[-1]
        variances, vectors = variances[used], vectors[:, used]
        if is_wide:
            axes, loadings = np.ascontiguousarray(vectors.T), factors @ vectors
        else:
            axes, loadings = (
                (vectors / np.sqrt(variances)).T @ factors,
                vectors * np.sqrt(variances),
            )
        return cls(genome, axes, variances.astype(np.float64), loadings)


class LeftOut(NamedTuple):
    """The model without one chromosome, whose REML projection is ``P``.

    `residuals` is ``P y``, and `scale` is ``y' P y / y' y``. `usual` is ``x' P x / x' x`` for the
    chromosome as a whole (Svishcheva et al.'s gamma, 2012).
    """

    model: MixedModel
    restored: Floats
    design: Floats
    inverse: Floats
    residuals: Floats = np.empty((0, 0), np.float32)
    scale: float = 1.0
    usual: float = 1.0

    def project(self, columns: Floats) -> Floats:
        """``P x`` for each line of `columns`."""
        model, axes = self.model, self.model.kinship.axes
        if not model.heritability:
            return columns - columns @ model.design.T @ model.design
        along = columns @ axes.T
        slopes = (columns @ model.design.T - along @ self.design.T) @ self.inverse
        taken = model.absorbed(along, self.restored) - slopes @ self.design
        return columns - slopes @ model.design - taken @ axes


class MixedModel:
    """For `residuals` (equations, rows), beside the fixed effects of a `design` of full rank."""

    def __init__(self, kinship: Kinship, design: Floats, residuals: Numbers | Floats) -> None:
        self.kinship, self.design = kinship, np.linalg.qr(design.T)[0].T
        self.residuals = (residuals - residuals @ self.design.T @ self.design).astype(np.float32)
        self._both = np.vstack([self.design, self.residuals])
        self._along = self._both @ kinship.axes.T
        self.heritability = self._reml()
        self.ratio = self.heritability / (1 - self.heritability)
        self._kept = (1 / (1 + self.ratio * kinship.variances)).astype(np.float32)
        self._left_out: dict[int, tuple] = {}  # with no way back here, which would hold memory

    def absorbed(self, along: Floats, restored: Floats) -> Floats:
        """``x - inv(V) x``, with both in the kinship's axes."""
        return along * (1 - self._kept) - (along @ restored.T) @ restored

    def without(self, chromosome: int) -> LeftOut:
        """The model for testing features of this chromosome; -1 leaves nothing out."""
        if chromosome not in self._left_out:
            self._left_out[chromosome] = self._without(chromosome)[1:]
        return LeftOut(self, *self._left_out[chromosome])

    @cached_property
    def polygenic(self) -> Floats:
        """What all other rows predict of each row's residuals, through their kinship with it."""
        axes, whole = self.kinship.axes, self.without(-1)
        diagonal = 1 - np.einsum("a,ar,ar->r", 1 - self._kept, axes, axes)
        # Centring makes the other rows a little unlike each, which would give its residual away.
        rows = len(diagonal)
        diagonal -= (1 - (1 - self._kept) @ axes.sum(axis=1) ** 2 / rows - diagonal.mean()) / rows
        along = self._along[len(self.design) :]
        slopes = (self.residuals @ self.design.T - along @ whole.design.T) @ whole.inverse
        return self.residuals - slopes @ self.design - whole.residuals / diagonal

    def _without(self, chromosome: int) -> LeftOut:
        own = self.kinship.loadings[self.kinship.genome.owners == chromosome].astype(np.float64)
        shrunk = own * self._kept
        shares, turn = np.linalg.eigh(shrunk @ own.T)
        rests = np.maximum(1 - self.ratio * shares, 1e-6)
        restored = ((turn * np.sqrt(self.ratio / rests)).T @ shrunk).astype(np.float32)
        along = self._along[: len(self.design)]
        design = self.absorbed(along, restored)
        inverse = np.linalg.pinv(self.design @ self.design.T - design @ along.T, hermitian=True)
        left_out = LeftOut(self, restored, design, inverse)
        residuals = left_out.project(self.residuals)
        scale = abs(np.vdot(residuals, self.residuals)) / (np.vdot(*[self.residuals] * 2) + 1e-30)
        usual = (shares / rests).sum() / (own**2).sum() if own.any() else 1.0
        return left_out._replace(residuals=residuals, scale=float(scale), usual=float(usual))

    def _reml(self) -> float:
        """The share of the variance that goes with kinship, by restricted maximum likelihood."""
        both, along = self._both.astype(np.float64), self._along.astype(np.float64)
        fixed, products = len(self.design), both @ both.T
        freedom = both.shape[1] - fixed

        def deviance(heritability: float) -> float:
            spread = heritability / (1 - heritability) * self.kinship.variances
            gram = products - (along * (spread / (1 + spread))) @ along.T
            design, cross = gram[:fixed, :fixed] + 1e-6 * np.eye(fixed), gram[:fixed, fixed:]
            squares = np.trace(gram[fixed:, fixed:] - cross.T @ np.linalg.solve(design, cross))
            volume = np.log1p(spread).sum() + np.linalg.slogdet(design)[1]
            return float(freedom * np.log(max(squares, 1e-300)) + volume)

        options = {"xatol": 0.005}
        best = minimize_scalar(deviance, bounds=(0, _MOST_HERITABILITY), options=options)
        return float(best.x) if best.fun + _AKAIKE < deviance(0) else 0.0
