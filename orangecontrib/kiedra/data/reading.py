"""The one way from a file to a clean table."""

import csv
import re
import zlib
from collections.abc import Callable
from itertools import takewhile
from os import PathLike
from pathlib import Path

import arff
import numpy as np
import pandas as pd
from python_calamine import CalamineError

from .columns import clean_frame, with_columns
from .delimited import check_length, open_text, outline, read_delimited, read_workbook
from .plink import read_bed, read_raw


def read_arff(path: Path) -> pd.DataFrame:
    lines = (line.lstrip().lower() for line in outline(path))
    declarations = takewhile(lambda line: not line.startswith("@data"), lines)
    check_length(lines, sum(line.startswith("@attribute") for line in declarations))
    # The library knows no dates; as text they are read like those of any other file.
    date = r"""(?im)^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*$"""
    content = arff.loads(re.sub(date, r"\1string", open_text(path).read()))
    names, kinds = zip(*content["attributes"], strict=True)
    frame = pd.DataFrame(content["data"], columns=list(names))
    nominal = np.flatnonzero([isinstance(kind, list) for kind in kinds])
    # A bare ? has become None by now. One that was quoted is a declared value, and not missing.
    cells = frame.iloc[:, nominal]
    return with_columns(frame, nominal, cells.mask(cells == "?", "'?'").astype("category"))


_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", ".data"], read_delimited),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], read_workbook),
    ".arff": read_arff,
    ".raw": read_raw,
    ".bed": read_bed,
}
SUFFIXES = (*_READERS, *(f"{suffix}.gz" for suffix in _READERS if suffix != ".bed"))
_DAMAGED = (OSError, EOFError, zlib.error, csv.Error, CalamineError, arff.ArffException)


def read_table(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a file whose name ends in one of `SUFFIXES`.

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
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no file '{path}'; check its name and folder.")
    try:
        if not path.name.lower().endswith(SUFFIXES):
            raise ValueError(f"its type is unknown; save it as one of {', '.join(_READERS)}")
        suffix = "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]
        return clean_frame(_READERS[suffix](path))
    except (ValueError, *_DAMAGED) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        remedy = "" if "; " in cause else "; check the file, or save it again"
        raise ValueError(f"Cannot read '{path.name}': {cause}{remedy}.") from error
