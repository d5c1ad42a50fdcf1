"""The features that could take the place of a signal's member."""

import numpy as np
from scipy.special import softmax

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.loci import are_linked, neighbours
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.rough_tests import dots
from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.stopping import checkpoint

_CREDIBLE, _LEAST_CORRELATION = 0.95, 0.5  # both as in SuSiE
_MOST_RIVALS = 200


def stand_ins(evidence: Evidence) -> list[dict[int, list[int]]]:
    """For each member of each signal, the rest of its credible set, likeliest first.

    With the other signals held fixed, each correlated feature is put in the member's place. The
    likelihoods become shares, and the fewest features that hold 95% make the set (Maller et al.,
    2012; Wang et al., 2020).
    """
    subjects, terms = evidence.null.subjects, [found.features for found in evidence.signals]
    members = sorted({feature for term in terms for feature in term} - set(subjects.kept))
    rivals = dict(zip(members, _correlated(evidence.null, members), strict=True))
    results = []
    for term in terms:
        checkpoint()
        result: dict[int, list[int]] = {member: [] for member in term}
        if contested := [member for member in term if len(rivals.get(member, ()))]:
            null = evidence.covariates.with_terms(_others(evidence, term))
        for member in contested:
            features = np.r_[member, rivals[member]]
            shares = softmax(_log_likelihoods(null, term, member, features))
            order = np.argsort(-shares, kind="stable")
            credible = features[order[: np.searchsorted(shares[order].cumsum(), _CREDIBLE) + 1]]
            result[member] = credible[credible != member].tolist()
        results.append(result)
    return results


def _others(evidence: Evidence, term: Term) -> list[Term]:
    """The terms to hold fixed: not parts of this one, nor larger sets with its loci."""
    signals, others = [found.features for found in evidence.signals], []
    for other in evidence.null.terms:
        linked = are_linked(evidence.null, np.array(term), np.array(other))
        is_part = other not in signals and linked.any(axis=0).all()
        holds_it = len(other) > len(term) and linked.any(axis=1).all()
        if not (set(other) <= set(term) or is_part or holds_it):
            others.append(other)
    return others


def _log_likelihoods(null: NullModel, term: Term, member: int, features: Indices) -> Numbers:
    if len(term) == 1:
        return -null.test_features(features)  # a Bayes factor is about 1 / p (Wakefield, 2009)
    rest = [each for each in term if each != member]
    return np.array([null.cell_likelihood((*rest, feature)) for feature in features])


def _correlated(null: NullModel, members: list[int]) -> list[Indices]:
    """Per member, the other candidates whose trend, or a category's mark, goes with its own.

    SNPs on disk are only read around the members.
    """
    if not members:
        return []
    subjects, others = null.subjects, np.setdiff1d(null.subjects.candidates, members)
    if subjects.packed:
        near = np.concatenate([neighbours(subjects.chromosomes, member) for member in members])
        others = others[(others < subjects.in_memory) | np.isin(others, near)]
    ours, our_starts = _directions(null, np.array(members))
    closeness = [np.empty((len(members), 0))]
    for block in subjects.blocks(others):
        theirs, their_starts = _directions(null, block)
        by_member = np.maximum.reduceat(np.abs(ours @ theirs.T), our_starts)
        closeness.append(np.maximum.reduceat(by_member, their_starts, axis=1))
    lines = np.hstack(closeness)
    nearest = np.argsort(-lines, axis=1, kind="stable")[:, :_MOST_RIVALS]
    return [
        others[at[line[at] >= _LEAST_CORRELATION]] for at, line in zip(nearest, lines, strict=True)
    ]


def _directions(null: NullModel, features: Indices) -> tuple[Floats, Indices]:
    """The features' leading columns at length 1, and where each feature's start."""
    columns, starts, shares = null.subjects.basis(features, null.rows)[0]
    leading = shares == np.repeat(shares[starts[:-1]], np.diff(starts))
    columns = columns[leading]
    lengths = np.sqrt(dots(columns, columns))[:, None]
    return columns / np.maximum(lengths, 1e-9), leading.cumsum()[starts[:-1]] - 1
