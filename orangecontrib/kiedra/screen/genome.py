"""How alike the rows' genotypes are, chromosome by chromosome."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from orangecontrib.kiedra.ranks import Floats, Indices
from orangecontrib.kiedra.stopping import checked, checkpoint
from orangecontrib.kiedra.tasks import Spread, Stage, Task, in_turn

FEWEST_SNPS = 500  # with fewer, chance blurs a kinship more than any but twins stand out
MOST_FACTORS = 1000
_COMPONENTS = 10
_SHARED = 0.75  # of a component's variance, which the other half of the genome must show too
_SEGMENTS, _MOST_CHROMOSOMES = 20, 64
_NEIGHBOURS = 8  # on each side of a cut
_MOST_VALUES = 20_000_000  # of a chromosome; beyond, its SNPs are thinned evenly

# From some features to their values, as (rows, features).
Read = Callable[[Indices], Floats]


@dataclass(frozen=True, eq=False)
class Genome:
    """The leading principal components of each chromosome, as `factors` (factors, rows).

    ``factors.T @ factors`` stands for VanRaden's (2008) relationship matrix, with a mean diagonal
    of 1. `owners` has each factor's chromosome, and `chromosomes` each feature's, or -1.
    """

    factors: Floats
    owners: Indices
    chromosomes: Indices

    @classmethod
    def of(
        cls, read: Read, rows: int, chromosomes: Indices, spread: Spread = in_turn
    ) -> Genome | None:
        """None if there are too few SNPs."""
        if (total := np.count_nonzero(chromosomes >= 0)) < FEWEST_SNPS:
            return None
        chromosomes, tasks = _divided(read, chromosomes), []
        for number in (numbers := np.unique(chromosomes[chromosomes >= 0])).tolist():
            snps = np.flatnonzero(chromosomes == number)
            step = len(snps) * rows // _MOST_VALUES + 1
            arguments = snps[::step], step, -(-MOST_FACTORS * len(snps) // total)
            tasks.append(Task((Stage.KINSHIP, number), _factors, read, arguments))
        parts = list(spread(tasks, 1).values())
        factors, owners = np.vstack(parts), numbers.repeat([len(part) for part in parts])
        factors /= np.sqrt((factors**2).sum(dtype=np.float64) / rows + 1e-30)
        return cls(factors, owners, chromosomes)

    def components(self) -> Floats:
        """The leading principal components of the whole genome, as (components, rows)."""
        return _components(self.factors)

    def ancestry(self) -> Floats:
        """As many `components` as the two halves of the genome agree on, with variance 1.

        One variance for all of the kinship is too small for these, so they are covariates. Any
        other component is in good part some chromosome's own, and would take its effects away.
        """
        is_odd = np.unique(self.owners, return_inverse=True)[1] % 2 == 1
        halves, rows = (self.factors[~is_odd], self.factors[is_odd]), self.factors.shape[1]
        axes = _components(halves[0])
        own, others = (((h @ axes.T) ** 2).sum(axis=0) * rows / (h**2).sum() for h in halves)
        count = np.count_nonzero(others > np.maximum(2, _SHARED * own))
        return self.components()[:count] * np.float32(np.sqrt(rows))


def _factors(read: Read, snps: Indices, step: int, most: int) -> Floats:
    """Up to `most` components of `snps`, each of which stands for `step` neighbours."""
    values = centred(read(snps))
    if (count := min(most, *values.shape)) < values.shape[1]:
        checkpoint()
        axes, sizes, _ = randomized_svd(values, count, n_iter=1, random_state=0)
        values = axes * sizes
    return values.T * np.float32(np.sqrt(step))


def _components(factors: Floats) -> Floats:
    return randomized_svd(factors, _COMPONENTS, random_state=0)[2]


def centred(values: Floats) -> Floats:
    """Centre the columns of `values` in place, with gaps at the mean."""
    gaps = np.isnan(values)
    values[gaps] = 0
    values -= values.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1).astype(np.float32)
    values[gaps] = 0
    return values


def _divided(read: Read, chromosomes: Indices) -> Indices:
    """Cut a chromosome that holds most SNPs, as that of a table with no map does, into segments.

    Each cut moves to where its two sides are least linked, which finds real chromosomes' ends.
    The many contigs of a draft genome are joined into segments instead.
    """
    sizes = np.bincount(chromosomes[chromosomes >= 0])
    if len(sizes) > _MOST_CHROMOSOMES:
        segments = _SEGMENTS * (sizes.cumsum() - sizes) // sizes.sum()
        chromosomes = np.where(chromosomes >= 0, segments[chromosomes], -1)
        sizes = np.bincount(chromosomes[chromosomes >= 0])
    if 2 * sizes.max() <= sizes.sum():
        return chromosomes
    snps, cuts = np.flatnonzero(chromosomes == sizes.argmax()), []
    for part in checked(np.array_split(np.arange(len(snps)), _SEGMENTS - 1)):
        part = part[max(len(part) // 2 - 1000, 0) :][:2000]
        values = centred(read(snps[part])).T
        values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-9
        crossing = np.zeros(len(part) + 1)
        for distance in range(1, min(_NEIGHBOURS, len(part))):
            links = np.einsum("ij,ij->i", values[distance:], values[:-distance]) ** 2
            crossing[1 : 1 + len(links)] += links
            crossing[1 + distance :] -= links
        margin = min(_NEIGHBOURS, len(part) // 3)
        cuts.append(part[margin + crossing.cumsum()[margin : len(part) - margin].argmin()])
    divided = chromosomes.copy()
    divided[snps] = len(sizes) + np.searchsorted(cuts, np.arange(len(snps)), side="right")
    return divided
