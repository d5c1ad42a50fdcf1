"""Whether the tests of sets hold their level where decisions are made, in sparse tables."""

from itertools import combinations

import numpy as np

from benchmarks.common import header, main, remembered, row, seeds
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.rescoring import table_scores
from orangecontrib.kiedra.screen.subjects import Subjects
from orangecontrib.kiedra.screen.synergy import top_order
from orangecontrib.kiedra.study.evaluator import outcome_of

ROWS, SNPS, SETS = 2000, 400, 50_000
BESIDE_A_COVARIATE = "50% cases, and a strong covariate"
LEVELS = np.array([1e-4, 1e-5, 1e-6])
TESTED, SAMPLED = 400, 50  # of a table's sets: the best by a quick score, and some of the rest


def _outcome(kind: str, rng: np.random.Generator) -> np.ndarray:
    is_case = rng.permutation(ROWS) < (0.5 if kind == BESIDE_A_COVARIATE else 0.05) * ROWS
    if kind == "survival":
        times = rng.exponential(size=ROWS)
        return np.rec.fromarrays([is_case, times], names=["event", "time"])
    return rng.lognormal(size=ROWS) if kind == "measurement" else is_case


@remembered
def _below(kind: str, order: int, commonest: float, seed: int) -> np.ndarray:
    """Of one table's sets, how many are below each level: by the top-order and the joint test."""
    rng = np.random.default_rng([seed, order])
    X, y = rng.binomial(2, rng.uniform(0.01, commonest, SNPS), (ROWS, SNPS)), _outcome(kind, rng)
    if kind == BESIDE_A_COVARIATE:
        X = np.c_[X, 2.5 * y + rng.normal(size=ROWS)]
    data = prepare(X, y, None, range(SNPS, X.shape[1]))
    response, no_snps = outcome_of(data, y).response, np.full(len(data.names), -1)
    subjects = Subjects(data.features, response, data.candidates, no_snps, data.kept)
    null = NullModel.of(subjects, np.arange(ROWS))
    sets = np.unique(np.sort(rng.choice(data.candidates, (3 * SETS, order))), axis=0)
    sets = rng.permutation(sets[np.diff(sets).all(axis=1)])[:SETS]
    scores = table_scores(subjects.bins(np.arange(SNPS), null.rows), null.residuals(), sets)
    ranked = sets[np.argsort(-scores)]
    log_p = [
        [top_order(null, each).log_p, null.test_set(each, combinations(each, 1)).log_p]
        for each in map(tuple, [*ranked[:TESTED], *rng.choice(ranked[TESTED:], SAMPLED)])
    ]
    weights = np.r_[np.ones(TESTED), np.full(SAMPLED, (SETS - TESTED) / SAMPLED)]
    return np.tensordot(weights, np.array(log_p)[..., None] < np.log(LEVELS), 1)


def _rows(kind: str, cases: list[tuple[int, float, int]]) -> None:
    for order, commonest, millions in cases:
        tables = seeds(millions * 10**6 // SETS)
        counts = sum(_below(kind, order, commonest, seed) for seed in tables)
        for test, line in list(zip(("top-order", "joint"), counts, strict=True))[: order - 1]:
            ratios = (
                f"{count / (level * millions * 1e6):.2f} ({count:.0f})"
                for count, level in zip(line, LEVELS, strict=True)
            )
            row(kind, f"0.01 to {commonest}", order, test, millions, *ratios)


def _header() -> None:
    levels = (f"p < {level:.0e}" for level in LEVELS)
    header("Outcome", "Allele frequencies", "Order", "Test", "Million sets", *levels)


def classes() -> None:
    """5% cases: the rate of small p-values over the nominal one, and their number"""
    _header()
    _rows(
        "classes", [(2, 0.1, 10), (2, 0.5, 2), (3, 0.1, 2), (3, 0.5, 2), (4, 0.5, 1), (5, 0.5, 1)]
    )


def others() -> None:
    """The same with a covariate, for a log-normal measurement, and for survival with 5% events"""
    _header()
    _rows(BESIDE_A_COVARIATE, [(5, 0.5, 1)])
    for kind in ("measurement", "survival"):
        _rows(kind, [(2, 0.1, 1), (3, 0.5, 1)])


if __name__ == "__main__":
    main(__doc__, [classes, others])
