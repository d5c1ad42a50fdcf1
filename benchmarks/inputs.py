"""Tables as clinics keep them: traps that must not mislead, and markers that must not be lost."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import header, main, remembered, row, seeds
from orangecontrib.kiedra import Findings, Kiedra

Rng = np.random.Generator
Table = Callable[[Rng], pd.DataFrame]  # its outcome is "status", and any marker is "m"


def _noise(rng: Rng, status: np.ndarray, **columns: object) -> pd.DataFrame:
    noise = {f"n{at}": rng.normal(size=len(status)).round(3) for at in range(6)}
    return pd.DataFrame({**noise, **columns, "status": np.where(status, "ill", "well")})


def _visits(rng: Rng, name: Callable[[int, bool], object], spread: float = 0.3) -> pd.DataFrame:
    """60 patients, cases first, with 2 to 6 rows each that differ by `spread`."""
    patient = np.repeat(np.arange(60), rng.integers(2, 7, 60))
    frame = _noise(rng, patient < 30, who=[name(each, each < 30) for each in patient])
    frame.iloc[:, :6] = (rng.normal(size=(60, 6))[patient] + spread * frame.iloc[:, :6]).round(3)
    return frame


def _shuffled(rng: Rng, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sample(frac=1, random_state=rng).reset_index(drop=True)


def _merged_down(rng: Rng) -> pd.DataFrame:
    frame = _visits(rng, lambda at, _: f"K-{at}")
    return frame.assign(who=frame["who"].mask(frame["who"].duplicated()))


def _changing_outcome(rng: Rng) -> pd.DataFrame:
    frame = _visits(rng, lambda at, _: f"mouse {at}")
    other = frame["status"].map({"ill": "well", "well": "ill"})
    return frame.assign(status=frame["status"].mask(rng.random(len(frame)) < 0.05, other))


def _numbered_by_class(rng: Rng) -> pd.DataFrame:
    numbers = [start + rng.choice(160, 100, replace=False) for start in (1000, 5000)]
    return _shuffled(rng, _noise(rng, np.arange(200) < 100, code=np.concatenate(numbers)))


def _near_copies(rng: Rng) -> pd.DataFrame:
    frame = _visits(rng, lambda *_: 0, spread=0).drop(columns="who")
    frame.insert(0, "weight", rng.normal(70, 9, len(frame)).round(1))
    frame.insert(0, "week", rng.integers(1, 5, len(frame)))
    return _shuffled(rng, frame)


def _telling_gaps(draw: Callable[[Rng, int], np.ndarray], columns: int, rate: float) -> Table:
    def table(rng: Rng) -> pd.DataFrame:
        status = rng.random(400) < 0.5
        gaps = rng.random((columns, 400)) < np.where(status, rate, rate / 8)
        cells = {f"g{at}": pd.Series(draw(rng, 400)).mask(gaps[at]) for at in range(columns)}
        return _noise(rng, status, **cells)

    return table


TRAPS: dict[str, Table] = {
    "A patient's label under any name": lambda rng: _visits(rng, lambda at, _: f"AB/{at:03}"),
    "A patient's number, rows shuffled": lambda rng: _shuffled(
        rng, _visits(rng, lambda at, _: 100_000 + at * 7919 % 9973)
    ),
    "Patients numbered by class, unlike visits": lambda rng: _visits(rng, lambda at, _: at + 1, 9),
    "Patients whose outcome may change": _changing_outcome,
    "A patient's label in the first row only": _merged_down,
    "Rows numbered by class, with drop-outs, shuffled": _numbered_by_class,
    "Rows that differ in two columns": _near_copies,
    "A test left out mostly for the ill": _telling_gaps(
        lambda rng, rows: rng.exponential(size=rows), 1, 0.6
    ),
    "A category left blank mostly for the ill": _telling_gaps(
        lambda rng, rows: rng.choice(["low", "mid", "high"], rows), 1, 0.6
    ),
    "20 SNPs with a lower call rate in cases": _telling_gaps(
        lambda rng, rows: rng.binomial(2, 0.3, rows), 20, 0.15
    ),
}


def marker(spell: Callable[[np.ndarray, Rng], object], rows: int = 300) -> Table:
    """A table whose marker, a standard normal score, is written by `spell`."""

    def table(rng: Rng) -> pd.DataFrame:
        score = rng.normal(size=rows)
        return _noise(rng, rng.random(rows) < expit(2.5 * score), m=spell(score, rng))

    return table


def _each(spell: Callable[[float], object]) -> Table:
    return marker(lambda score, _: [spell(each) for each in score])


def _day(score: float) -> pd.Timestamp:
    return pd.Timestamp("2020-06-15") + pd.Timedelta(days=round(90 * score))


def _sorted(rng: Rng) -> pd.DataFrame:
    frame = marker(lambda score, _: np.exp(10 + score).round(), rows=80)(rng)
    return frame.sort_values("m", ignore_index=True)


MARKERS: dict[str, Table] = {
    "5,3 mmol/l": _each(lambda z: f"{6 + z:.1f} mmol/l".replace(".", ",")),
    "142 (H)": _each(lambda z: f"{110 + 20 * z:.0f}" + " (H)" * int(z > 1) + "↓" * int(z < -1)),
    "<0.5 and >4": _each(lambda z: "<0.5" if z < -0.7 else ">4" if z > 1.4 else f"{np.exp(z):.2f}"),
    "BLQ in half the rows": _each(lambda z: "BLQ" if z < 0 else f"{np.exp(z):.2f}"),
    "120 / 80 mmHg": marker(
        lambda score, rng: [f"{135 + 15 * z:.0f} / {rng.integers(60, 90)} mmHg" for z in score]
    ),
    "✓ or a blank": _each(lambda z: "✓" if z > 0.3 else None),
    "1 or a blank": _each(lambda z: 1 if z > 0.3 else np.nan),
    "31.12.20": _each(lambda z: f"{_day(z):%d.%m.%y}"),
    "Dec 31, 2020": _each(lambda z: f"{_day(z):%b %d, %Y}"),
    "Whole numbers that the rows are sorted by": _sorted,
    "Whole numbers called No": lambda rng: _each(lambda z: round(40 + 9 * z))(rng).rename(
        columns={"m": "No"}
    ),
}
# The value, and the share of cells that hold it.
WILD = {
    "One cell of 9999": (9999, 0),
    "One slipped decimal point": (612, 0),
    "-999 in a fifth of the cells": (-999, 0.2),
    "99 in a tenth": (99, 0.1),
    "5000 in a tenth": (5000, 0.1),
}


def with_wild(kind: str, rng: Rng) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with wild cells in its marker, and the same with those cells empty."""
    frame, (value, share) = _each(lambda z: round(6 + z, 2))(rng), WILD[kind]
    wild = rng.permutation(len(frame)) < max(1, share * len(frame))
    return frame.assign(m=frame["m"].mask(wild, value)), frame.assign(m=frame["m"].mask(wild))


