"""The table of single SNPs, under the column names of PLINK 2's ``--glm``."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.description import MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.data.sites import variant_table
from orangecontrib.kiedra.data.variants import Variant
from orangecontrib.kiedra.ranks import Indices
from orangecontrib.kiedra.screen.effects import Effects, additive_effects
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.tails import p_value
from orangecontrib.kiedra.study.workers import Workers


def associations(
    data: Dataset, evidence: Evidence, workers: Workers, share: float
) -> pd.DataFrame | None:
    """A row for each SNP in input order, indexed by its feature; None if there is no SNP."""
    null = evidence.covariates
    is_snp = null.subjects.chromosomes >= 0
    if not len(tested := np.flatnonzero(is_snp)):
        return None
    workers.monitor.begin("Estimating each SNP's effect")
    labels, origins = data.features.categories, np.arange(len(is_snp))
    for twin, original in data.twins.items():
        if (
            is_snp[original]
            and counted_allele(labels[twin])[1] == counted_allele(labels[original])[1]
        ):
            origins[twin] = original
    of_labels = {
        snp: counted_allele(labels[snp])[1] for snp in tested[data.features.levels[tested] > 0]
    }
    members = np.array([each for found in evidence.signals for each in found.features], np.intp)
    effects = additive_effects(null, tested, members, of_labels, workers.spread(share))
    snps = np.flatnonzero(is_snp[origins])
    places = np.searchsorted(tested, origins[snps])
    effects = Effects._make(np.asarray(line)[places] for line in effects)
    columns = {
        **_sites(data, snps),
        "A1_FREQ": effects.frequency,
        "TEST": "ADD",
        "OBS_CT": effects.called,
        **_estimates(data, effects),
        "P": p_value(effects.log_p),
        "NEG_LOG10_P": abs(effects.log_p) / np.log(10),
    }
    if len(data.target.description.classes) == 2:
        columns["CASE"] = data.target.description.case
    return pd.DataFrame(columns, index=snps)


@cache
def counted_allele(labels: tuple[str, ...] | None) -> tuple[Variant, tuple[int, ...]]:
    """The alleles in labels such as ``AG``, and each label's copies of the last in the alphabet."""
    if not labels:
        return Variant(), ()
    if set(labels) <= {"0", "1", "2"}:
        return Variant(), tuple(map(int, labels))
    genotypes = [(label[0], label[-1]) for label in labels]
    *others, allele = sorted({each for genotype in genotypes for each in genotype})
    return Variant("", 0, allele, ",".join(others)), tuple(g.count(allele) for g in genotypes)


def _sites(data: Dataset, snps: Indices) -> dict[str, Sequence]:
    """What is not known is 0 or a dot, as in PLINK's files."""
    known, labels = variant_table(data.features.variants), data.features.categories
    unmapped = snps[~np.isin(snps, known.index)].tolist()
    others = variant_table({snp: counted_allele(labels[snp])[0] for snp in unmapped})
    table = pd.concat([known, others]).loc[snps]
    counted = table["allele"].replace("", ".").tolist()
    return {
        "#CHROM": table["chromosome"].replace("", "0").tolist(),
        "POS": table["position"].tolist(),
        "ID": np.array(data.names, object)[snps].tolist(),
        "REF": table["other"].replace("", ".").tolist(),
        "ALT": counted,
        "A1": counted,
    }


def _estimates(data: Dataset, effects: Effects) -> dict[str, np.ndarray]:
    effect, error, description = effects.effect, effects.error, data.target.description
    if description.outcome == MEASUREMENT:
        return {"BETA": effect, "SE": error, "T_STAT": effect / error}
    if len(description.classes) > 2:
        return {}
    ratio = "HR" if description.outcome == SURVIVAL else "OR"
    if description.classes and description.case == description.classes[0]:
        effect = -effect
    ratios = np.exp(effect.clip(-700, 700))
    return {ratio: ratios, f"LOG({ratio})_SE": error, "Z_STAT": effect / error}
