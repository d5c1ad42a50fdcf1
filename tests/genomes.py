"""Small simulated genomes, with linkage, families and populations."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from bed_reader import to_bed

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.variants import Variant, variants_of, with_variants

CHROMOSOMES, SNPS = 8, 80  # on each


def _mosaics(sources, count, switch, rng):
    """Haplotypes that copy stretches of `sources` (haplotypes, SNPs)."""
    starts = rng.random((count, sources.shape[1])) < switch
    starts[:, ::SNPS] = True
    picks = rng.integers(len(sources), size=starts.shape)
    at = np.maximum.accumulate(np.where(starts, np.arange(starts.shape[1]), 0), axis=1)
    return sources[np.take_along_axis(picks, at, 1), np.arange(starts.shape[1])]


def genome(rows=500, family=1, apart=0.0, seed=0):
    """Genotypes with a map, and each row's population, whose frequencies lie `apart`."""
    rng, lines = np.random.default_rng(seed), []
    shift = apart * rng.uniform(-0.5, 0.5, CHROMOSOMES * SNPS)
    for sign in 1, -1:
        founders = rng.random((6, CHROMOSOMES * SNPS)) < 0.5 + sign * shift
        for _ in range(rows // 2 // family):
            parents = (_mosaics(founders, 2, 0.1, rng) for _ in range(2))
            lines.append(sum(_mosaics(each, family, 0.01, rng).astype(float) for each in parents))
    frame = pd.DataFrame(np.vstack(lines)).add_prefix("rs")
    variants = {
        name: Variant(str(at // SNPS + 1), 1000 * (at % SNPS + 1), "A", "G")
        for at, name in enumerate(frame.columns)
    }
    return with_variants(frame, variants), np.arange(len(frame)) >= len(frame) // 2


def outcome(kind, effect, seed=0):
    rng = np.random.default_rng(seed)
    liability = effect + rng.normal(size=len(effect))
    if kind == "survival":
        return pd.DataFrame({"time": np.exp(-liability), "event": rng.random(len(effect)) < 0.7})
    if kind == "three classes":
        return pd.qcut(liability, 3, labels=list("abc")).astype(str)
    return liability > np.median(liability) if kind == "classes" else liability


def common_snp(X, start):
    return X.iloc[:, start : start + 10].var().idxmax()


def write_genome(path, X, allele="A", other="G"):
    """A table from `genome`, with its map."""
    at = np.array([int(name[2:]) for name in X.columns])
    places = {"chromosome": at // SNPS + 1, "bp_position": 1000 * (at % SNPS + 1)}
    alleles = {"allele_1": [allele] * len(at), "allele_2": [other] * len(at)}
    return write_bed(path, X, sid=list(X.columns), **places, **alleles)


def write_bed(path, values, **properties):
    """With the samples I0, I1, ... and the SNPs rs0, rs1, ... on chromosome 1."""
    rows, snps = np.shape(values)
    defaults = {
        "fid": [f"F{at}" for at in range(rows)],
        "iid": [f"I{at}" for at in range(rows)],
        "sid": [f"rs{at}" for at in range(snps)],
        "chromosome": ["1"] * snps,
        "bp_position": range(100, 100 + snps),
        "allele_1": ["A"] * snps,
        "allele_2": ["G"] * snps,
    }
    to_bed(path, np.array(values, float), {**defaults, **properties})
    return path


@cache
def studied(mapped=True):
    """SNPs, and a study of them with one additive cause and an interacting pair."""
    X, rng = genome(700)[0], np.random.default_rng(2)
    cause, first, second = (X.iloc[:, at : at + 20].var().idxmax() for at in (20, 190, 500))
    X["twin"] = X[cause]
    with_variants(X, variants_of(X) | {"twin": replace(variants_of(X)[cause], position=30_500)})
    z = (X - X.mean())[[cause, first, second]].to_numpy().T
    y = pd.Series(0.8 * z[0] + 1.2 * z[1] * z[2] + rng.normal(size=len(X)), name="$y$ <b>")
    study = Kiedra(max_order=2, runs=1, n_jobs=1).fit(X if mapped else X.to_numpy(), y)
    return X, study, (cause, first, second)