def study(frame: pd.DataFrame, seed: int = 0) -> Findings:
    return Kiedra(random_state=seed).fit(frame.drop(columns="status"), frame["status"]).findings_


@remembered
def _outcome(kind: str, seed: int) -> tuple[bool, float]:
    """Whether the result is right, and the held-out score or its change."""
    rng = np.random.default_rng(seed)
    if kind in WILD:
        wild, empty = (study(frame, seed) for frame in with_wild(kind, rng))
        change = wild.held_out.score - empty.held_out.score
        return abs(change) <= 0.03 and any("'m'" in note for note in wild.notes), change
    found = study((TRAPS | MARKERS)[kind](rng), seed)
    right = not found.selected if kind in TRAPS else bool({"m", "No"} & {*found.selected})
    return right, found.held_out.score


def _report(kinds: list[str], *headings: str) -> None:
    header(*headings)
    for kind in kinds:
        right, scores = np.transpose([_outcome(kind, seed) for seed in seeds(20)])
        row(kind, f"{int(right.sum())} of 20", float(scores.mean()))


def traps() -> None:
    """Noise, with a column that gives the class away"""
    _report(list(TRAPS), "Trap", "Nothing found", "Held-out score")


def markers() -> None:
    """One marker among noise, as it is typed"""
    _report(list(MARKERS), "Marker", "Found", "Held-out score")


def wild() -> None:
    """A marker with wild cells, against the same with those cells empty"""
    _report(list(WILD), "Cells", "Named, and within 0.03", "Change in score")


if __name__ == "__main__":
    main(__doc__, [traps, markers, wild])
