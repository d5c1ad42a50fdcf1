"""Findings built from their records, for the tests of what shows them."""

import itertools
from dataclasses import replace

import numpy as np

from orangecontrib.kiedra.study.findings import (
    Cell,
    CoSelection,
    Feature,
    Findings,
    HeldOut,
    Interaction,
    PanelStep,
    Run,
    Signal,
)

NAMES = ("age", "A", "B", "C", "D", "copy of D", "N1", "N2")
AWKWARD = ("=1+1", "<b>x</b>", "$a_{$", "größe\x07", "年齢", "+very long " * 20, "@n", "-n&")
SETTINGS = {
    "optimizer": {"name": "BMDA", "pool": 20, "iterations": 80, "criterion": "sim"},
    "learner": "SVM",
    "runs": 4,
    "cv": 5,
    "scoring": "balanced_accuracy",
    "scaling": "standard",
    "size_penalty": 0.1,
    "max_order": 5,
    "effort": 1.0,
    "keep": ["age"],
    "grouped": False,
    "protocol": "default",
}


def synergy(features, classes=2, p_value=1e-30):
    """Every genotype of `features`; the last class is common where their sum is odd."""
    cells = tuple(
        Cell(tuple(map(str, genes)), (10,) * (classes - 1) + (30 if sum(genes) % 2 else 3,))
        for genes in itertools.product(range(3), repeat=len(features))
    )
    levels = (("0", "1", "2"),) * len(features)
    return Interaction(tuple(features), "synergy", 0.3, p_value, levels, cells)


def found(names=NAMES, noise=0):
    """A covariate, a triple, a pair, a redundant copy and features that do not matter."""
    age, a, b, c, d, copy, n1, n2 = names
    chosen = [(a, b, c, d), (a, b, c, d, n1), (a, b, c, copy), (a, b, d)]
    history = tuple(np.linspace(0.6, 0.9, 5).tolist())
    return Findings(
        method="Kiedra",
        target="Class",
        classes=("control", "case"),
        rows=600,
        seed=0,
        settings=SETTINGS,
        selected=(age, a, b, c, d),
        features=(
            Feature(age, 1.0, None, 1.0, "kept"),
            Feature(a, 1.0, 1e-300, 1.0, confirmed=True),
            Feature(b, 1.0, 1e-30, 1.0, confirmed=True),
            Feature(c, 0.75, 1e-30, 0.5, confirmed=True),
            Feature(d, 0.75, 0.002, 0.75, confirmed=True),
            Feature(copy, 0.25, 0.004, 0.25),
            Feature(n1, 0.25, 1.0, 0.0),
            Feature(n2, 0.0, None, 0.0, "left out"),
            *(Feature(f"noise {index}", 0.0, 1.0) for index in range(noise)),
        ),
        held_out=HeldOut("balanced_accuracy", 0.87, 0.84, 0.9, 0.69, 0.5, 600),
        p_value=1e-30,
        search_score=0.91,
        signals=(
            Signal((a, b, c), 1e-30, {a: (), b: (), c: ()}),
            Signal((c, d), 0.003, {c: (), d: (copy,)}),
        ),
        ranking=(a, b, c, d, copy, n1),
        interactions=(
            synergy((a, b, c)),
            synergy((c, d), p_value=0.003),
            Interaction((d, copy), "redundancy", 0.9, 1e-12),
        ),
        co_selection=(
            CoSelection((a, b), 0.75, True),
            CoSelection((b, c), 0.5, True),
            CoSelection((a, c), 0.25, False),
            CoSelection((c, n1), 0.25, True),
        ),
        coverage={2: 1.0, 3: 1.0, 4: 0.997, 5: 0.004},
        runs=tuple(
            Run(dict.fromkeys((age, *panel), 1.0), 0.91, 0.9, 0.87, 400, 200, history, run < 3)
            for run, panel in enumerate(chosen)
        ),
        panel_curve=tuple(
            PanelStep(name, size, score)
            for size, (name, score) in enumerate(
                zip((a, b, c, d, copy, n1), (0.5, 0.52, 0.85, 0.9, 0.9, 0.88), strict=True), 1
            )
        ),
        notes=(f"{n2} was left out: it is a row number.",),
        versions={"orange3-kiedra": "1.0"},
    )


def untested():
    """As under the paper's protocol."""
    findings = found()
    return replace(
        findings,
        settings=SETTINGS
        | {"protocol": "paper", "training_share": 0.5, "cutoff": 0.5, "least_score": 0.8},
        features=tuple(replace(one, p_value=None, confirmed=False) for one in findings.features),
        p_value=None,
        interactions=(),
        coverage={},
        panel_curve=(),
        signals=(),
        ranking=(),
    )


def nothing():
    """As on noise."""
    return replace(
        found(),
        selected=(),
        features=tuple(Feature(name, 0.0, 1.0) for name in NAMES),
        held_out=HeldOut("balanced_accuracy", 0.5, 0.45, 0.55, 0.51, 0.5, 600),
        p_value=0.62,
        interactions=(),
        co_selection=(),
        runs=(),
        panel_curve=(),
        signals=(),
        ranking=(),
        notes=(),
    )
