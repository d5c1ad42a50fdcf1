"""PLINK's binary (.bed, .bim, .fam) and additive text (.raw) genotypes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import open_bed

from .columns import noted
from .delimited import read_delimited
from .limits import check_size

IDENTIFIERS = ("FID", "IID", "PAT", "MAT")
_FEWEST_FAMILIES = 30
_COUNTED_ALLELE = re.compile(r"(.+)_([ACGTDIB]+|[0-4.])(\(/\w+\))?")


def read_bed(path: Path) -> pd.DataFrame:
    for companion in (path.with_suffix(".bim"), path.with_suffix(".fam")):
        if not companion.is_file():
            raise ValueError(f"'{companion.name}' is missing; put it in the same folder")
    with open_bed(path, num_threads=1) as bed:
        check_size(*bed.shape)
        columns = (bed.fid, bed.iid, bed.father, bed.mother, bed.sex, bed.pheno)
        people = pd.DataFrame(dict(zip((*IDENTIFIERS, "SEX", "PHENOTYPE"), columns, strict=True)))
        names = bed.sid.astype(object)
        for at in np.flatnonzero(bed.sid == "."):
            names[at] = f"{bed.chromosome[at]}:{bed.bp_position[at]}"
        snps = pd.DataFrame(bed.read(dtype="float32"), columns=names, copy=False)
    return _study(people, snps)


def read_raw(path: Path) -> pd.DataFrame:
    frame = read_delimited(path)
    if [name.lstrip("#") for name in frame.columns[:6]] != [*IDENTIFIERS, "SEX", "PHENOTYPE"]:
        raise ValueError("it does not start with FID IID PAT MAT SEX PHENOTYPE; use --recode A")
    snps = frame.iloc[:, 6:]
    # PLINK appends the allele that it counted to each name.
    names = [match[1] for match in map(_COUNTED_ALLELE.fullmatch, snps.columns) if match]
    if len(set(names)) == snps.shape[1]:
        snps.columns = pd.Index(names)
    study = _study(frame.iloc[:, :6].rename(columns={"#FID": "FID"}), snps)
    return noted(study, *frame.attrs["notes"])


def _study(people: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    sex, phenotype = (pd.to_numeric(people[name], errors="coerce") for name in ("SEX", "PHENOTYPE"))
    if phenotype.dropna().isin([1, 2, 0, -9]).all():
        phenotype = phenotype.map({1: "control", 2: "case"})
    people = people.assign(
        SEX=sex.where(sex.isin([1, 2])), PHENOTYPE=phenotype.mask(phenotype == -9)
    )
    frame = pd.concat([people, snps], axis=1, copy=False)
    frame.attrs = {"target": "PHENOTYPE", "ignore": list(IDENTIFIERS)}
    # A few values stand for cohorts or populations, not for families.
    if _FEWEST_FAMILIES <= people["FID"].nunique() < len(people):
        frame.attrs["group"] = "FID"
        noted(frame, "Some rows share an FID, which makes it the default group.")
    return frame
