"""Encoded rows, and where an SVM's kernel puts them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.kernels import RBF, Floats, Kernel
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.settings import KERNELS, SVM

Weights = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Sample:
    """Encoded rows with their outcome. `columns` has shape (columns, rows)."""

    encoding: Encoding
    columns: Floats
    truth: NDArray[Any]
    names: tuple[str, ...] = ()

    def take(self, rows: Indices) -> Sample:
        return replace(self, columns=self.columns.take(rows, axis=1), truth=self.truth[rows])

    @cached_property
    def centred(self) -> tuple[Floats, Floats]:
        """The columns less their means, and the means."""
        centre = self.columns.mean(axis=1, keepdims=True)
        return self.columns - centre, centre

    @cached_property
    def memory(self) -> machine.SpareMemory:
        """For the kernel rows of every machine that is trained on the sample."""
        return machine.SpareMemory(len(self.truth))

    def columns_for(self, svm: SVM) -> tuple[Floats, Floats]:
        """`centred` for RBF, whose distances would drown in float32 otherwise."""
        if svm.kernel == KERNELS[RBF]:
            return self.centred
        return np.ascontiguousarray(self.columns), np.zeros((len(self.columns), 1), np.float32)


class Geometry(NamedTuple):
    """A kernel, the column and the factor of each of its coordinates, and the columns' origin."""

    kernel: Kernel
    used: Indices
    factors: Floats
    centre: Floats

    @classmethod
    def of(cls, svm: SVM, sample: Sample, weights: Weights) -> Geometry:
        part_of = np.zeros(len(weights), np.intp)
        scales, gamma = sample.encoding.scales(weights), svm.gamma
        if svm.parts:
            for number, part in enumerate(svm.parts, 1):
                part_of[[name in part for name in sample.names]] = number
            sharpness = np.where(part_of, svm.sharpness or 1.0, 1.0)
            totals = np.maximum(np.bincount(part_of, weights), 1e-12)[part_of]
            scales, gamma = sample.encoding.scales(sharpness * weights / totals), 1.0
        elif gamma is None:
            gamma = (svm.sharpness or 1.0) / weights.sum()
        elif gamma == "auto":
            gamma = 1 / np.count_nonzero(scales)
        elif gamma == "scale":
            scaled = weighted(sample.columns, scales)
            gamma = 1 / (len(scaled) * (scaled.var(dtype=np.float64) or 1))
        used, factors, ends = machine.lay_out(scales, part_of[sample.encoding.feature])
        kind = KERNELS.index(svm.kernel)
        kernel = Kernel(kind, float(gamma), float(svm.coef0), int(svm.degree), ends)
        return cls(kernel, used, factors, sample.columns_for(svm)[1])

    def points(self, columns: Floats) -> Floats:
        """The coordinates (coordinates, rows) of encoded `columns`."""
        return np.ascontiguousarray(
            (columns[self.used] - self.centre[self.used]) * self.factors[:, None]
        )


def weighted(columns: Floats, scales: Floats) -> Floats:
    """The columns that have a weight, times its square root."""
    return columns[scales > 0] * scales[scales > 0, None]


def matrix_of(columns: Floats, scales: Floats) -> NDArray[np.float64]:
    """`weighted`, as scikit-learn takes it."""
    return weighted(columns, scales).T.astype(np.float64)
