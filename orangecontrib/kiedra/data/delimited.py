"""Tables in text files and spreadsheets."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import IO, Any

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from .cells import MISSING, POINT_GROUPS
from .columns import holds_numbers, noted, numbers_in, unique_names, with_columns
from .header import Header, find_header
from .limits import check_size

DELIMITERS = "\t;,| "  # by preference, so that decimal commas do not split a row
HEAD = 60  # rows in which the header is looked for
CHUNK_CELLS = 15_000_000
SPARE_COLUMNS = 6  # a target and PLINK's identifiers do not count towards the limits
_BLANK = "\0\n" + DELIMITERS
_MISSING_SPELLINGS = sorted({*MISSING, *map(str.upper, MISSING), "NaN"})


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path) -> IO[str]:
    with open_bytes(path) as file:
        content = file.read()
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None:
        raise ValueError("it is not text in a known encoding; save it as UTF-8")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def outline(path: Path) -> Iterator[str]:
    """The lines that hold anything, undecoded: enough to see a file's shape without loading it."""
    with open_bytes(path) as file:
        lines = io.TextIOWrapper(file, "latin-1")
        yield from (line.replace("\0", "") for line in lines if line.strip(_BLANK))


def check_length(rows: Iterable[object], width: int) -> None:
    """Count rows only until they are too many."""
    for count, _ in enumerate(rows):
        check_size(count, width - SPARE_COLUMNS if width > SPARE_COLUMNS else 1)


def read_delimited(path: Path) -> pd.DataFrame:
    head = [re.sub(r'"[^"]*"|\'', "x", line) for line in islice(outline(path), HEAD)]
    if not head:
        raise ValueError("it is empty; choose a file that holds a table")
    # The middle lines are free of titles and footnotes.
    sample = [re.sub(" +", " ", line).strip(" \n") for line in head[len(head) // 3 :][:20]]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        delimiter = sniffer.sniff("\n".join(sample), DELIMITERS).delimiter
    except csv.Error:
        raise ValueError(
            "its rows do not split into equal columns; separate them by commas, semicolons or tabs"
        ) from None
    check_length(outline(path), median_low(line.count(delimiter) for line in sample) + 1)
    return _parse(open_text(path), delimiter)


def read_workbook(path: Path) -> pd.DataFrame:
    """Read the first sheet that is long enough to be a study."""
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    sheet = next((each for each in sheets if each.height > 10 and each.width > 1), sheets[0])
    check_length(range(sheet.height), sheet.width)
    text = io.StringIO()
    csv.writer(text).writerows(map(_whole, row) for row in sheet.to_python())
    frame = _parse(text, ",")
    return noted(frame, f"The sheet '{sheet.name}' was read.") if len(sheets) > 1 else frame


def _whole(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _parse(text: IO[str], delimiter: str) -> pd.DataFrame:
    def rows(count: int) -> list[list[str]]:
        text.seek(0)
        lines = iter(text.readline, "")
        trimmed = (line.strip() + "\n" for line in lines) if delimiter == " " else lines
        return list(islice(csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True), count))

    head = rows(HEAD)
    header = find_header(head)
    width = max(len(header.names), *map(len, head[header.skip - 1 if header.skip else 0 :]))
    rows(header.skip)
    chunks = pd.read_csv(
        text,
        sep=r"\s+" if delimiter == " " else delimiter,
        names=range(width),
        skipinitialspace=True,
        na_values=_MISSING_SPELLINGS,
        keep_default_na=False,
        low_memory=False,
        chunksize=max(1, CHUNK_CELLS // width),
        **_number_marks(head[header.skip :], delimiter),
    )
    try:
        frame = pd.concat(map(_narrowed, chunks), ignore_index=True)
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_long(int(line[1])) from None
        raise ValueError("a quotation mark is never closed; close or remove it") from None
    return _headed(frame, header)


def _number_marks(rows: list[list[str]], delimiter: str) -> dict[str, str]:
    """Ask for decimal commas if the first rows have them; other columns are read cell by cell."""
    cells = set().union(*rows)
    comma = re.compile(r"-?[\d.]+,\d+" if delimiter == ";" else r"-?\d+,(\d\d?|\d{4,})")
    if delimiter == "," or not any(map(comma.fullmatch, cells)):
        return {}
    dotted = [cell for cell in cells if re.fullmatch(r"-?\d+\.[\d.,]+", cell)]
    if dotted and all(map(POINT_GROUPS.fullmatch, dotted)):
        return {"decimal": ",", "thousands": "."}
    return {"decimal": ","}


def _too_long(row: int) -> ValueError:
    return ValueError(
        f"row {row:,} has more cells than the header; put values that hold the separator in quotes"
    )


def _narrowed(chunk: pd.DataFrame) -> pd.DataFrame:
    """Halve the memory of columns that lose nothing by it, such as genotypes."""
    numeric = np.flatnonzero(holds_numbers(chunk))
    wide = numbers_in(chunk.iloc[:, numeric]).astype(np.float64, copy=False)
    with np.errstate(over="ignore"):
        narrow = wide.astype(np.float32)
    exact = ((narrow == wide) | np.isnan(narrow)).all(axis=0)
    return with_columns(chunk, numeric[exact], pd.DataFrame(narrow[:, exact]))


def _headed(frame: pd.DataFrame, header: Header) -> pd.DataFrame:
    """Name the columns, and drop the rows and columns that are only layout."""
    filled = frame.notna().to_numpy()
    if (beyond := filled[:, len(header.names) :].any(axis=1)).any():
        raise _too_long(int(beyond.argmax()) + 1)
    counts = filled.sum(axis=1)
    rows = counts > 0
    notes = list(header.notes)
    if len(header.names) > 2 and (counts > 1).any():
        end = np.flatnonzero(counts > 1)[-1] + 1
        if str(frame.iat[end - 1, 0]).strip(": ").casefold() in ("total", "sum", "mean", "average"):
            end -= (frame[0] == frame.iat[end - 1, 0]).sum() == 1
        if footnotes := int(rows[end:].sum()):
            notes.append(f"Lines below the table were skipped: {footnotes}.")
        rows[end:] = False
    named = [at for at, name in enumerate(header.names) if name]
    if (again := (frame[named[:2]] == [header.names[at] for at in named[:2]]).all(axis=1)).any():
        notes.append(f"Repeats of the header were skipped: {again.sum()}.")
        rows &= ~again.to_numpy()
    columns = [at for at, name in enumerate(header.names) if name or filled[:, at].any()]
    nominal = np.array([at for at in header.nominal if at in frame.columns], dtype=np.intp)
    frame = with_columns(frame, nominal, frame[nominal].astype("category"))
    if not rows.all() or len(columns) < frame.shape[1]:
        frame = frame.iloc[rows, columns]
    names, naming_notes = unique_names(header.names[at] for at in columns)
    frame.columns = pd.Index(names)
    name_at = dict(zip(columns, names, strict=True))
    targets, ignored = (
        [name_at[at] for at in each if at in name_at] for each in (header.targets, header.ignored)
    )
    frame.attrs = {"ignore": ignored + targets[1:]} | ({"target": targets[0]} if targets else {})
    return noted(frame, *notes, *naming_notes)
