"""Genotypes with their samples, as one table in PLINK's layout."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import noted, unique_names
from .wording import counted

IDENTIFIERS = ("FID", "IID", "PAT", "MAT")
COLUMNS = (*IDENTIFIERS, "SEX", "PHENOTYPE")
_FEWEST_FAMILIES = 30
_STATUS = pd.CategoricalDtype(["case", "control"])
_MALE, _FEMALE, _UNKNOWN = 1, 2, 0
_SEXES = {"M": "1", "F": "2"}
_FEWEST_X_CALLS = 5  # expected heterozygotes, which a female is unlikely to lack


def genotype_table(
    people: pd.DataFrame, snps: pd.DataFrame, on_x: NDArray[np.float32] | None = None
) -> pd.DataFrame:
    """`people` has some of the `COLUMNS`, as text. `on_x` is None unless SNPs are on X or Y."""
    people = people.reindex(columns=COLUMNS)
    phenotype, notes = _phenotype(people["PHENOTYPE"])
    sex = pd.to_numeric(people["SEX"].astype(str).str.upper().replace(_SEXES), errors="coerce")
    sex, keep = sex.where(sex.isin([_MALE, _FEMALE])), []
    if on_x is not None:
        stated, sex = sex, sex.fillna(_sex_by_x(pd.DataFrame(on_x))).fillna(_UNKNOWN)
        if guessed := int((stated.isna() & (sex != _UNKNOWN)).sum()):
            notes.append(f"The sex of {counted(guessed, 'row')} was read from the X chromosome.")
        if keep := ["SEX"] * (sex.nunique() > 1):
            notes.append("There are SNPs on X or Y, so SEX is kept as a covariate.")
    frame = pd.concat([people.assign(SEX=sex, PHENOTYPE=phenotype), snps], axis=1)
    names, naming_notes = unique_names(frame.columns)
    frame.columns = pd.Index(names)
    frame.attrs = {**snps.attrs, "target": "PHENOTYPE", "ignore": list(IDENTIFIERS), "keep": keep}
    # A few values stand for cohorts or populations, not for families.
    if _FEWEST_FAMILIES <= people["FID"].nunique() < len(people):
        frame.attrs["group"] = "FID"
        notes.append("Some rows share an FID, which makes it the default group.")
    return noted(frame, *naming_notes, *notes)


def _phenotype(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    phenotype = pd.to_numeric(cells, errors="coerce")
    phenotype = phenotype.mask(phenotype == -9)
    if (codes := set(phenotype.dropna())) == {0, 1}:
        note = "The phenotype has only 0 and 1, which were read as control and case."
        return phenotype.map({0: "control", 1: "case"}).astype(_STATUS), [note]
    if codes <= {0, 1, 2}:
        return phenotype.map({1: "control", 2: "case"}).astype(_STATUS), []
    return phenotype, []


def _sex_by_x(snps: pd.DataFrame) -> pd.Series:
    """A male has one X, and so hardly any of the heterozygotes that the frequencies promise."""
    frequencies = snps.mean().fillna(0) / 2
    expected = snps.notna() @ (2 * frequencies * (1 - frequencies))
    is_male = (snps == 1).sum(axis=1) < 0.2 * expected
    return pd.Series(np.where(is_male, _MALE, _FEMALE), snps.index).where(
        expected >= _FEWEST_X_CALLS
    )
