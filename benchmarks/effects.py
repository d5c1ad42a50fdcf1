"""How often the intervals of a selected feature's effect cover the truth."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import header, main, remembered, row, seeds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.study.effects import PRODUCT
from orangecontrib.kiedra.study.estimates import Effect

# The rows, the features, their correlation with the next, and the slopes of every tenth.
DESIGNS = {
    "clinical": (300, 30, 0.3, (0.7, 0.4, 0.25)),
    "weak": (400, 200, 0.0, (0.45,) * 6),
    "omics": (150, 2000, 0.5, (1.2, 1.0, 0.8)),
}


@remembered
def _effects(design: str, outcome: str, seed: int) -> list[tuple[float, ...]]:
    """For each selected feature: its true slope, and both estimates with their limits."""
    (rows, features, alike, slopes), rng = DESIGNS[design], np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    for at in range(1, features):
        X[:, at] = alike * X[:, at - 1] + np.sqrt(1 - alike**2) * X[:, at]
    truth = np.zeros(features)
    truth[: 10 * len(slopes) : 10] = slopes
    risk = X @ truth
    times, ends = rng.exponential(np.exp(-risk)), rng.exponential(1, rows)
    y = {
        "classes": rng.random(rows) < expit(risk),
        "measurement": risk + 2 * rng.normal(size=rows),
        "survival": pd.DataFrame({"time": np.minimum(times, ends), "event": times < ends}),
    }[outcome]
    lines = []
    for slope, feature in zip(truth, Kiedra(max_order=1).fit(X, y).findings_.features, strict=True):
        if (effect := feature.effect) and effect.corrected:
            lines.append(_line(slope * effect.unit, effect))
    return lines


def coverage() -> None:
    """Every member of the panels of 40 studies, noise included"""
    header("Design", "Outcome", "Members", "Covered", "Corrected", "Inflation", "Corrected")
    for design in DESIGNS:
        for outcome in "classes", "measurement", "survival":
            lines = [line for seed in seeds(40) for line in _effects(design, outcome, seed)]
            row(design, outcome, *_summary(lines))


def _line(truth: float, effect: Effect) -> tuple[float, ...]:
    both = [(each.estimate, each.low, each.high) for each in (effect, effect.corrected)]
    return truth, *np.ravel(np.log(both) if effect.none else both)


def _summary(lines: list[tuple[float, ...]]) -> list[int | str]:
    truth, *columns = np.transpose(lines)
    both = np.reshape(columns, (2, 3, -1))
    covered = (f"{((low <= truth) & (truth <= high)).mean():.0%}" for _, low, high in both)
    excess = (f"{((x - truth) * np.sign(both[0, 0])).mean():z.2f}" for x, _, _ in both)
    return [len(truth), *covered, *excess]


@remembered
def _products(seed: int) -> list[tuple[float, ...]]:
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, 0.4, (1500, 60))
    y = rng.random(1500) < expit(0.55 * np.prod(X[:, :2] - 0.8, axis=1))
    findings = Kiedra(max_order=2, runs=1).fit(X, y).findings_
    pair = tuple(each.name for each in findings.features[:2])
    sets = (each for each in findings.interactions if each.kind == "synergy" and each.effect)
    return [_line(0.55 * (x.features == pair), x.effect) for x in sets if x.effect.per == PRODUCT]


def products() -> None:
    """A pair of SNPs among 60 on 1,500 rows of two classes, barely detectable; 200 studies"""
    header("Pairs", "Covered", "Corrected", "Inflation", "Corrected")
    row(*_summary([line for seed in seeds(200) for line in _products(seed)]))


if __name__ == "__main__":
    main(__doc__, [coverage, products])
