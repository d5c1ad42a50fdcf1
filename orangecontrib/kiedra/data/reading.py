"""The one way from a file to a clean table."""

import csv
import zlib
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from .arff import read_arff
from .columns import clean_frame
from .delimited import read_delimited
from .plink import read_bed, read_raw
from .roles import column_named
from .workbook import read_workbook

_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", ".data"], read_delimited),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], read_workbook),
    ".arff": read_arff,
    ".raw": read_raw,
    ".bed": read_bed,
}
SUFFIXES = (*_READERS, *(f"{suffix}.gz" for suffix in _READERS if suffix != ".bed"))
_DAMAGED = (OSError, EOFError, zlib.error, csv.Error, CalamineError)


def read_table(
    path: str | PathLike[str], readings: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a file whose name ends in one of `SUFFIXES`.

    `readings` says how to read some columns, as in ``{"born": "day-first"}``; see `READINGS`.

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
    frame = read_cells(Path(path))
    asked = {column_named(frame, name, "read"): how for name, how in (readings or {}).items()}
    return clean_frame(frame, asked)


def read_cells(path: Path) -> pd.DataFrame:
    """The file's table, with its text still as it was typed."""
    if not path.is_file():
        raise ValueError(f"There is no file '{path}'; check its name and folder.")
    try:
        if not path.name.lower().endswith(SUFFIXES):
            raise ValueError(f"its type is unknown; save it as one of {', '.join(_READERS)}")
        suffix = "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]
        return _READERS[suffix](path)
    except (ValueError, *_DAMAGED) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        remedy = "" if "; " in cause else "; check the file, or save it again"
        raise ValueError(f"Cannot read '{path.name}': {cause}{remedy}.") from error
