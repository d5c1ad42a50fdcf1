"""Tables in text files."""

import csv
import re
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from .cells import MISSING
from .columns import declared_nominal, holds_numbers, noted, numbers_in, unique_names, with_columns
from .files import check_length, open_text, outline
from .header import Header, find_header
from .inference import MOST_DIGITS
from .names import names_an_id
from .numerals import POINT_GROUPS, is_doubtful
from .wording import IGNORED_WEIGHTS

DELIMITERS = "\t;,| "  # by preference, so that decimal commas do not split a row
HEAD = 60  # rows in which the header is looked for
CHUNK_CELLS = 15_000_000
_COMMA = re.compile(r"-?[\d.]+,\d+")
_MISSING_SPELLINGS = sorted({*MISSING, *map(str.upper, MISSING), "NaN"})


class _Split(NamedTuple):
    """How well a delimiter splits the first lines."""

    delimiter: str
    width: int
    lines: int  # that are split, into no more cells than the header has
    whole: float  # the share of cells that hold one value

    @classmethod
    def by(cls, delimiter: str, head: list[str]) -> _Split:
        widths = [line.count(delimiter) + 1 for line in head]
        width = mode(widths[len(head) // 3 :])  # the later lines are free of titles
        widest = next(each for each in widths if each >= width) + 1  # R gives row names no name
        lines = sum(1 < each <= widest for each in widths) if width > 1 else 0
        cells = [cell.strip() for line in head for cell in line.split(delimiter, 50)[:50]]
        return cls(delimiter, width, lines, sum(map(_is_one_value, cells)) / len(cells))


def _is_one_value(cell: str) -> bool:
    return not re.search(r"[\t;,|]|^[\d.]+ | [\d.]+$", cell) or bool(_COMMA.fullmatch(cell))


def read_delimited(path: Path, ids: bool = False) -> pd.DataFrame:
    """With `ids`, the columns that may name the samples stay text, so that 007 is not 7."""
    head = [re.sub(r'"[^"]*"', "x", line) for line in islice(outline(path), HEAD)]
    if not head:
        raise ValueError("it is empty; choose a file that holds a table")
    head = [re.sub(" +", " ", line).strip(" \n") for line in head]
    splits = [_Split.by(delimiter, head) for delimiter in DELIMITERS]
    most = max(split.lines for split in splits)
    if most < len(head) / 2:
        raise ValueError(
            "its rows do not split into equal columns; separate them by commas, semicolons or tabs"
        )
    # Several may split nearly every line, as semicolons within the cells of a comma file do.
    splits = [split for split in splits if split.lines >= 0.8 * most]
    if splits[-1].delimiter == " " and any(each.lines >= splits[-1].lines for each in splits[:-1]):
        splits.pop()
    best = max(splits, key=lambda split: (split.delimiter == "\t", split.whole, split.lines))
    check_length(outline(path), best.width)
    return parse_text(open_text(path), best.delimiter, ids)


def parse_text(text: IO[str], delimiter: str, ids: bool = False) -> pd.DataFrame:
    def rows(count: int) -> list[list[str]]:
        text.seek(0)
        lines = iter(text.readline, "")
        trimmed = (line.strip() + "\n" for line in lines) if delimiter == " " else lines
        return list(islice(csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True), count))

    head = rows(HEAD)
    header = find_header(head)
    width = max(len(header.names), *map(len, head[header.skip - 1 if header.skip else 0 :]))
    rows(header.skip)
    marks = _number_marks(head[header.skip :], delimiter)
    as_text = {
        at: str
        for row in head[header.skip :]
        for at, cell in enumerate(row)
        if len(cell) > MOST_DIGITS and cell.isdigit()
    }
    if ids:
        as_text |= {at: str for at, name in enumerate(header.names) if not at or names_an_id(name)}
    try:
        chunks = pd.read_csv(
            text,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            dtype=as_text or None,
            skipinitialspace=True,
            na_values=_MISSING_SPELLINGS,
            keep_default_na=False,
            low_memory=False,
            chunksize=max(1, CHUNK_CELLS // width),
            **marks,
        )
        frame = pd.concat(map(_narrowed, chunks), ignore_index=True)
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_long(int(line[1])) from None
        raise ValueError("a quotation mark is never closed; close or remove it") from None
    if marks:
        header.notes.append("Commas were taken to mark decimals throughout the file.")
    return _headed(frame, header)


def _number_marks(rows: list[list[str]], delimiter: str) -> dict[str, str]:
    """Ask for decimal commas if the first rows have them; other columns are read cell by cell."""
    cells = set().union(*rows)
    commas = filter(_COMMA.fullmatch, cells)
    if delimiter == "," or all(map(is_doubtful, commas)):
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
        # A footnote stands alone in its row; so may a class, but that is also in fuller rows.
        end = (
            np.flatnonzero((counts > 1) | (rows & frame[0].isin(frame[0][counts > 1].dropna())))[-1]
            + 1
        )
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
    roles = {
        role: [name_at[at] for at in positions if at in name_at]
        for role, positions in header.roles.items()
    }
    frame.attrs = {
        "ignore": roles["meta"] + roles["ignore"] + roles["weight"] + roles["target"][1:],
        "metas": roles["meta"],
        "keep": roles["keep"],
        **{role: roles[role][0] for role in ("target", "time", "group") if roles[role]},
    }
    frame = declared_nominal(frame, (name_at[at] for at in nominal if at in name_at))
    return noted(frame, *notes, *naming_notes, *([IGNORED_WEIGHTS] if roles["weight"] else []))
