"""SNPs that are inherited together, and so tell of one locus."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import Floats, Indices
from orangecontrib.kiedra.screen.genome import centred
from orangecontrib.kiedra.screen.null_model import NullModel

LINKED = 0.3  # a correlation; its square is PLINK's usual bound for pruning
_BEYOND_CHANCE = 5  # standard errors
_WINDOW = 500  # SNPs on each side


def share_a_locus(null: NullModel, features: Sequence[int]) -> bool:
    """Whether these are SNPs that are all linked to one SNP, which may be among them.

    Together they can tag an untyped variant better than apart, and so seem to interact (Wood et
    al., 2014; de los Campos et al., 2019).
    """
    chromosomes = null.subjects.chromosomes
    own = set(chromosomes[list(features)].tolist())
    if len(own) > 1 or -1 in own:
        return False
    near = neighbours(chromosomes, features[0])
    members, strata = np.array(features), null.response.strata
    if not len(hubs := near[are_linked(null, members, near).all(axis=0)]):
        return False
    # Choosing cases makes interacting SNPs go together too, but not among rows of every outcome.
    signs = np.sign(_correlations(null, null.rows, members, hubs))
    groups = (null.rows[strata == each] for each in np.unique(strata))
    z = [signs * _correlations(null, rows, members, hubs) * np.sqrt(len(rows)) for rows in groups]
    return not (np.array(z) < 2).any(axis=(0, 1)).all()


def neighbours(chromosomes: Indices, snp: int) -> Indices:
    """The SNPs around one, itself included."""
    snps = np.flatnonzero(chromosomes == chromosomes[snp])
    place = np.searchsorted(snps, snp)
    return snps[max(place - _WINDOW, 0) : place + _WINDOW]


def leads(null: NullModel, ranked: Indices, taken: Sequence[int], count: int) -> Indices:
    """The first `count` of the `ranked` features that are linked to none `taken` before them.

    This is PLINK's clumping (Purcell et al., 2007).
    """
    chosen = list(taken)
    for start in range(0, len(ranked), max(2 * count, 1)):
        if len(chosen) >= len(taken) + count:
            break
        part = ranked[start : start + 2 * count]
        is_chosen = np.arange(len(chosen) + len(part)) < len(chosen)
        linked = are_linked(null, part, np.array([*chosen, *part], np.intp))
        for at in range(len(part)):
            is_chosen[len(chosen) + at] = not linked[at, is_chosen].any()
        chosen += part[is_chosen[len(chosen) :]].tolist()
    return np.array(chosen[len(taken) :][:count], np.intp)


def are_linked(null: NullModel, some: Indices, others: Indices) -> NDArray[np.bool_]:
    """Which of `some` features and which `others` are correlated SNPs of one chromosome."""
    first, second = null.subjects.chromosomes[some, None], null.subjects.chromosomes[others]
    if (linked := (first == second) & (first >= 0)).any():
        least = max(LINKED, _BEYOND_CHANCE / np.sqrt(len(null.rows)))
        linked &= abs(_correlations(null, null.rows, some, others)) >= least
    return linked


def _correlations(null: NullModel, rows: Indices, some: Indices, others: Indices) -> Floats:
    """Given ancestry, which makes far SNPs go together too. NaN for a SNP that does not vary."""
    ours, theirs = (centred(null.subjects.features.floats(rows, each)) for each in (some, others))
    if len(null.subjects.ancestry):
        axes = np.linalg.qr(centred(null.subjects.ancestry[:, rows].T))[0]
        ours, theirs = (each - axes @ (axes.T @ each) for each in (ours, theirs))
    lengths = (np.linalg.norm(each, axis=0) for each in (ours, theirs))
    with np.errstate(invalid="ignore"):
        return ours.T @ theirs / np.outer(*lengths)
