"""Small tables with a known answer, and a command runner."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib.kiedra.bridge.tables import to_table
from orangecontrib.kiedra.data.simulation import Effect, simulate

TRUTH = ("dose", "<b>site</b>")
CHECKOUT = Path(__file__).parents[1]


def planted_frame(seed=0, rows=160):
    rng = np.random.default_rng(seed)
    dose, site = rng.normal(size=rows).round(3), rng.choice(["arm", "hip", "leg"], rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["n1", "n2", "n3"])
    frame[TRUTH[0]], frame[TRUTH[1]] = dose, site
    frame["class"] = np.where(dose + 2 * (site == "hip") > 0.6, "ill", "well")
    return frame


def planted_table(seed=0, rows=160):
    return to_table(planted_frame(seed, rows), "class")


def noise_table():
    frame = planted_frame(rows=90)
    frame["class"] = np.random.default_rng(2).permutation(["ill"] * 30 + ["well"] * 60)
    return to_table(frame, "class")


def python(*arguments, before=(), **options):
    command = [*before, sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", cwd=CHECKOUT, timeout=900, **options
    )


def kiedra(*arguments):
    return python("-m", "orangecontrib.kiedra.cli", *arguments)


def planted_outcome(outcome, seed=0, rows=800):
    """A table with a main effect ``E1_1`` and a pure pair, and its features and `y`."""
    effects = [Effect(1, 0.7), Effect(2, 0.9)]
    frame = simulate(effects, rows, 10, outcome=outcome, reveal=True, random_state=seed).frame
    y = frame["value"] if outcome == "measurement" else frame[["time", "event"]]
    return frame, frame.iloc[:, :10], y


def cohort(kind, rows=500, seed=0):
    """Two measurements and two categories, with effects that add."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "crp": rng.normal(40, 12, rows),
            "age": rng.normal(60, 9, rows),
            "smoker": rng.choice(["no", "yes"], rows),
            "site": rng.choice(["arm", "hip", "leg"], rows, p=[0.25, 0.5, 0.25]),
        }
    )
    risk = (
        (X.crp - 40) / 12 + (X.age - 60) / 18 - 1.2 * (X.smoker == "yes") + 1.5 * (X.site == "leg")
    )
    return X, {
        "classes": pd.Series(np.where(rng.random(rows) < expit(risk), "ill", "well")),
        "measurement": 5 * (risk + rng.normal(size=rows)),
        "survival": pd.DataFrame(
            {"time": np.ceil(50 * rng.exponential(np.exp(-risk))), "event": rng.random(rows) < 0.8}
        ),
    }[kind]
