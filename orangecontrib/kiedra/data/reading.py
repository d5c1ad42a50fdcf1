"""The one way from a file to a clean table."""

import csv
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from os import PathLike
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from .arff import read_arff
from .columns import clean_frame, derived, noted
from .delimited import read_delimited
from .limits import MAX_FEATURES
from .plink import has_phenotypes, read_bed, read_raw, read_without_header
from .roles import column_named
from .samples import Sheet, joined
from .turning import upright
from .variant_calls import read_pgen, read_vcf
from .workbook import read_workbook

# From a path, and whether sample IDs must stay text; some formats leave no doubt of that.
_READERS: dict[str, Callable[[Path, bool], pd.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", ".data"], read_delimited),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], read_workbook),
    ".arff": lambda path, _: read_arff(path),
    ".raw": read_raw,
}
_GENOTYPE_READERS = {".vcf": read_vcf, ".bed": read_bed, ".pgen": read_pgen}
_PLAIN = (*_READERS, *_GENOTYPE_READERS)
_BINARY = (".bed", ".pgen")
SUFFIXES = (*_PLAIN, *(f"{suffix}.gz" for suffix in _PLAIN if suffix not in _BINARY))
_DAMAGED = (OSError, EOFError, zlib.error, csv.Error, CalamineError)


def read_table(
    path: str | PathLike[str],
    readings: Mapping[str, str] | None = None,
    *,
    pheno: str | PathLike[str] | None = None,
    covar: str | PathLike[str] | None = None,
    target: str | None = None,
    snp_columns: int = MAX_FEATURES,
) -> pd.DataFrame:
    """Read a file whose name ends in one of `SUFFIXES`.

    `readings` says how to read some columns, as in ``{"born": "day-first"}``; see `READINGS`.
    `pheno` and `covar` are sheets of samples, with the outcomes and with covariates to keep. A
    table with features in rows is turned if their IDs match its columns, or `target` is a row.
    The SNPs of a .bed, .pgen or VCF stay on disk, behind one column, if there are more than
    `snp_columns` of them, or more than 1,250 genotypes for each such column.

    Returns
    -------
    DataFrame
        Numeric and categorical columns with unique names. Its `attrs` hold ``notes`` on what was
        changed, and the ``target`` and the columns to ``ignore`` if the file declares them.

    Raises
    ------
    ValueError
        With one sentence that names the cause and the remedy.
    """
    return cleaned(read_cells(Path(path), pheno, covar, target, snp_columns), readings or {})


def cleaned(cells: pd.DataFrame, readings: Mapping[str, str]) -> pd.DataFrame:
    """What `read_table` makes of `read_cells`."""
    asked = {column_named(cells, name, "read"): how for name, how in readings.items()}
    return clean_frame(cells, asked)


def read_cells(
    path: Path,
    pheno: str | PathLike[str] | None = None,
    covar: str | PathLike[str] | None = None,
    target: str | None = None,
    snp_columns: int = MAX_FEATURES,
    ids: bool = False,
) -> pd.DataFrame:
    """The file's table with its sheets of samples, and with its text still as it was typed.

    With a sheet or with `ids`, the samples' names stay text too, so that 007 is not 7.
    """
    with _reading(path):
        if _suffix(path) in _GENOTYPE_READERS:
            frame = _GENOTYPE_READERS[_suffix(path)](path, snp_columns)
        elif _suffix(path) in _READERS:
            frame = _READERS[_suffix(path)](path, bool(ids or pheno or covar))
        else:
            raise ValueError(f"its type is unknown; save it as one of {', '.join(_PLAIN)}")
        if not pheno and _suffix(path) == ".pgen" and has_phenotypes(path.with_suffix(".psam")):
            pheno = path.with_suffix(".psam")
    files = ((Path(file), kept) for file, kept in ((pheno, False), (covar, True)) if file)
    sheets = [Sheet(file.name, _read_sheet(file, frame), kept) for file, kept in files]
    return reduce(joined, sheets, upright(frame, target, sheets))


def _read_sheet(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """PLINK's sheets go by many suffixes, such as .pheno, .cov and .eigenvec."""
    with _reading(path):
        if _suffix(path) in _GENOTYPE_READERS:
            raise ValueError("it holds genotypes; choose a sheet of outcomes or covariates")
        reader = _READERS.get(_suffix(path), read_delimited)
        frame = None
        if reader is read_delimited and "IID" in table.columns:
            frame = read_without_header(path, set(table["IID"].astype(str)))
        frame = reader(path, True) if frame is None else frame
        return derived(frame.rename(columns={"#FID": "FID", "#IID": "IID"}), noted(frame))


def _suffix(path: Path) -> str:
    return "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise ValueError(f"There is no file '{path}'; check its name and folder.")
    try:
        yield
    except PermissionError as error:
        raise ValueError(
            f"Cannot read '{Path(error.filename or path).name}': it is open in another program, "
            "or protected; close it, or use a copy."
        ) from error
    except (ValueError, *_DAMAGED) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        remedy = "" if "; " in cause else "; check the file, or save it again"
        raise ValueError(f"Cannot read '{path.name}': {cause}{remedy}.") from error
