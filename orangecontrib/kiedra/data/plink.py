"""PLINK's binary (.bed, .bim, .fam) and additive text (.raw) genotypes."""

import re
from pathlib import Path

import pandas as pd
from bed_reader import open_bed

from .columns import noted
from .delimited import read_delimited
from .files import open_text
from .limits import check_size

IDENTIFIERS = ("FID", "IID", "PAT", "MAT")
_FEWEST_FAMILIES = 30
_STATUS = pd.CategoricalDtype(["case", "control"])
_SEXES = {"M": "1", "F": "2"}
_COUNTED_ALLELE = re.compile(r"(.+)_([ACGTDIB]+|[0-4.])(\(/\w+\))?")


def read_bed(path: Path) -> pd.DataFrame:
    for companion in (path.with_suffix(".bim"), path.with_suffix(".fam")):
        if not companion.is_file():
            raise ValueError(f"'{companion.name}' is missing; put it in the same folder")
    people, variants = (_fields(path.with_suffix(suffix), 5) for suffix in (".fam", ".bim"))
    check_size(len(people), len(variants))
    people = people.reindex(columns=range(6)).set_axis([*IDENTIFIERS, "SEX", "PHENOTYPE"], axis=1)
    places = variants[0] + ":" + variants[min(3, variants.shape[1] - 3)]  # map units are optional
    names = variants[1].mask(variants[1] == ".", places)
    with open_bed(path, len(people), len(variants), num_threads=1) as bed:
        snps = pd.DataFrame(bed.read(dtype="float32"), columns=names.to_numpy(), copy=False)
    return _study(people, snps)


def _fields(path: Path, fewest: int) -> pd.DataFrame:
    """Split as PLINK does: at any blanks, with no quotes, and comments only as whole lines."""
    rows = [fields for line in open_text(path) if (fields := line.split()[:6])]
    frame = pd.DataFrame([fields for fields in rows if fields[0][0] != "#"])
    if frame.shape[1] < fewest or frame.isna().any(axis=None):
        raise ValueError(f"'{path.name}' has lines with too few fields; write it again with PLINK")
    return frame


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
    sex = pd.to_numeric(people["SEX"].astype(str).str.upper().replace(_SEXES), errors="coerce")
    phenotype, notes = pd.to_numeric(people["PHENOTYPE"], errors="coerce"), []
    phenotype = phenotype.mask(phenotype == -9)
    if (codes := set(phenotype.dropna())) == {0, 1}:
        phenotype = phenotype.map({0: "control", 1: "case"}).astype(_STATUS)
        notes.append("The phenotype has only 0 and 1, which were read as control and case.")
    elif codes <= {0, 1, 2}:
        phenotype = phenotype.map({1: "control", 2: "case"}).astype(_STATUS)
    people = people.assign(SEX=sex.where(sex.isin([1, 2])), PHENOTYPE=phenotype)
    frame = pd.concat([people, snps], axis=1)
    frame.attrs = {"target": "PHENOTYPE", "ignore": list(IDENTIFIERS)}
    # A few values stand for cohorts or populations, not for families.
    if _FEWEST_FAMILIES <= people["FID"].nunique() < len(people):
        frame.attrs["group"] = "FID"
        noted(frame, "Some rows share an FID, which makes it the default group.")
    return noted(frame, *notes)
