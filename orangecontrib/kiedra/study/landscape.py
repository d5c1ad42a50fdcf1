"""As much of the table of SNPs as its plots can show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from orangecontrib.kiedra.ranks import Indices, Numbers
from orangecontrib.kiedra.screen.genome import centred
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.tails import genomic_inflation
from orangecontrib.kiedra.significance import ALPHA
from orangecontrib.kiedra.study.findings import Landscape, Locus, Signal, Track

_ACROSS, _UP = 280, 70  # cells of the Manhattan plot, each smaller than a dot
_POINTS = 5000
_GAP = 0.006  # between chromosomes, as a share of the genome
_FLANK = 150  # SNPs on each side of a lead
_MOST_PEAKS = 10
_QUANTILES = 600
_MOST_ROWS = 2000  # which give a correlation to within 0.02


def landscape(table: pd.DataFrame, signals: Sequence[Signal], null: NullModel) -> Landscape | None:
    """None if no SNP could be tested."""
    snps = table[["#CHROM", "POS", "ID", "NEG_LOG10_P"]].dropna()
    if snps.empty:
        return None
    snps = _laid_out(snps.set_axis(["chromosome", "position", "name", "height"], axis=1))
    heights, along = snps["height"].to_numpy(), snps["along"].to_numpy()
    threshold = -np.log10(ALPHA / len(snps))
    loci = [
        _locus(snps, lead, credible, null) for lead, credible in _leads(snps, signals, threshold)
    ]

    order = np.argsort(-heights, kind="stable")
    across, up = along[order] / (along[-1] + 1), heights[order] / max(heights.max(), threshold)
    shown = snps.iloc[np.sort(order[_visible(across, up)])]
    ranks = np.unique(np.geomspace(1, len(snps), _QUANTILES).round().astype(int))
    return Landscape(
        snps=len(snps),
        threshold=round(float(threshold), 3),
        inflation=genomic_inflation(-np.log(10) * heights),
        tracks=tuple(_track(part) for _, part in shown.groupby("chromosome", sort=False)),
        ranks=tuple(ranks.tolist()),
        quantiles=_rounded(heights[order[ranks - 1]]),
        loci=tuple(loci),
    )


def _visible(across: Numbers, up: Numbers) -> Indices:
    """The first point in each cell of a grid over the unit square, the finest with few enough."""
    for finer in 8, 4, 2, 1:
        cells = np.floor(across * _ACROSS * finer) * (_UP * finer + 1) + np.floor(up * _UP * finer)
        if len(first := np.flatnonzero(~pd.Index(cells).duplicated())) <= _POINTS:
            break
    return first


def _laid_out(snps: pd.DataFrame) -> pd.DataFrame:
    """In the genome's order, with each SNP's place `along` all chromosomes laid end to end."""
    numbers, names = pd.factorize(snps["chromosome"])
    turns = sorted(names, key=lambda name: (name == "0", not name.isdigit(), name.zfill(20)))
    numbers = pd.Index(turns).get_indexer(names)[numbers]
    placed = (np.bincount(numbers, snps["position"] > 0) > 0)[numbers]
    positions = np.where(placed, snps["position"], snps.index + 1)
    snps = snps.assign(number=numbers, position=positions, placed=placed)
    snps = snps.iloc[np.lexsort((positions, numbers))]
    ends = snps.groupby("number")["position"].agg(["min", "max"]).to_numpy()
    lengths = ends[:, 1] - ends[:, 0] + 1
    lengths += round(lengths.sum() * min(_GAP, 0.2 / len(lengths)))
    offsets = lengths.cumsum() - lengths - ends[:, 0]
    return snps.assign(along=snps["position"] + offsets[snps["number"]])


def _leads(
    snps: pd.DataFrame, signals: Sequence[Signal], threshold: float
) -> list[tuple[int, Indices]]:
    """The places of the signals' SNPs and of their stand-ins; then of the peaks far from those."""
    stand_ins: dict[str, tuple[str, ...]] = {}
    for signal in signals:
        for member in signal.features:
            stand_ins.setdefault(member, signal.stand_ins.get(member, ()))
    names, heights = pd.Index(snps["name"]), snps["height"].to_numpy(copy=True)
    leads = [
        (names.get_loc(member), names.get_indexer(pd.Index(others)))
        for member, others in stand_ins.items()
        if member in names
    ]
    around = snps.groupby("number")["height"].rolling(2 * _FLANK + 1, 1, center=True).max()
    heights[heights < around.to_numpy()] = -1  # a peak's shoulder is no peak
    for lead, _ in leads:
        heights[_window(snps, lead)] = -1
    for _ in range(_MOST_PEAKS):
        peak = int(heights.argmax())
        if leads and heights[peak] < threshold:
            break
        leads.append((peak, np.empty(0, np.intp)))
        heights[_window(snps, peak)] = -1
    return leads


def _window(snps: pd.DataFrame, lead: int, wanted: Sequence[int] | Indices = ()) -> Indices:
    """The SNPs around `lead`, and those `wanted`, as far as they are on its chromosome."""
    places = np.r_[lead - _FLANK : lead + _FLANK + 1, np.array(wanted, np.intp)]
    places = np.unique(places[(places >= 0) & (places < len(snps))])
    numbers = snps["number"].to_numpy()
    return places[numbers[places] == numbers[lead]]


def _locus(snps: pd.DataFrame, lead: int, credible: Indices, null: NullModel) -> Locus:
    places = _window(snps, lead, credible)
    rows = null.rows[:: len(null.rows) // _MOST_ROWS + 1]
    values = centred(null.subjects.features.floats(rows, snps.index.to_numpy()[places]))
    values /= np.linalg.norm(values, axis=0) + 1e-9
    correlations = values[:, np.searchsorted(places, lead)] @ values
    return Locus(snps["name"].iloc[lead], _track(snps.iloc[places]), _rounded(correlations**2))


def _track(snps: pd.DataFrame) -> Track:
    first = snps.iloc[0]
    return Track(
        chromosome="" if first["chromosome"] == "0" else first["chromosome"],
        offset=int(first["along"] - first["position"]),
        placed=bool(first["placed"]),
        names=tuple(snps["name"]),
        positions=tuple(snps["position"].tolist()),
        heights=_rounded(snps["height"].to_numpy()),
    )


def _rounded(values: Numbers) -> tuple[float, ...]:
    return tuple(values.astype(np.float64).round(3).tolist())
